import { sum } from "./arithmetic.js";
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

/** The name of a file that is being written, or that a process was writing when it was killed. */
export const TEMPORARY_FILE = /^\.emu-\d+-[0-9a-z]*\.tmp$/;

/** A file that takes its name only once it is whole. */
class Draft {
  readonly fs = nodeModule("node:fs", "Writing a file");
  readonly #folder: string;
  readonly #temporary: string;
  #file: number | undefined;

  constructor(private readonly path: string) {
    const { dirname, join } = nodeModule("node:path", "Writing a file");
    this.#folder = dirname(path);
    this.#temporary = join(
      this.#folder,
      `.emu-${nodeProcess?.pid}-${Math.random().toString(36).slice(2)}.tmp`,
    );
  }

  open(): number {
    this.fs.mkdirSync(this.#folder, { recursive: true });
    this.#file = this.fs.openSync(this.#temporary, "w");
    return this.#file;
  }

  finish(): void {
    this.#close();
    this.fs.renameSync(this.#temporary, this.path);
  }

  abandon(cause: unknown): PoplarError {
    this.#close();
    if (this.fs.existsSync(this.#temporary)) this.fs.rmSync(this.#temporary);
    const reason = (cause as NodeJS.ErrnoException).code ?? String(cause);
    return new PoplarError(
      "write-failed",
      `Cannot write ${JSON.stringify(this.path)} (${reason}). Choose a path that you can write to.`,
      { cause },
    );
  }

  #close(): void {
    const file = this.#file;
    this.#file = undefined;
    if (file !== undefined) this.fs.closeSync(file);
  }
}

/** Writes a file whole or not at all, creating its folder. */
export function writeFileWhole(path: string, data: string | Uint8Array | readonly Uint8Array[]): void {
  const draft = new Draft(path);
  try {
    const file = draft.open();
    for (const part of [data].flat()) draft.fs.writeFileSync(file, part);
    draft.finish();
  } catch (cause) {
    throw draft.abandon(cause);
  }
}

/** The same on another thread, which does not wait for the event loop. `parts` must not change until it has ended. */
export async function writeFileWholeInBackground(path: string, parts: readonly Uint8Array[]): Promise<void> {
  const draft = new Draft(path);
  try {
    const file = draft.open();
    await new Promise<void>((resolve, reject) =>
      draft.fs.writev(file, parts, (error) => (error ? reject(error) : resolve())),
    );
    // A disk that fills up midway gives no error.
    if (draft.fs.fstatSync(file).size !== sum(parts.map(({ length }) => length)))
      throw new Error("The disk is full");
    draft.finish();
  } catch (cause) {
    throw draft.abandon(cause);
  }
}
