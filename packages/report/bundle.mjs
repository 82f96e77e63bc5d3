// Bundles src/page into two strings, so that rendering a report needs neither a bundler nor a file system.
import { writeFileSync } from "node:fs";
import { buildSync } from "esbuild";

const { outputFiles } = buildSync({
  entryPoints: ["src/page/main.tsx", "src/page/style.css"],
  outdir: "page",
  bundle: true,
  format: "esm",
  minify: true,
  target: "es2022",
  banner: { js: "/* Includes Preact: Copyright (c) 2015-present Jason Miller, MIT License. */" },
  write: false,
});
const [script, style] = [".js", ".css"].map((ending) =>
  JSON.stringify(outputFiles.find(({ path }) => path.endsWith(ending)).text),
);
writeFileSync("dist/page-bundle.js", `export const SCRIPT = ${script};\nexport const STYLE = ${style};\n`);
