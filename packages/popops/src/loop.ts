import {
  Copy,
  type DebugContextLike,
  type Graph,
  PoplarError,
  Program,
  Repeat,
  Sequence,
  type Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { ceilDiv, checkInstance, checkInteger, show } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkTensors } from "@emu/poputil/internal";
import { mapInPlace } from "./elementwise/map.js";
import { _1, Add, Const } from "./expr/index.js";

const MAX_COUNTER = 2 ** 32 - 1;

/** Makes the program of one pass, given the counter: one unsigned int, of shape [1]. */
export type CountedLoopBody = (counter: Tensor) => Program;

/** A program that runs `body` with its counter at 0, 1, … `count` − 1. */
export function countedLoop(
  graph: Graph,
  count: number,
  body: CountedLoopBody,
  debugContext?: DebugContextLike,
): Sequence;
/** The same, from `begin`, in steps of `step`, while the counter is below `end`. */
export function countedLoop(
  graph: Graph,
  begin: number,
  end: number,
  step: number,
  body: CountedLoopBody,
  debugContext?: DebugContextLike,
): Sequence;
export function countedLoop(graph: Graph, ...rest: unknown[]): Sequence {
  const api = "countedLoop";
  checkTensors(api, graph, {});
  const given = typeof rest[1] === "number" ? rest : [0, rest[0], 1, ...rest.slice(1)];
  const begin = checkInteger(`${api}'s begin`, given[0], 0, MAX_COUNTER);
  const end = checkInteger(`${api}'s end`, given[1], begin, MAX_COUNTER);
  const step = checkInteger(`${api}'s step`, given[2], 1, MAX_COUNTER);
  const [body, debugContext] = given.slice(3) as [CountedLoopBody, DebugContextLike?];
  if (typeof body !== "function")
    throw new PoplarError(
      "invalid-argument",
      `${api}: body must be a function of the counter, but is ${show(body)}.`,
    );
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { begin, end, step });

  const counter = graph.addVariable(UNSIGNED_INT, [1], debug.child("counter"));
  const first = graph.addConstant(UNSIGNED_INT, [1], begin, debug.child("begin"));
  for (const t of [counter, first]) graph.setTileMapping(t, 0);
  const pass = new Sequence([checkInstance(`What ${api}'s body returns`, body(counter), Program)]);
  mapInPlace(graph, Add(_1, Const(step, UNSIGNED_INT)), [counter], pass, debug);
  return new Sequence([new Copy(first, counter, debug), new Repeat(ceilDiv(end - begin, step), pass, debug)]);
}
