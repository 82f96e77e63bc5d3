/** Constants of a type that the tiles compute in a wider one. They are stored in their own width, and widened for each reader. */
import { type DebugInfo, type Graph, type Program, Sequence, type Tensor, UNSIGNED_CHAR } from "@emu/poplar";
import { expr, mapWithOutput } from "@emu/popops";
import { storePacked } from "@emu/popops/internal";
import { fromPattern } from "../ops/elementwise/narrow-types.js";
import { bitsOf, deviceType, isQuantized } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import { isNarrowFloat } from "../tensors/narrow-floats.js";
import { isPacked, packedSize } from "../tensors/packing.js";

/** With fewer elements, the step that widens a constant takes more memory than it saves. */
export const MIN_NARROW_ELEMENTS = 256;

export function isStoredNarrow({ type, length, isUniform }: Literal): boolean {
  const gains = isQuantized(type) && bitsOf(type) < 8 * deviceType(type).size;
  return gains && length >= MIN_NARROW_ELEMENTS && !isUniform;
}

/** The memory that a constant always takes. */
export function storedBytes(literal: Literal): number {
  const { type, length } = literal;
  return isStoredNarrow(literal) ? packedSize(type, length) : length * deviceType(type).size;
}

/** Stores `literal` on the tiles of `out`, and returns the program that widens it into `out`. */
export function storeNarrow(graph: Graph, { type, bytes }: Literal, out: Tensor, debug: DebugInfo): Program {
  if (!isNarrowFloat(type) || type === "bfloat16")
    return storePacked(graph, out, bytes, bitsOf(type), debug.child());
  const patterns = graph.clone(UNSIGNED_CHAR, out, debug.child());
  const prog = new Sequence();
  if (isPacked(type)) prog.add(storePacked(graph, patterns, bytes, bitsOf(type), debug.child()));
  else graph.setInitialBytes(patterns, bytes);
  mapWithOutput(graph, fromPattern(type, expr._1), [patterns], out, prog, debug.child("widen"));
  return prog;
}
