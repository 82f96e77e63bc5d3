// Joins the command and the libraries into a few files. Node takes longer to load their hundreds of modules one
// by one than the emulator takes to compile and run a small model.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "rolldown";

const folder = "dist/bundle";

const { output } = await build({
  input: "dist/main.js",
  platform: "node",
  // These two find files of their own beside their modules.
  external: ["@emu/popc", "@emu/report"],
  output: { dir: folder, cleanDir: true, chunkFileNames: "[name].js" },
});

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
