/** Compiled kernels on disk. Each has its digest beside it, since loading a damaged library could end the process. */
import { cacheFolder, nodeModule, writeFileWhole } from "../base/node.js";
import { RELEASE } from "../base/release.js";
import type { NativeEntry } from "./loader.js";
import type { Toolchain } from "./toolchain.js";

const PURPOSE = "Native code";

function digestOf(...parts: readonly (string | Uint8Array)[]): string {
  const hash = nodeModule("node:crypto", PURPOSE).createHash("sha256");
  for (const part of parts) hash.update(part);
  return hash.digest("hex");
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
    const { readFileSync } = nodeModule("node:fs", PURPOSE);
    try {
      const path = this.#path;
      const isWhole = readFileSync(`${path}.sum`, "utf8") === digestOf(this.#key, readFileSync(path));
      return isWhole ? this.toolchain.loader.load(path) : undefined;
    } catch {
      // Missing, unreadable or damaged: compiling again mends all three.
      return undefined;
    }
  }

  /** Keeps a copy of the library at `built`, if the cache can be written, and loads it. */
  adopt(built: string): NativeEntry {
    const bytes = nodeModule("node:fs", PURPOSE).readFileSync(built);
    try {
      writeFileWhole(this.#path, bytes);
      writeFileWhole(`${this.#path}.sum`, digestOf(this.#key, bytes));
    } catch {
      // The next process compiles again.
    }
    return this.load() ?? this.toolchain.loader.load(built);
  }
}
