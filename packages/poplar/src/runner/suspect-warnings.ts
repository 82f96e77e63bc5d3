/** What a run says of a half that overflows, and of an index that is out of range. */

import type { Suspect } from "../kernel/suspects.js";

const WARNINGS: Record<Suspect, (place: string) => string> = {
  halfOverflow: (place) =>
    `A half overflows in ${place}: a finite value is beyond ±65504. Scale the values down, or compute them in float.`,
  indexOutOfRange: (place) =>
    `An index is out of range in ${place}, so it finds no entry to read or update. Check the indices.`,
};

/** `place` is such as `the node Gather "embed"`. */
export function suspectWarning(kind: Suspect, place: string): string {
  return WARNINGS[kind](place);
}
