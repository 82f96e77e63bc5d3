// Gives each package of the workspace in the current folder a `repository`: `node set-repository.mjs URL`.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";

const url = `git+${new URL(process.argv[2])}.git`;
for (const name of readdirSync("packages")) {
  const directory = `packages/${name}`;
  const manifest = JSON.parse(readFileSync(`${directory}/package.json`, "utf8"));
  manifest.repository = { type: "git", url, directory };
  writeFileSync(`${directory}/package.json`, `${JSON.stringify(manifest, null, 2)}\n`);
}
