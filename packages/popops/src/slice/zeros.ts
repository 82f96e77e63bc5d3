import {
  type DebugInfo,
  type Graph,
  type Sequence,
  type Tensor,
  type Type,
  UNSIGNED_CHAR,
} from "@emu/poplar";
import { type Count, forLanes, i32x4, type Pointer } from "@emu/poplar/internal/kernel";
import { mapOnNextTiles } from "@emu/poputil/internal";
import { zero } from "../elementwise/fill.js";

/** Emits code that clears `count` elements of any type. */
export function storeZeros(to: Pointer, count: Count): void {
  const vector = i32x4.splat(0);
  forLanes(to.bytes(count), 16, (at, bytes) => to.as(UNSIGNED_CHAR).plus(at).storeBits(vector, bytes));
}

/** The result of an op that has nothing to read. */
export function zeros(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const output = graph.addVariable(type, shape, debug);
  mapOnNextTiles(graph, output);
  zero(graph, output, prog, debug);
  return output;
}
