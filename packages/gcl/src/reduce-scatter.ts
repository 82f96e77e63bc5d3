import { concat, type DebugInfo, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { ALL_TO_ALL, Collective, type GroupArguments } from "./call.js";
import { resultsLike } from "./layout.js";
import { type CollectiveOperator, checkOperator, combine, type Reduction } from "./operator.js";
import { Split } from "./split.js";

/** Gives member i the reduction of every member's row i, in `out`. `layout` is a hash of which element is where in `rows`. */
export function reduceRows(
  call: Collective,
  op: Reduction,
  rows: Tensor,
  layout: number,
  out: Tensor,
  debug: DebugInfo,
): void {
  const { graph, prog, groups } = call;
  const received = resultsLike(graph, out, groups.size, debug.child("received"));
  const terms = `${op} in layout ${layout.toString(36)}`;
  call.exchange(rows, concat(received.map((row) => row.expand([0]))), ALL_TO_ALL, debug, terms);
  combine(graph, op, received, out, prog, debug);
}

function checkedSplit(call: Collective, op: CollectiveOperator): Split {
  const { api, graph, data, groups } = call;
  checkOperator(api, op, data);
  if (data.rank() === 1) return Split.inOrder(graph, data, groups.size);
  throw new PoplarError("shape-mismatch", `${api}: data is ${data}, but must have rank 1. Flatten it first.`);
}

function scatterInto(
  call: Collective,
  op: CollectiveOperator,
  split: Split,
  dest: Tensor,
  debug: DebugInfo,
): void {
  const { graph, data, prog, groups } = call;
  if (split.width === 0) return;
  const rows = split.toRead(data, debug);
  if (op === "LOCAL")
    call.exchange(rows, dest.expand([0]), (from, to) => (from === to ? [from, 0] : undefined), debug);
  else if (groups.size === 1) combine(graph, op, [rows.at(0)], dest, prog, debug);
  else reduceRows(call, op, rows, split.hash, dest, debug);
}

/**
 * Member i gets the i-th run of ceil(n / k) elements of the reduction, for n elements and a group of k. Zeros fill the
 * end. If `data` lies on several IPUs, each one's elements are cut and padded apart, and the runs are joined.
 */
export function reduceScatterCrossReplica(
  graph: Graph,
  data: Tensor,
  op: CollectiveOperator,
  prog: Sequence,
  ...rest: GroupArguments
): Tensor {
  const call = new Collective("reduceScatterCrossReplica", graph, data, prog, rest);
  const split = checkedSplit(call, op);
  const debug = call.begin({ op });
  const result = split.addRow(data.elementType(), debug);
  scatterInto(call, op, split, result, debug);
  return debug.addOutput(result);
}

/** `reduceScatterCrossReplica`, into `dest`. */
export function reduceScatterToDestinationCrossReplica(
  graph: Graph,
  data: Tensor,
  dest: Tensor,
  op: CollectiveOperator,
  prog: Sequence,
  ...rest: GroupArguments
): void {
  const call = new Collective("reduceScatterToDestinationCrossReplica", graph, data, prog, rest);
  const split = checkedSplit(call, op);
  call.checkDestination("dest", dest, [split.width]);
  scatterInto(call, op, split, dest, call.begin({ dest, op }));
}
