/** The collectives that only move data. */
import { concat, type DebugInfo, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, checkShape } from "@emu/poplar/internal";
import {
  ALL_TO_ALL,
  Collective,
  GATHER,
  type GroupArguments,
  type LastArguments,
  splitGroup,
  startsWithGap,
} from "./call.js";
import type { CommGroup } from "./group.js";
import { resultsLike } from "./layout.js";

function inRows(t: Tensor, rows: number): Tensor {
  return t.reshape([rows, t.numElements() / rows]);
}

function gatherInto(call: Collective, dest: Tensor, debug: DebugInfo): void {
  call.exchange(inRows(call.data, 1), inRows(dest, call.groups.size), GATHER, debug);
}

/** Every member of a group gets each member's `data`, in order, along a new first dimension. */
export function allGatherCrossReplica(
  graph: Graph,
  data: Tensor,
  prog: Sequence,
  ...rest: GroupArguments
): Tensor {
  const call = new Collective("allGatherCrossReplica", graph, data, prog, rest);
  checkShape(call.api, [call.groups.size, ...data.shape()]);
  const debug = call.begin();
  const result = concat(resultsLike(graph, data, call.groups.size, debug).map((row) => row.expand([0])));
  gatherInto(call, result, debug);
  return debug.addOutput(result);
}

/** `allGatherCrossReplica`, into `dest`. That may also be flat, or have the members' data joined along its first dimension. */
export function allGatherToDestinationCrossReplica(
  graph: Graph,
  data: Tensor,
  dest: Tensor,
  prog: Sequence,
  ...rest: GroupArguments
): void {
  const call = new Collective("allGatherToDestinationCrossReplica", graph, data, prog, rest);
  const { size } = call.groups;
  const [first = 1, ...inner] = data.shape();
  const others = [[size * first, ...inner], [size * data.numElements()]];
  call.checkDestination("dest", dest, [size, ...data.shape()], ...others);
  gatherInto(call, dest, call.begin({ dest }));
}

/** `data` has a row for each member of a group. Member i's row j of the result is member j's row i of `data`. */
export function allToAllCrossReplica(
  graph: Graph,
  data: Tensor,
  prog: Sequence,
  ...rest: GroupArguments
): Tensor {
  const call = new Collective("allToAllCrossReplica", graph, data, prog, rest);
  const { size } = call.groups;
  if (data.shape()[0] !== size)
    throw new PoplarError(
      "shape-mismatch",
      `${call.api}: data is ${data}, but its first dimension must be the size of the group, ${size}.`,
    );
  const debug = call.begin();
  const [result] = resultsLike(graph, data, 1, debug);
  call.exchange(inRows(data, size), inRows(result, size), ALL_TO_ALL, debug);
  return debug.addOutput(result);
}

/** Every member of a group gets the `data` of its member number `rootReplica`, by default the first. */
export function broadcastCrossReplica(
  graph: Graph,
  data: Tensor,
  prog: Sequence,
  ...rest: [group?: CommGroup, rootReplica?: number, ...LastArguments] | GroupArguments
): Tensor {
  const [group, last] = splitGroup(rest);
  const [rootReplica = 0, ...others] =
    startsWithGap(last) || typeof last[0] === "number" ? last : [0, ...last];
  const call = new Collective("broadcastCrossReplica", graph, data, prog, [group, ...others]);
  const root = checkInteger(
    `${call.api}'s rootReplica, within its group,`,
    rootReplica,
    0,
    call.groups.size - 1,
  );
  const debug = call.begin({ rootReplica });
  const [result] = resultsLike(graph, data, 1, debug);
  call.exchange(inRows(data, 1), inRows(result, 1), (from) => (from === root ? [0, 0] : undefined), debug);
  return debug.addOutput(result);
}
