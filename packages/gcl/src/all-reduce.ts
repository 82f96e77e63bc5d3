import type { DebugInfo, Graph, Sequence, Tensor } from "@emu/poplar";
import { mix } from "@emu/poplar/internal";
import { forEachBox, matchVariables, untangled, viewRun } from "@emu/poplar/internal/layout";
import { Collective, GATHER, type GroupArguments } from "./call.js";
import { isCrowded, resultsLike } from "./layout.js";
import { type CollectiveOperator, checkOperator, combine } from "./operator.js";
import { reduceRows } from "./reduce-scatter.js";
import { Split } from "./split.js";

const SAMPLES = 32;

/** Mixes in where a few elements of `t` lie in their variables. Following all of a tangled tensor's would be slow. */
function withSamples(hash: number, t: Tensor): number {
  let result = hash;
  for (let i = 1; i <= SAMPLES; i++)
    forEachBox(viewRun(t, Math.floor(((i * Math.SQRT2) % 1) * t.numElements()), 1), (_, { from }) => {
      result = mix(result, from);
    });
  return result;
}

/** Each member reduces a part, and all gather the parts. Which part an element is in changes no bit. */
function reduceInto(call: Collective, op: CollectiveOperator, dest: Tensor, debug: DebugInfo): void {
  const { graph, data, prog, groups } = call;
  if (data.numElements() === 0) return;
  if (op === "LOCAL") call.copy(data, dest, debug);
  else if (groups.size === 1) combine(graph, op, [data], dest, prog, debug);
  else {
    const [from, to] = matchVariables(data, dest) ? [untangled(data), untangled(dest)] : [data, dest];
    const split = (isCrowded(graph, to, 1) ? Split.inOrder : Split.byTile)(graph, to, groups.size);
    const reduced = split.addRow(data.elementType(), debug.child("reduced"));
    const layout = to === dest ? split.hash : withSamples(split.hash, dest);
    reduceRows(call, op, split.toRead(from, debug), layout, reduced, debug);
    call.exchange(reduced.expand([0]), split.toWrite(to, debug), GATHER, debug);
  }
}

/** Every member of a group gets the reduction of the members' `data`, in its shape. */
export function allReduceCrossReplica(
  graph: Graph,
  data: Tensor,
  op: CollectiveOperator,
  prog: Sequence,
  ...rest: GroupArguments
): Tensor {
  const call = new Collective("allReduceCrossReplica", graph, data, prog, rest);
  checkOperator(call.api, op, data);
  const debug = call.begin({ op });
  const [result] = resultsLike(graph, data, 1, debug);
  reduceInto(call, op, result, debug);
  return debug.addOutput(result);
}

/** `allReduceCrossReplica`, into `data`. */
export function allReduceInPlaceCrossReplica(
  graph: Graph,
  data: Tensor,
  op: CollectiveOperator,
  prog: Sequence,
  ...rest: GroupArguments
): void {
  const call = new Collective("allReduceInPlaceCrossReplica", graph, data, prog, rest);
  checkOperator(call.api, op, data);
  call.checkDestination("data", data, data.shape());
  reduceInto(call, op, data, call.begin({ op }));
}

/** `allReduceCrossReplica`, into `dest`, which has the shape of `data` and may share elements with it. */
export function allReduceToDestinationCrossReplica(
  graph: Graph,
  data: Tensor,
  dest: Tensor,
  op: CollectiveOperator,
  prog: Sequence,
  ...rest: GroupArguments
): void {
  const call = new Collective("allReduceToDestinationCrossReplica", graph, data, prog, rest);
  checkOperator(call.api, op, data);
  call.checkDestination("dest", dest, data.shape());
  reduceInto(call, op, dest, call.begin({ dest, op }));
}
