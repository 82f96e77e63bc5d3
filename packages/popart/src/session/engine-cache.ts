/** Compiled programs on disk. An entry is its key and then a saved executable, so a damaged entry is just a miss. */
import { Executable, PoplarError } from "@emu/poplar";
import { cacheFolder, nodeModule, RELEASE, show, writeFileWhole } from "@emu/poplar/internal";
import { contentsOf } from "../ir/contents.js";

const PURPOSE = "enableEngineCaching";

/** A hash of any plain data and constants. */
export function digestOf(contents: unknown): string {
  const hash = nodeModule("node:crypto", PURPOSE).createHash("sha256");
  const { text, constants } = contentsOf(contents);
  for (const bytes of constants) hash.update(bytes);
  return hash.update(text).digest("hex");
}

export class CacheEntry {
  readonly #key: string;
  readonly #path: string;

  /** `identity` must hold all that the executable depends on. */
  constructor(folder: string | undefined, identity: unknown) {
    this.#key = digestOf([RELEASE, identity]);
    this.#path = nodeModule("node:path", PURPOSE).join(
      folder ?? cacheFolder("engines"),
      `${this.#key}.engine`,
    );
  }

  read(): Executable | undefined {
    try {
      const bytes = nodeModule("node:fs", PURPOSE).readFileSync(this.#path);
      const { length } = this.#key;
      return bytes.toString("latin1", 0, length) === this.#key
        ? Executable.deserialize(bytes.subarray(length))
        : undefined;
    } catch {
      // Missing, unreadable or damaged: compiling again mends all three.
      return undefined;
    }
  }

  /** A cache that cannot be written costs only time, so that is a warning. */
  write(executable: Executable, warn: (message: string) => void): void {
    try {
      writeFileWhole(this.#path, Buffer.concat([Buffer.from(this.#key), executable.serialize()]));
    } catch (error) {
      if (!(error instanceof PoplarError)) throw error;
      warn(
        `The compiled model is not cached in ${show(nodeModule("node:path", PURPOSE).dirname(this.#path))}: ${error.message}`,
      );
    }
  }
}
