// Gives each run of vitest caches of its own, so that tests start from nothing and leave the user's caches alone.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

export function setup() {
  const folder = mkdtempSync(join(tmpdir(), "emu-cache-"));
  process.env.EMU_CACHE_DIR = folder;
  return () => rmSync(folder, { recursive: true, force: true });
}
