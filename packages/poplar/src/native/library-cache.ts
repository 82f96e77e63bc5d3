/** Compiled kernels on disk. Each has its digest beside it, since loading a damaged library could end the process. */
import { cacheLimit, trimCache } from "../base/cache-limit.js";
import { cacheFolder, digestOf, nodeModule } from "../base/node.js";
import { RELEASE } from "../base/release.js";
import { writeFileWhole } from "../base/write-file.js";
import type { NativeEntry } from "./loader.js";
import type { Toolchain } from "./toolchain.js";

const PURPOSE = "Native code";
const OWN_FILE = /^[0-9a-f]{64}\.so(\.sum)?$/;
/** A few thousand kernels. Trimming looks at every file, and more would make that slow. */
const MAX_BYTES = 2 ** 26;

let isUsed = true;

/** Whether this process reads and fills the cache. All its engines share their kernels, so this is no engine's option. */
export function useKernelCache(use: boolean): void {
  isUsed = use;
}

function maxBytes(): number {
  return isUsed ? Math.min(MAX_BYTES, cacheLimit() ?? 0) : 0;
}

/** A cache only saves time, so nothing that goes wrong with it is an error. */
function ifPossible(action: () => void): void {
  try {
    action();
  } catch {
    // At worst, the next process compiles again.
  }
}

export function trimKernelCache(): void {
  if (maxBytes() > 0) ifPossible(() => trimCache(cacheFolder("kernels"), OWN_FILE, maxBytes()));
}

/** The library that one toolchain makes of one source. */
export class CachedLibrary {
  readonly #key: string;

  constructor(
    private readonly toolchain: Toolchain,
    readonly source: string,
  ) {
    this.#key = digestOf(RELEASE, toolchain.identity, source);
  }

  get #path(): string {
    return nodeModule("node:path", PURPOSE).resolve(cacheFolder("kernels"), `${this.#key}.so`);
  }

  load(): NativeEntry | undefined {
    if (maxBytes() === 0) return undefined;
    const { readFileSync } = nodeModule("node:fs", PURPOSE);
    try {
      const path = this.#path;
      if (readFileSync(`${path}.sum`, "utf8") !== digestOf(this.#key, readFileSync(path))) return undefined;
      const entry = this.toolchain.loader.load(path);
      this.#noteUse();
      return entry;
    } catch {
      // Missing, unreadable or damaged: compiling again mends all three.
      return undefined;
    }
  }

  /** Loads the library at `built`, and keeps a copy if the cache can be written. */
  adopt(built: string): NativeEntry {
    const bytes = nodeModule("node:fs", PURPOSE).readFileSync(built);
    if (bytes.length < maxBytes())
      ifPossible(() => {
        writeFileWhole(this.#path, bytes);
        writeFileWhole(`${this.#path}.sum`, digestOf(this.#key, bytes));
      });
    // The copy comes first, since some systems run nothing from the temporary folder.
    return this.load() ?? this.toolchain.loader.load(built);
  }

  /** Many systems keep no time of access, so the time of change stands for the last use. */
  #noteUse(): void {
    const { utimesSync } = nodeModule("node:fs", PURPOSE);
    const now = new Date();
    for (const path of [this.#path, `${this.#path}.sum`]) ifPossible(() => utimesSync(path, now, now));
  }
}
