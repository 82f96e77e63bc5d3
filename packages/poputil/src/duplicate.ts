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
  prog.add(new Copy(t, copy, debug));
  return debug.addOutput(copy);
}
