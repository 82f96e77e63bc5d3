import { spawnSync } from "node:child_process";

/** Whether the backend "native" can be tested here. */
export function hasCCompiler(): boolean {
  return process.platform !== "win32" && spawnSync("cc", ["--version"]).status === 0;
}
