// Builds the package in the current folder, after any layer below it that is not built yet, as in a fresh clone
// that a package manager made for a git URL. It uses npm, which is there whichever manager is packing.
import { execSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

function build(folder) {
  const { peerDependencies = {}, dependencies = {} } = JSON.parse(
    readFileSync(join(folder, "package.json"), "utf8"),
  );
  for (const name of Object.keys({ ...peerDependencies, ...dependencies }).filter((name) =>
    name.startsWith("@emu/"),
  )) {
    const layer = join(folder, "..", name.slice("@emu/".length));
    if (!existsSync(join(layer, "dist", "index.js"))) build(layer);
  }
  // Standard output is left to the package manager, which may be printing JSON.
  execSync("npm run --silent build", { cwd: folder, stdio: ["ignore", process.stderr, process.stderr] });
}

build(process.cwd());
