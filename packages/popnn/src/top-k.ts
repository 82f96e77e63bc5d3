import { type DebugContextLike, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger } from "@emu/poplar/internal";
import { SortOrder, TopKParams, topKWithPermutation } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkFlags } from "@emu/poputil/internal";

/**
 * The `k` largest of each row of `input`, [batch, values], and their unsigned indices. As in PopLibs, both are
 * [batch, 1, k]. With `sort`, the largest comes first.
 */
export function topK(
  graph: Graph,
  input: Tensor,
  k: number,
  sort: boolean,
  prog: Sequence,
  debugContext?: DebugContextLike,
): [values: Tensor, indices: Tensor] {
  checkCall("topK", graph, { input }, prog);
  if (input.rank() !== 2)
    throw new PoplarError("invalid-shape", `topK: input is ${input}, but must be [batch, values].`);
  checkInteger("topK's k", k, 0, input.dim(1));
  checkFlags("topK", { sort });
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "topK", { input, k, sort });
  const params = new TopKParams(k, true, sort ? SortOrder.DESCENDING : SortOrder.NONE);
  const [values, indices] = topKWithPermutation(graph, prog, input, params, debug).map((t) => t.expand([1]));
  debug.addOutputs({ values, indices });
  return [values, indices];
}
