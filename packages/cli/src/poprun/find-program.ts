import { accessSync, constants, readFileSync, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { UsageError } from "../terminal/errors.js";

const SCRIPT = /\.[cm]?js$/;

function isFile(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The first executable on PATH that has one of these names. */
export function findOnPath(...names: string[]): string | undefined {
  return (process.env.PATH?.split(delimiter) ?? [])
    .flatMap((folder) => names.map((name) => resolve(folder, name)))
    .find((path) => isFile(path, constants.X_OK));
}

/** The words that start `program`. Like mpirun, this looks on PATH and then in the current folder. */
export function findProgram(program: string): string[] {
  const path = (program.includes("/") ? undefined : findOnPath(program)) ?? resolve(program);
  const isExecutable = isFile(path, constants.X_OK);
  if (SCRIPT.test(path) && isFile(path, constants.R_OK) && !(isExecutable && namesItsInterpreter(path)))
    return [process.execPath, path];
  if (isExecutable) return [path];
  throw new UsageError(
    "usage",
    isFile(path, constants.F_OK)
      ? `${program} is not executable. Make it so with chmod +x, or put its interpreter before it.`
      : `There is no program ${JSON.stringify(program)}${program.includes("/") ? "" : " on PATH or in this folder"}.`,
  );
}

/** Some file systems mark every file as executable. */
function namesItsInterpreter(path: string): boolean {
  return readFileSync(path, "latin1").startsWith("#!");
}
