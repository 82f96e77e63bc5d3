/** Puts the tests of `maxVertexCycles` where a vertex can stay for long. */
import { POLL } from "../hooks.js";
import { append, type IrFunction, prepend } from "../ir/module.js";
import type { SourceLoop } from "../model/source-loops.js";

export function pollLoop({ loop, copies, site }: SourceLoop): void {
  // A test within a loop keeps the loop from vectorising, and one that walks through a tile's memory soon ends.
  const isShort = copies.every(
    ({ values, isInnermost }) => isInnermost && values.countingTest() && values.walksMemory(),
  );
  for (const block of isShort ? loop.exits : [loop.header]) prepend(block, POLL.call(site));
}

/** `site` is that of the vertex's `compute`. */
export function pollAtEnd({ blocks }: IrFunction, site: number): void {
  append(blocks[blocks.length - 1], POLL.call(site));
}
