/** The files of the engine cache. Nothing that goes wrong with them is an error, since a cache only saves time. */
import {
  cacheFolder,
  cacheLimit,
  type EntryFile,
  nodeModule,
  nodeProcess,
  show,
  sum,
  trimCache,
  writeFileWhole,
  writeFileWholeInBackground,
} from "@emu/poplar/internal";

const PURPOSE = "enableEngineCaching";
const ENTRY_FILE = /^[0-9a-f]{64}\.engine$/;
const MAX_READ_BYTES = 2 ** 30;

type Warn = (message: string) => void;
type OnWriting = (writing: Promise<void>) => void;

function orUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export class CacheFolder {
  readonly #fs = nodeModule("node:fs", PURPOSE);

  private constructor(
    private readonly given: string | undefined,
    private readonly maxBytes: number,
    readonly warn: Warn,
    private readonly onWriting: OnWriting | undefined,
  ) {}

  /** Only the default folder has a limit. With `onWriting`, entries are written in the background, and in silence. */
  static of(
    folder: string | undefined,
    warn: Warn,
    onWriting: OnWriting | undefined,
  ): CacheFolder | undefined {
    if (folder !== undefined) return new CacheFolder(folder, Infinity, warn, onWriting);
    const limit = cacheLimit();
    if (limit !== undefined) return new CacheFolder(undefined, limit, onWriting ? () => {} : warn, onWriting);
    warn(
      `EMU_CACHE_MB must be a number of megabytes, but is ${show(nodeProcess?.env.EMU_CACHE_MB)}. Nothing is cached.`,
    );
    return undefined;
  }

  /** What `use` makes of an entry, if there is one. The file is open only meanwhile. */
  read<T>(key: string, use: (file: EntryFile) => T): T | undefined {
    const fs = this.#fs;
    const file = orUndefined(() => fs.openSync(this.#pathOf(`${key}.engine`), "r"));
    if (file === undefined) return undefined;
    try {
      // Many systems keep no time of access, so the time of change stands for the last use.
      orUndefined(() => fs.futimesSync(file, new Date(), new Date()));
      return use({
        size: fs.fstatSync(file).size,
        read: (into, position) => fs.readSync(file, into, 0, Math.min(into.length, MAX_READ_BYTES), position),
      });
    } finally {
      fs.closeSync(file);
    }
  }

  write(key: string, makeParts: () => readonly Uint8Array[]): void {
    const failed = (error: unknown): void =>
      this.warn(`The compiled model is not cached: ${(error as Error).message}`);
    try {
      const path = this.#pathOf(`${key}.engine`);
      const parts = makeParts();
      const bytes = sum(parts.map(({ length }) => length));
      const fits = bytes <= this.maxBytes;
      if (this.maxBytes < Infinity)
        trimCache(this.#pathOf(""), ENTRY_FILE, this.maxBytes - (fits ? bytes : 0));
      if (!fits)
        throw new RangeError(`It takes ${Math.ceil(bytes / 2 ** 20)} MB, which is past EMU_CACHE_MB.`);
      if (this.onWriting) this.onWriting(writeFileWholeInBackground(path, parts).catch(failed));
      else writeFileWhole(path, parts);
    } catch (error) {
      failed(error);
    }
  }

  /** Throws for a user who has no home. */
  #pathOf(name: string): string {
    return nodeModule("node:path", PURPOSE).join(this.given ?? cacheFolder("engines"), name);
  }
}
