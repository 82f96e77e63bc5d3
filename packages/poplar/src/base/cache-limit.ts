/** Keeps a cache's folder small. */
import { nodeModule, nodeProcess } from "./node.js";
import { TEMPORARY_FILE } from "./temporaries.js";

const DEFAULT_MEGABYTES = 2048;

/** `EMU_CACHE_MB` in bytes, or `undefined` if that is not a size. */
export function cacheLimit(): number | undefined {
  const megabytes = Number(nodeProcess?.env.EMU_CACHE_MB?.trim() || DEFAULT_MEGABYTES);
  return megabytes >= 0 ? megabytes * 2 ** 20 : undefined;
}

/** Deletes those of the cache's `own` files that were used longest ago. Other processes may be doing the same. */
export function trimCache(folder: string, own: RegExp, bytes: number): void {
  const fs = nodeModule("node:fs", "A cache");
  let names: string[];
  try {
    names = fs.readdirSync(folder);
  } catch {
    return;
  }
  const files = names
    .filter((name) => own.test(name) || TEMPORARY_FILE.test(name))
    .flatMap((name) => {
      const path = nodeModule("node:path", "A cache").join(folder, name);
      const stats = fs.lstatSync(path, { throwIfNoEntry: false });
      return stats?.isFile() ? [{ path, size: stats.size, used: stats.mtimeMs }] : [];
    });
  let kept = 0;
  for (const { path, size } of files.sort((a, b) => b.used - a.used)) {
    kept += size;
    if (kept > bytes) fs.rmSync(path, { force: true });
  }
}
