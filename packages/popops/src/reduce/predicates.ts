/** Questions about a whole tensor, each answered by one bool. */

import { BOOL, type DebugContextLike, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType, checkFloats } from "@emu/poputil/internal";
import { map } from "../elementwise/map.js";
import { _1, type Expr, IsFinite, IsNaN, Not } from "../expr/index.js";
import { reduce } from "./reduce.js";
import { Repeats } from "./repeats.js";

/** Whether `test` holds for some element of `inputs`, as a scalar. */
function anyElement(
  graph: Graph,
  test: Expr,
  inputs: readonly Tensor[],
  prog: Sequence,
  debugContext: DebugContextLike,
): Tensor {
  const results = map(graph, test, inputs, prog, debugContext);
  return reduce(graph, results, range(results.rank()), "LOGICAL_OR", prog, debugContext);
}

function anyFloat(
  api: string,
  test: Expr,
  graph: Graph,
  src: Tensor,
  prog: Sequence,
  debugContext: DebugContextLike | undefined,
): Tensor {
  checkCall(api, graph, { src }, prog);
  checkFloats(api, { src });
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { src });
  return debug.addOutput(anyElement(graph, test, [new Repeats(src, []).compact], prog, debug));
}

/** Whether every element of a bool tensor is true, as a scalar. */
export function allTrue(graph: Graph, A: Tensor, prog: Sequence, debugContext?: DebugContextLike): Tensor {
  checkCall("allTrue", graph, { A }, prog);
  checkElementType("allTrue", "A", A, [BOOL]);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "allTrue", { A });
  return debug.addOutput(reduce(graph, A, range(A.rank()), "LOGICAL_AND", prog, debug));
}

/** Whether some element is NaN, as a scalar. */
export function hasNaN(graph: Graph, src: Tensor, prog: Sequence, debugContext?: DebugContextLike): Tensor {
  return anyFloat("hasNaN", IsNaN(_1), graph, src, prog, debugContext);
}

/** Whether some element is NaN or infinite, as a scalar. */
export function hasNaNOrInf(
  graph: Graph,
  src: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  return anyFloat("hasNaNOrInf", Not(IsFinite(_1)), graph, src, prog, debugContext);
}
