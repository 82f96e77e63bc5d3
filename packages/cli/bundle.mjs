// Builds the package's modules, and then joins the command and the libraries into a few files. Node takes longer to
// load their hundreds of modules one by one than the emulator takes to compile and run a small model.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { setFlagsFromString } from "node:v8";
import { build } from "rolldown";
import { namedImportsExcept, releaseCheck } from "../../tools/release-check.mjs";

// Unlike a library, this has no shared file: each command loads the emulator only once it runs.
await build({
  input: ["src/index.ts", "src/internal.ts", "src/main.ts", "src/start/start.ts", "src/start/script.ts"],
  platform: "neutral",
  external: (id) => !id.startsWith(".") && !isAbsolute(id) && !id.startsWith("src/"),
  plugins: [releaseCheck(JSON.parse(readFileSync("package.json", "utf8")))],
  output: { dir: "dist", chunkFileNames: "[name].js", sourcemap: true },
});

const folder = "dist/bundle";
// These find files of their own beside their modules.
const external = ["@emu/popc", "@emu/report", "@emu/sdk"];

/** A script that is made from bytecode cannot `import()`, so it is given a function that does. */
const importsOfPackages = {
  name: "imports-of-packages",
  renderChunk: (code) => code.replaceAll('import("@emu/', 'importPackage("@emu/'),
};

const { output } = await build({
  input: "dist/main.js",
  platform: "node",
  external,
  plugins: [namedImportsExcept(external), importsOfPackages],
  output: {
    dir: folder,
    cleanDir: true,
    format: "cjs",
    strict: true,
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name].cjs",
  },
});

const { bytecodePathOf, scriptOf, tuneV8 } = await import("./dist/script.js");
tuneV8();
for (const { fileName } of output) {
  // The bytecode keeps this name for stack traces. It must not be the builder's own path, and poplar must know it as ours.
  const path = `../../packages/cli/${folder}/${fileName}`;
  // V8 would leave each function until its first call.
  setFlagsFromString("--no-lazy");
  const script = scriptOf(path);
  setFlagsFromString("--lazy");
  writeFileSync(bytecodePathOf(path), script.createCachedData());
}

const modules = output.flatMap((chunk) => chunk.moduleIds ?? []).map((id) => id.replaceAll("\\", "/"));
const packages = new Set(modules.flatMap((id) => /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []));
const notices = [...packages].sort().map((path) => {
  const { name, version, license } = JSON.parse(readFileSync(`${path}/package.json`, "utf8"));
  const text = existsSync(`${path}/LICENSE`) ? readFileSync(`${path}/LICENSE`, "utf8") : "";
  return `${name} ${version}, under ${license}\n\n${text}`;
});
writeFileSync(
  `${folder}/NOTICES.txt`,
  `These files include the following packages.\n\n${notices.join("\n")}`,
);
