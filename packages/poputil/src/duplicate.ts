import {
  Copy,
  type DebugContextLike,
  type Graph,
  type Sequence,
  type Tensor,
  type TensorCloneMethod,
} from "@emu/poplar";
import { checkCloneMethod } from "@emu/poplar/internal";
import { checkCall } from "./arguments.js";
import { PoplibsOpDebugInfo } from "./op-debug-info.js";

/** The ends of a copy from `t` to its clone. Where the clone keeps aliases, they name each element once. */
export function copyEnds(
  graph: Graph,
  t: Tensor,
  clone: Tensor,
  method: TensorCloneMethod | undefined,
): [from: Tensor, to: Tensor] {
  if (method !== "PRESERVE_ORDER_AND_ALIASES" || !t.containsAliases()) return [t, clone];
  const [from, to] = graph.reorderToSimplify(t, [clone], false);
  const distinct = [graph.getSortedContiguousRegions(from, [[0, t.numElements()]], true).flat()];
  return [from.slices(distinct)[0], to.slices(distinct)[0]];
}

/** A clone of `t`, and a step that copies `t` into it. */
export function duplicate(
  graph: Graph,
  t: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
  method?: TensorCloneMethod,
): Tensor {
  checkCall("duplicate", graph, { t }, prog);
  checkCloneMethod("duplicate", method);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "duplicate", { t, method });
  const copy = graph.clone(t, debug, method);
  prog.add(new Copy(...copyEnds(graph, t, copy, method), debug));
  return debug.addOutput(copy);
}
