/** The contract between the engine and code from a compiler, which has static data, a stack and raw pointers. */
import type { SourceLocation } from "../debug/call-site.js";

/**
 * The start of each thread's scratch, while such code runs. The engine sets these, and the code appends to its
 * messages. The rest of the scratch, its stack included, is the code's own.
 */
export const BINARY_SCRATCH = {
  /** An index into `HALF_OVERFLOWS`. */
  halfOverflow: 0,
  stochasticRounding: 4,
  /** The cycles so far, in 64 bits. */
  clock: 8,
  messageBytes: 16,
  messages: 64,
} as const;

export const HALF_OVERFLOWS = ["infinity", "saturate", "nan"] as const;

/** What a vertex printed, or why it is about to trap. The text is UTF-8, and the next message starts on a word. */
export const MESSAGE = { record: 0, isFailure: 4, length: 8, text: 12 } as const;

/** The entry that runs the constructors of static data. */
export const INITIALISE = -1;

/** Where the linker is told to put static data. An engine moves the data to where it has room. */
export const LINKED_BASE = 1024;

/** The code of the vertex types that were compiled together. */
export interface CodeletBinary {
  /** The two forms, linked with their relocations kept. Each exports `run(records, count, scratch, entry)`. */
  readonly fast: Uint8Array;
  readonly checked: Uint8Array;
  /** The line behind each number that the checked form gives with an access, from number 1. */
  readonly sites: readonly SourceLocation[];
  /** Whether the code has variables of static storage. Each tile has its own, so the vertices run on one thread. */
  readonly isStateful: boolean;
}
