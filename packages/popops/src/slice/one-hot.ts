import { Copy, type DebugContextLike, type Graph, type Sequence, Tensor } from "@emu/poplar";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkOneElement,
  checkTensorShape,
  checkWritable,
  tileOfElement,
} from "@emu/poputil/internal";
import { zero } from "../elementwise/fill.js";
import { apartFrom, checkArithmetic, checkRank } from "./arguments.js";
import { updateRows } from "./lookup.js";
import { checkOffsets } from "./slicing.js";

/** The index whose row of a one-hot encoding has no hot element. */
export const MASKED_LABEL_CODE = 0xffffffff;

/** Sets row i of the matrix `encoded` to 0, but for a 1 at `indices[i]`. */
export function encodeOneHot(
  graph: Graph,
  indices: Tensor,
  encoded: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void;
/** The same, with the one element of `on` for 1, and that of `off` for 0. */
export function encodeOneHot(
  graph: Graph,
  indices: Tensor,
  encoded: Tensor,
  prog: Sequence,
  on: Tensor,
  off: Tensor,
  debugContext?: DebugContextLike,
): void;
export function encodeOneHot(
  graph: Graph,
  indices: Tensor,
  encoded: Tensor,
  prog: Sequence,
  ...rest: unknown[]
): void {
  const api = "encodeOneHot";
  const values: Record<string, Tensor> =
    rest[0] instanceof Tensor ? { on: rest.shift() as Tensor, off: rest.shift() as Tensor } : {};
  checkCall(api, graph, { indices, encoded, ...values }, prog);
  checkRank(api, "encoded", encoded, 2);
  checkTensorShape(api, "indices", indices, [encoded.dim(0)]);
  const labels = checkOffsets(api, "indices", indices);
  checkArithmetic(api, "encoded", encoded);
  checkWritable(api, "encoded", encoded);
  for (const [name, value] of Object.entries(values)) {
    checkElementType(api, name, value, [encoded.type]);
    checkOneElement(api, name, value);
  }
  const debug = new PoplibsOpDebugInfo(graph, rest[0] as DebugContextLike | undefined, api, {
    indices,
    encoded,
    ...values,
  });

  const [offsets, given, off] = [labels, ...Object.values(values)].map((t) =>
    apartFrom(graph, t, encoded, prog, debug),
  );
  const on = given ?? graph.addConstant(encoded.type, [], 1, debug.child("on"));
  if (!given) graph.setTileMapping(on, tileOfElement(graph, encoded));
  if (off) prog.add(new Copy(off.flatten().broadcast(encoded.numElements(), 0), encoded, debug));
  else zero(graph, encoded, prog, debug);
  const updates = on.reshape([1, 1, 1]).broadcast(encoded.dim(0), 0);
  updateRows(graph, encoded.expand([2]), offsets.expand([1]), updates, prog, debug, {
    paddingIndex: MASKED_LABEL_CODE,
  });
}
