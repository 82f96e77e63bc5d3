import { Copy, concat, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { Collective, type LastArguments } from "./call.js";
import { CommGroup } from "./group.js";
import { ipuByTile, resultsLike } from "./layout.js";
import { type CollectiveOperator, checkOperator, combine } from "./operator.js";
import { Split } from "./split.js";

/** `data` has a row for each IPU of `graph`, and every row of the result is the reduction of those rows. */
export function allReduceWithinReplica(
  graph: Graph,
  data: Tensor,
  op: CollectiveOperator,
  prog: Sequence,
  ...rest: LastArguments
): Tensor {
  const call = new Collective("allReduceWithinReplica", graph, data, prog, [new CommGroup(), ...rest]);
  checkOperator(call.api, op, data);
  const ipus = [...new Set(ipuByTile(graph))];
  if (data.shape()[0] !== ipus.length)
    throw new PoplarError(
      "shape-mismatch",
      `${call.api}: data is ${data}, but its first dimension must be the graph's number of IPUs, ${ipus.length}.`,
    );
  const debug = call.begin({ op, group: undefined });
  const [result] = resultsLike(graph, data, 1, debug);
  if (op === "LOCAL" || data.numElements() === 0) {
    call.copy(data, result, debug);
    return debug.addOutput(result);
  }
  // Each IPU reduces a part of the columns, so that the links carry what a ring would.
  const split = Split.byTile(graph, result.at(0), ipus.length);
  const reduced = concat(ipus.map((ipu) => split.addRow(data.elementType(), debug.child("reduced"), ipu)));
  const received = ipus.map(() => graph.clone(reduced, debug.child("received")));
  const from = concat(ipus.map((_, i) => split.toRead(data.at(i), debug).flatten()));
  const to = concat(ipus.map((_, i) => split.toWrite(result.at(i), debug).flatten()));
  prog.add(new Copy(from, concat(received), debug));
  combine(graph, op, received, reduced, prog, debug);
  prog.add(new Copy(reduced.broadcast(ipus.length, 0), to, debug));
  return debug.addOutput(result);
}
