import { checkInstance } from "../base/errors.js";
import { type DebugContextLike, DebugInfo } from "../debug/debug-info.js";
import { Graph } from "../graph/graph.js";
import { Sequence } from "../program/control.js";
import { hostBody, Sync, SyncType } from "../program/host.js";
import { FixedProgram, type Program } from "../program/program.js";
import { UNSIGNED_INT } from "../target/type.js";
import type { Tensor } from "../tensor/tensor.js";

type Rest = [SyncType?, DebugContextLike?] | [DebugContextLike?];

/** Checks the arguments that both functions take, and returns what each needs to make stamps. */
function prepare(
  api: string,
  graph: Graph,
  prog: Sequence,
  tile: number,
  rest: Rest,
): { sync: Program; stamp: (since?: Tensor) => [Tensor, Program] } {
  checkInstance(`${api}'s graph`, graph, Graph).createVirtualGraph([tile]);
  checkInstance(`${api}'s prog`, prog, Sequence);
  const hasType = rest.length > 1 || Object.values<unknown>(SyncType).includes(rest[0]);
  const [type, debugContext] = (hasType ? rest : [undefined, rest[0]]) as [SyncType?, DebugContextLike?];
  const debug = new DebugInfo(debugContext ?? api, "poplar").child();
  const stamp = (since?: Tensor): [Tensor, Program] => {
    const cycles = graph.addVariable(UNSIGNED_INT, [2], debug);
    graph.setTileMapping(cycles, tile);
    return [
      cycles,
      new FixedProgram("CycleStamp", hostBody({ kind: "stamp" }, since ? [since] : [], [cycles]), debug),
    ];
  };
  return { sync: new Sync(type, debug), stamp };
}

/**
 * Times the steps that are in `prog` now. The estimated cycles land on `tile`, as two unsigned ints: the low half
 * and then the high half of a 64-bit count.
 */
export function cycleCount(
  graph: Graph,
  prog: Sequence,
  tile: number,
  syncType?: SyncType,
  debugContext?: DebugContextLike,
): Tensor;
/** The same, with an internal sync. */
export function cycleCount(
  graph: Graph,
  prog: Sequence,
  tile: number,
  debugContext: DebugContextLike,
): Tensor;
export function cycleCount(graph: Graph, prog: Sequence, tile: number, ...rest: Rest): Tensor {
  const { sync, stamp } = prepare("cycleCount", graph, prog, tile, rest);
  const [start, atStart] = stamp();
  const [elapsed, atEnd] = stamp(start);
  prog.prepend(new Sequence([sync, atStart]));
  prog.add(new Sequence([sync, atEnd]));
  return elapsed;
}

/** Appends a step that reads the engine's cycle counter, in the form that `cycleCount` gives. */
export function cycleStamp(
  graph: Graph,
  prog: Sequence,
  tile: number,
  syncType?: SyncType,
  debugContext?: DebugContextLike,
): Tensor;
/** The same, with an internal sync. */
export function cycleStamp(
  graph: Graph,
  prog: Sequence,
  tile: number,
  debugContext: DebugContextLike,
): Tensor;
export function cycleStamp(graph: Graph, prog: Sequence, tile: number, ...rest: Rest): Tensor {
  const { sync, stamp } = prepare("cycleStamp", graph, prog, tile, rest);
  const [now, step] = stamp();
  prog.add(new Sequence([sync, step]));
  return now;
}
