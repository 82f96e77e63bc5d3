// Builds the JavaScript of the library in the current folder as one file for each export and one that they share.
// Node would take longer to load hundreds of modules than the emulator takes to compile and run a small model.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";
import { releaseCheck } from "./release-check.mjs";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(manifest.exports)
  .filter((entry) => entry.default)
  .map((entry) => entry.default.slice("./dist/".length, -".js".length));
const isEntry = (id) => entries.some((entry) => id.replaceAll("\\", "/").endsWith(`/src/${entry}.ts`));

// Commits between two releases share a version, so a cache tells them apart by this hash: see poplar's `buildOf`.
const buildStamp = {
  name: "build-stamp",
  renderChunk(code, { name }) {
    if (name !== "shared") return null;
    const hash = createHash("sha256").update(code).digest("hex").slice(0, 16);
    const stamp = `(globalThis[Symbol.for("emu.builds")] ??= {})["${manifest.name}"] = "${hash}";`;
    return { code: `${code}\n${stamp}\n`, map: null };
  },
};

await build({
  input: Object.fromEntries(entries.map((entry) => [entry, `src/${entry}.ts`])),
  platform: "neutral",
  external: (id) => !id.startsWith(".") && !isAbsolute(id),
  plugins: [releaseCheck(manifest), buildStamp],
  output: {
    dir: "dist",
    chunkFileNames: "[name].js",
    // What only `import()` reaches stays in a file of its own.
    codeSplitting: { groups: [{ name: "shared", tags: ["$initial"], test: (id) => !isEntry(id) }] },
    sourcemap: true,
  },
});
