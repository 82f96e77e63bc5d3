// Builds the JavaScript of the library in the current folder as one file for each export and one that they share.
// Node would take longer to load hundreds of modules than the emulator takes to compile and run a small model.
import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";
import { releaseCheck } from "./release-check.mjs";

const manifest = JSON.parse(readFileSync("package.json", "utf8"));
const entries = Object.values(manifest.exports)
  .filter((entry) => entry.default)
  .map((entry) => entry.default.slice("./dist/".length, -".js".length));
const isEntry = (id) => entries.some((entry) => id.replaceAll("\\", "/").endsWith(`/src/${entry}.ts`));

await build({
  input: Object.fromEntries(entries.map((entry) => [entry, `src/${entry}.ts`])),
  platform: "neutral",
  external: (id) => !id.startsWith(".") && !isAbsolute(id),
  plugins: [releaseCheck(manifest)],
  output: {
    dir: "dist",
    chunkFileNames: "[name].js",
    codeSplitting: { groups: [{ name: "shared", test: (id) => !isEntry(id) }] },
    sourcemap: true,
  },
});
