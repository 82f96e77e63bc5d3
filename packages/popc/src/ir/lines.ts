/** Numbers the lines of the user's files that instructions come from. */
import type { SourceLocation } from "@emu/poplar";
import { getOrCreate, nodeModule } from "@emu/poplar/internal";
import { PURPOSE } from "../toolchain.js";
import { Metadata } from "./metadata.js";

/** The sites of all the files of a binary. Site 0 is none. */
export class Sites {
  readonly locations: SourceLocation[] = [];
  readonly #numbers = new Map<string, number>();

  /** A function that gives the site of a line of `ir`, or 0 if that is not from one of `userFiles`. */
  reader(ir: string, userFiles: ReadonlySet<string>): (instruction: string) => number {
    const { resolve } = nodeModule("node:path", PURPOSE);
    const files = new Set([...userFiles].map((file) => resolve(file)));
    const metadata = new Metadata(ir);
    return (instruction) => {
      const location = metadata.node(/!dbg (!\d+)/.exec(instruction)?.[1]);
      const line = Number(location.get("line"));
      if (!line) return 0;
      const source = location.follow("scope").follow("file");
      const file = resolve(source.get("directory"), source.get("filename"));
      return files.has(file)
        ? getOrCreate(this.#numbers, `${line} ${file}`, () => this.locations.push({ file, line }))
        : 0;
    };
  }
}
