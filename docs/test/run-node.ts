import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect } from "vitest";

export const DOCS = fileURLToPath(new URL("..", import.meta.url));

/** Runs a script as a user would, with engine options from the environment. */
export function runNode(script, args = [], options = undefined, cwd = DOCS) {
  const env = { ...process.env, POPLAR_ENGINE_OPTIONS: options ? JSON.stringify(options) : "" };
  return spawnSync(process.execPath, [script, ...args.map(String)], { cwd, env, encoding: "utf8" });
}

/** Runs a built example unchecked and checked, which must print the same, and returns the lines. */
export function runExample(name, ...args) {
  const [unchecked, checked] = [undefined, { check: true }].map((options) =>
    runNode(`dist/${name}.js`, args, options),
  );
  for (const { status, stderr } of [unchecked, checked]) expect(status, stderr).toBe(0);
  expect(checked.stdout).toBe(unchecked.stdout);
  return unchecked.stdout.trimEnd().split("\n");
}

export const numbersIn = (line) => line.match(/-?\d+(\.\d+)?(e[+-]\d+)?/g).map(Number);
