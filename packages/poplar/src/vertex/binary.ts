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
  /** The tile cycles that a vertex may run for, in 64 bits. */
  maxCycles: 24,
  messages: 64,
} as const;

export const HALF_OVERFLOWS = ["infinity", "saturate", "nan"] as const;

/**
 * What a vertex printed, or why it is about to trap. `failure` is 0 for printed text, and otherwise 1 more than the
 * site of the failure. The text is UTF-8, and the next message starts on a word.
 */
export const MESSAGE = { record: 0, failure: 4, length: 8, text: 12 } as const;

/** A record has 32 bits for its cycles, so a count of `from` or more is stored as `from + count / unit`. */
export const LONG_COUNT = { from: 2 ** 31, unit: 2 ** 16 } as const;

export function decodeCount(word: number): number {
  return word < LONG_COUNT.from ? word : (word - LONG_COUNT.from) * LONG_COUNT.unit;
}

/** The bits of the `kind` that checked code gives with an access. A handshake is a `volatile` access among workers that wait. */
export const POINTER_ACCESS = { write: 1, handshake: 2 } as const;

/** The entry that runs the constructors of static data. */
export const INITIALISE = -1;

/** Where the linker is told to put static data. An engine moves the data to where it has room. */
export const LINKED_BASE = 1024;

/** The code of the vertex types that were compiled together. */
export interface CodeletBinary {
  /** The two forms, linked with their relocations kept. Each exports `run(records, count, scratch, entry)`. */
  readonly fast: Uint8Array;
  readonly checked: Uint8Array;
  /** The line behind each number that the code gives with an access or a failure, from number 1. */
  readonly sites: readonly SourceLocation[];
  /** Whether the code has variables of static storage. Each tile has its own, so the vertices run on one thread. */
  readonly isStateful: boolean;
}
