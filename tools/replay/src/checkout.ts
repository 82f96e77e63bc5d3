/** A commit of this repository, built in a folder of its own. */
import { execFileSync } from "node:child_process";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type * as Popart from "@emu/popart";
import type * as Poplar from "@emu/poplar";
import { cacheFolder } from "@emu/poplar/internal";
import { REPOSITORY } from "@emu/testing";

/** The public entry points of one build, which every later commit keeps. */
export interface Build {
  readonly popart: typeof Popart;
  readonly poplar: typeof Poplar;
}

function run(folder: string, command: string, ...args: string[]): string {
  return execFileSync(command, args, { cwd: folder, encoding: "utf8", stdio: "pipe" }).trim();
}

/** Builds `revision`, unless an earlier replay has, and returns its folder. */
export function checkOut(revision: string): string {
  const commit = run(REPOSITORY, "git", "rev-parse", "--verify", "--end-of-options", `${revision}^{commit}`);
  const folder = join(cacheFolder("replay"), commit);
  const builtMark = join(folder, ".built");
  if (existsSync(builtMark)) return folder;
  console.error(`Building ${commit.slice(0, 7)} in ${folder}`);
  rmSync(folder, { recursive: true, force: true });
  run(REPOSITORY, "git", "clone", "--quiet", "--no-checkout", ".", folder);
  run(folder, "git", "checkout", "--quiet", commit);
  run(folder, "npx", "-y", "pnpm@10", "install", "--frozen-lockfile");
  run(folder, "npx", "-y", "pnpm@10", "build");
  writeFileSync(builtMark, "");
  return folder;
}

export async function loadBuild(folder: string): Promise<Build> {
  const entry = (name: string): string => pathToFileURL(join(folder, "packages", name, "dist/index.js")).href;
  // Two builds share no object here, so their versions may differ: make the packages' version check start afresh.
  Reflect.deleteProperty(globalThis, Symbol.for("@emu/last-loaded"));
  return { popart: await import(entry("popart")), poplar: await import(entry("poplar")) };
}
