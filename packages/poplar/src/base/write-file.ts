/** The one way in which the project writes a file that outlasts the process. */
import type { Stats } from "node:fs";
import { sum } from "./arithmetic.js";
import { type Destination, destinationOf, systemError } from "./destination.js";
import { PoplarError } from "./errors.js";
import { nodeModule } from "./node.js";
import { temporaryIn } from "./temporaries.js";

const PURPOSE = "Writing a file";
const PERMISSIONS = 0o7777;
const MAX_WRITE_BYTES = 2 ** 30;
const FULL_PIPE_PAUSE_MS = 1;
const REASONS: Readonly<Record<string, string>> = {
  EACCES: "it or its folder is read-only",
  EISDIR: "it names a folder",
  ENOSPC: "the disk is full",
  ENOTDIR: "a part of its path is not a folder",
  EPIPE: "its reader has gone",
};

let client: number | undefined;

/** In a process that works for another, has such paths as `/dev/stdout` mean that other's open files. */
export function useDescriptorsOf(pid: number): void {
  client = pid;
}

function failure(path: string, cause: unknown): PoplarError {
  if (cause instanceof PoplarError) return cause;
  const code = (cause as NodeJS.ErrnoException).code ?? String(cause);
  const reason = REASONS[code] ? `${code}: ${REASONS[code]}` : code;
  return new PoplarError(
    "write-failed",
    `Cannot write ${JSON.stringify(path)} (${reason}). Choose a path that you can write to.`,
    { cause },
  );
}

function writableDestination(path: string): Destination {
  const destination = destinationOf(path);
  const { sep } = nodeModule("node:path", PURPOSE);
  if (destination.stats?.isDirectory() || path.endsWith("/") || path.endsWith(sep))
    throw systemError("EISDIR");
  return destination;
}

function writeParts(file: number, parts: readonly Uint8Array[]): void {
  const { writeSync } = nodeModule("node:fs", PURPOSE);
  for (const part of parts)
    for (let done = 0; done < part.length; ) {
      try {
        done += writeSync(file, part, done, Math.min(part.length - done, MAX_WRITE_BYTES));
      } catch (error) {
        // Node's own stdout may be a pipe that does not block.
        if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, FULL_PIPE_PAUSE_MS);
      }
    }
}

/** Opening a descriptor again would lose its position in a file, and fail for a socket. */
function writeStream(path: string, { descriptor }: Destination, parts: readonly Uint8Array[]): void {
  const { closeSync, constants, openSync } = nodeModule("node:fs", PURPOSE);
  const isOwn = descriptor !== undefined && client === undefined;
  const source = descriptor === undefined ? path : `/proc/${client}/fd/${descriptor}`;
  const file = isOwn ? descriptor : openSync(source, constants.O_WRONLY | constants.O_APPEND);
  try {
    writeParts(file, parts);
  } finally {
    if (!isOwn) closeSync(file);
  }
}

/** A file that takes its name only once it is whole. */
class Draft {
  readonly file: number;
  readonly #fs = nodeModule("node:fs", PURPOSE);
  readonly #temporary: string;
  #isOpen = true;

  constructor(private readonly destination: Destination) {
    const folder = nodeModule("node:path", PURPOSE).dirname(destination.place);
    this.#fs.mkdirSync(folder, { recursive: true });
    this.#temporary = temporaryIn(folder);
    // The contents of a private file are private while they are written, too.
    this.file = this.#fs.openSync(this.#temporary, "wx", destination.stats ? 0o600 : 0o666);
  }

  finish(): void {
    const { place, stats } = this.destination;
    if (stats) this.#inherit(stats);
    this.#close();
    this.#fs.renameSync(this.#temporary, place);
  }

  abandon(): void {
    this.#fs.rmSync(this.#temporary, { force: true });
    this.#close();
  }

  #inherit({ uid, gid, mode }: Stats): void {
    const { fchmodSync, fchownSync } = this.#fs;
    for (const change of [
      () => fchownSync(this.file, -1, gid),
      () => fchownSync(this.file, uid, -1),
      () => fchmodSync(this.file, mode & PERMISSIONS),
    ]) {
      try {
        change();
      } catch {
        // Only root may give a file away, and some file systems have neither owners nor modes.
      }
    }
  }

  #close(): void {
    if (!this.#isOpen) return;
    this.#isOpen = false;
    this.#fs.closeSync(this.file);
  }
}

/** Throws now what writing `path` would later, as far as that can be known. It changes nothing. */
export function checkWritable(path: string): void {
  const fs = nodeModule("node:fs", PURPOSE);
  const { dirname } = nodeModule("node:path", PURPOSE);
  try {
    const { place, stats, descriptor, isStream } = writableDestination(path);
    if (descriptor !== undefined) {
      if (client === undefined && !stats) throw systemError("EBADF");
    } else if (isStream) fs.accessSync(path, fs.constants.W_OK);
    else {
      let folder = dirname(place);
      while (!fs.existsSync(folder) && folder !== dirname(folder)) folder = dirname(folder);
      // Permissions do not tell of every file system that refuses.
      const probe = temporaryIn(folder);
      fs.writeFileSync(probe, "", { flag: "wx" });
      fs.rmSync(probe);
    }
  } catch (cause) {
    throw failure(path, cause);
  }
}

/**
 * Writes a file whole or not at all, through any links, and creating its folder. A file that is there keeps its mode, even
 * a read-only one. A pipe or a device is written as it is.
 */
export function writeFileWhole(path: string, data: string | Uint8Array | readonly Uint8Array[]): void {
  let draft: Draft | undefined;
  try {
    const destination = writableDestination(path);
    const parts = typeof data === "string" ? [Buffer.from(data)] : [data].flat();
    if (destination.isStream) writeStream(path, destination, parts);
    else {
      draft = new Draft(destination);
      writeParts(draft.file, parts);
      draft.finish();
    }
  } catch (cause) {
    draft?.abandon();
    throw failure(path, cause);
  }
}

/**
 * The same for a cache's entry, on another thread, which does not wait for the event loop. `parts` must not change until
 * the write has ended.
 */
export async function writeFileWholeInBackground(path: string, parts: readonly Uint8Array[]): Promise<void> {
  const { fstatSync, writev } = nodeModule("node:fs", PURPOSE);
  let draft: Draft | undefined;
  try {
    const destination = writableDestination(path);
    if (destination.isStream) return writeStream(path, destination, parts);
    draft = new Draft(destination);
    const { file } = draft;
    await new Promise<void>((resolve, reject) =>
      writev(file, parts, (error) => (error ? reject(error) : resolve())),
    );
    // A disk that fills up midway gives no error.
    if (fstatSync(file).size !== sum(parts.map(({ length }) => length))) throw systemError("ENOSPC");
    draft.finish();
  } catch (cause) {
    draft?.abandon();
    throw failure(path, cause);
  }
}
