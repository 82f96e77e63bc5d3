// Builds the JavaScript of the library in the current folder as one file for each export and one that they share.
// Node would take longer to load hundreds of modules than the emulator takes to compile and run a small model.
import { readFileSync } from "node:fs";
import { basename, isAbsolute } from "node:path";
import { build } from "rolldown";

const { exports } = JSON.parse(readFileSync("package.json", "utf8"));

await build({
  input: Object.values(exports).map((entry) => `src/${basename(entry.default, ".js")}.ts`),
  platform: "neutral",
  external: (id) => !id.startsWith(".") && !isAbsolute(id),
  output: { dir: "dist", chunkFileNames: "shared.js", sourcemap: true },
});
