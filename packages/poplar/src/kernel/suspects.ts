/** How a vertex says that it met a suspect number, without stopping and on any thread. */
import { memory } from "../ir/memory.js";

/**
 * The address of one byte for each kind, which a vertex sets and the runner clears. The bytes share a word, below
 * the start of every image. Saved executables carry code that sets them, so they may not move.
 */
export const SUSPECTS = { halfOverflow: 900, indexOutOfRange: 901 } as const;
export const SUSPECTS_WORD = SUSPECTS.halfOverflow / 4;

export type Suspect = keyof typeof SUSPECTS;

export function emitSuspect(kind: Suspect): void {
  memory.store("i8", 0, 1, SUSPECTS[kind]);
}
