/** Constants of a type that the tiles compute in a wider one. They are stored in their own width, and widened for each reader. */
import { type DebugInfo, type Graph, type Program, Sequence, type Tensor, UNSIGNED_CHAR } from "@emu/poplar";
import { expr, mapWithOutput } from "@emu/popops";
import { storePacked } from "@emu/popops/internal";
import { fromPattern } from "../ops/elementwise/narrow-types.js";
import { bitsOf } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import { isNarrowFloat } from "../tensors/narrow-floats.js";
import { isPacked } from "../tensors/packing.js";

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
