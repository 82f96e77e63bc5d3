import { PoplarError } from "./errors.js";

interface NodeModules {
  "node:child_process": typeof import("node:child_process");
  "node:crypto": typeof import("node:crypto");
  "node:fs": typeof import("node:fs");
  "node:module": typeof import("node:module");
  "node:os": typeof import("node:os");
  "node:path": typeof import("node:path");
  "node:url": typeof import("node:url");
  "node:worker_threads": typeof import("node:worker_threads");
  "node:zlib": typeof import("node:zlib");
}

/** Node's `process`, or `undefined` in a browser. */
export const nodeProcess: NodeJS.Process | undefined =
  typeof globalThis.process?.getBuiltinModule === "function" ? globalThis.process : undefined;

/** Loads one of Node's modules when it is first needed, so that the libraries also load in a browser. */
export function nodeModule<K extends keyof NodeModules>(name: K, purpose: string): NodeModules[K] {
  if (!nodeProcess)
    throw new PoplarError("needs-node", `${purpose} needs Node.js, and this is another host.`);
  return nodeProcess.getBuiltinModule(name) as NodeModules[K];
}

/** The folder of the cache `name`: under `EMU_CACHE_DIR`, or else in the user's cache. */
export function cacheFolder(name: string): string {
  const { join } = nodeModule("node:path", "A cache");
  const { EMU_CACHE_DIR, XDG_CACHE_HOME } = nodeProcess?.env ?? {};
  if (EMU_CACHE_DIR) return join(EMU_CACHE_DIR, name);
  return join(XDG_CACHE_HOME || join(nodeModule("node:os", "A cache").homedir(), ".cache"), "emu", name);
}

/** Writes a file whole or not at all, creating its folder. */
export function writeFileWhole(path: string, data: string | Uint8Array): void {
  const fs = nodeModule("node:fs", "Writing a file");
  const { dirname, join } = nodeModule("node:path", "Writing a file");
  const temporary = join(
    dirname(path),
    `.emu-${nodeProcess?.pid}-${Math.random().toString(36).slice(2)}.tmp`,
  );
  try {
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.writeFileSync(temporary, data);
    fs.renameSync(temporary, path);
  } catch (cause) {
    if (fs.existsSync(temporary)) fs.rmSync(temporary);
    const reason = (cause as NodeJS.ErrnoException).code ?? String(cause);
    throw new PoplarError(
      "write-failed",
      `Cannot write ${JSON.stringify(path)} (${reason}). Choose a path that you can write to.`,
      { cause },
    );
  }
}
