/** The lines of the user's files that instructions come from. */
import type { SourceLocation } from "@emu/poplar";
import { getOrCreate, nodeModule } from "@emu/poplar/internal";
import { PURPOSE } from "../toolchain.js";
import { Metadata } from "./metadata.js";

/** The user's line behind an instruction, or behind a function's head. */
export type Locator = (instruction: string) => SourceLocation | undefined;

/** Code that was inlined from a header is put down to the user's line that called it. */
export function locatorFor(ir: string, userFiles: ReadonlySet<string>): Locator {
  const { resolve } = nodeModule("node:path", PURPOSE);
  const files = new Set([...userFiles].map((file) => resolve(file)));
  const metadata = new Metadata(ir);
  const known = new Map<string, SourceLocation | undefined>();
  const locate = (id: string): SourceLocation | undefined => {
    for (let node = metadata.node(id); node.kind; node = node.follow("inlinedAt")) {
      const source = (node.kind === "DILocation" ? node.follow("scope") : node).follow("file");
      const file = resolve(source.get("directory"), source.get("filename"));
      const line = Number(node.get("line"));
      if (line && files.has(file)) return { file, line };
    }
    return undefined;
  };
  return (instruction) => {
    const id = /!dbg (!\d+)/.exec(instruction)?.[1] ?? "";
    return getOrCreate(known, id, () => locate(id));
  };
}

/** Numbers the lines that a binary's code can name. Site 0 is none. */
export class Sites {
  readonly locations: SourceLocation[] = [];
  readonly #numbers = new Map<string, number>();

  constructor(private readonly locate: Locator) {}

  /** The site of the first of `instructions` that has one. */
  of(...instructions: string[]): number {
    const location = instructions.map(this.locate).find(Boolean);
    if (!location) return 0;
    return getOrCreate(this.#numbers, `${location.line} ${location.file}`, () =>
      this.locations.push(location),
    );
  }
}
