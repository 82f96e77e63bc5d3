/** Finds out before training, and not after, that a result has nowhere to go. */
import { accessSync, constants, existsSync, mkdtempSync, realpathSync, rmdirSync, statSync } from "node:fs";
import { dirname, join, resolve, sep } from "node:path";
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { UsageError } from "../terminal/errors.js";
import type { TrainOptions } from "./options.js";

/** Why `path` cannot be written, if it cannot. Nothing is left behind. */
function obstacleTo(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats?.isDirectory() || path.endsWith("/") || path.endsWith(sep)) return "it names a folder";
    if (stats && !stats.isFile()) return "it is not a plain file";
    if (stats) accessSync(path, constants.W_OK);
    let folder = dirname(resolve(path));
    while (!existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
    // Permissions do not tell of every file system that refuses.
    rmdirSync(mkdtempSync(join(folder, ".emu-")));
    return undefined;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code ?? String(error);
  }
}

export function checkDestinations(model: string, { data, save, profile, report, trace }: TrainOptions): void {
  const placeOf = (path: string): string => (existsSync(path) ? realpathSync(path) : resolve(path));
  const owners = new Map([
    [placeOf(model), "the model"],
    [placeOf(data), "--data"],
  ]);
  for (const [key, path] of Object.entries({ save, profile, report, trace })) {
    if (path === undefined) continue;
    const obstacle = obstacleTo(path);
    if (obstacle)
      throw new PoplarError(
        "write-failed",
        `Cannot write ${JSON.stringify(path)} (${obstacle}). Give --${key} a path that you can write to.`,
      );
    const owner = owners.get(placeOf(path));
    if (owner && !(key === "save" && owner === "the model"))
      throw new UsageError(
        "usage",
        `${show(path)} is named by both ${owner} and --${key}. They need a file each.`,
      );
    owners.set(placeOf(path), `--${key}`);
  }
}
