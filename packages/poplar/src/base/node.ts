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

/** How many instances `mpirun` started on this host, with this process. */
export function instancesOnHost(): number {
  return Number(nodeProcess?.env.OMPI_COMM_WORLD_LOCAL_SIZE) || 1;
}

/** The cores that this process may fill. Those of a host are shared evenly among its instances. */
export function ownCores(purpose: string): number {
  return Math.max(1, Math.floor(nodeModule("node:os", purpose).availableParallelism() / instancesOnHost()));
}

/** The folder of the cache `name`: under `EMU_CACHE_DIR`, or else in the user's cache. */
export function cacheFolder(name: string): string {
  const { join } = nodeModule("node:path", "A cache");
  const { EMU_CACHE_DIR, XDG_CACHE_HOME } = nodeProcess?.env ?? {};
  if (EMU_CACHE_DIR) return join(EMU_CACHE_DIR, name);
  return join(XDG_CACHE_HOME || join(nodeModule("node:os", "A cache").homedir(), ".cache"), "emu", name);
}

/** The SHA-256 of `parts` end to end, as a cache's key. */
export function digestOf(...parts: readonly (string | Uint8Array)[]): string {
  const hash = nodeModule("node:crypto", "A cache").createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest("hex");
}
