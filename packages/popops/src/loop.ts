import {
  Copy,
  type DebugContextLike,
  Execute,
  type Graph,
  INT,
  PoplarError,
  Program,
  Repeat,
  RepeatWhileTrue,
  Sequence,
  Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { ceilDiv, checkInstance, checkInteger, option, parseOptions, show } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkOneElement,
  checkTensors,
  checkWritable,
} from "@emu/poputil/internal";
import { applyInto } from "./elementwise/apply.js";
import { mapInPlace } from "./elementwise/map.js";
import { Placement } from "./elementwise/placement.js";
import { convertedValue } from "./expr/build.js";
import { _1, _2, Add, Cast, Const, type Expr, NotEqual } from "./expr/index.js";

const MAX_COUNTER = 2 ** 32 - 1;

/** Makes the program of one pass, given the counter: one unsigned int, of shape [1]. */
export type CountedLoopBody = (counter: Tensor) => Program;

/** Options of `countedLoop`. */
export interface CountedLoopOptions {
  /** Refuses a loop of no passes, as PopLibs does. */
  readonly poplibsRules?: boolean | string;
}

/** A program that runs `body` with its counter at 0, 1, … `count` − 1. */
export function countedLoop(
  graph: Graph,
  count: number,
  body: CountedLoopBody,
  debugContext?: DebugContextLike,
  options?: CountedLoopOptions,
): Sequence;
/** The same, from `begin`, in steps of `step`, while the counter is below `end`. */
export function countedLoop(
  graph: Graph,
  begin: number,
  end: number,
  step: number,
  body: CountedLoopBody,
  debugContext?: DebugContextLike,
  options?: CountedLoopOptions,
): Sequence;
export function countedLoop(graph: Graph, ...rest: unknown[]): Sequence {
  const api = "countedLoop";
  checkTensors(api, graph, {});
  const given = typeof rest[1] === "number" ? rest : [0, rest[0], 1, ...rest.slice(1)];
  const { poplibsRules } = parseOptions(api, given[5], { poplibsRules: option.flag(false) });
  const begin = checkInteger(`${api}'s begin`, given[0], 0, MAX_COUNTER);
  const end = checkInteger(`${api}'s end`, given[1], poplibsRules ? begin + 1 : begin, MAX_COUNTER);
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

/** An int, or the bits of an unsigned one. */
function checkWord(what: string, value: unknown): number {
  return checkInteger(what, value, -(2 ** 31), MAX_COUNTER);
}

/** Checks a loop's limit and, if the caller gives one, its counter. */
function checkCounter(api: string, graph: Graph, count: Tensor | undefined, countLimit: Tensor): void {
  checkTensors(api, graph, { countLimit });
  checkElementType(api, "countLimit", countLimit, [INT, UNSIGNED_INT]);
  checkOneElement(api, "countLimit", countLimit);
  if (!count) return;
  checkTensors(api, graph, { count });
  checkElementType(api, "count", count, [countLimit.elementType()]);
  checkOneElement(api, "count", count);
  checkWritable(api, "count", count);
}

/** Adds `countStep` to `count`, on `tile`. Returns an unsigned scalar: 1 if `count` then differs from `countLimit`, or else 0. */
export function addForLoopCounterVertex(
  graph: Graph,
  count: Tensor,
  countLimit: Tensor,
  countStep: number,
  tile: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "addForLoopCounterVertex";
  checkCall(api, graph, { count }, prog);
  checkCounter(api, graph, count, countLimit);
  const step = convertedValue(api, checkWord(`${api}'s countStep`, countStep), count.elementType());
  checkInteger(`${api}'s tile`, tile, 0, graph.getTarget().getNumTiles() - 1, "invalid-tile");
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { count, countLimit, countStep, tile });
  const compute = (name: string, e: Expr, inputs: readonly Tensor[], out: Tensor): void => {
    const computeSet = graph.addComputeSet(debug.child(name));
    const placement = new Placement(api, graph, computeSet, tile);
    applyInto({ api, graph, prog: placement, args: {}, debugContext: debug }, e, inputs, out);
    prog.add(new Execute(computeSet, debug));
  };
  const [counter, limit] = [count.reshape([]), countLimit.reshape([])];
  const predicate = graph.addVariable(UNSIGNED_INT, [], debug.child("predicate"));
  graph.setTileMapping(predicate, tile);
  compute("step", Add(_1, Const(step)), [counter], counter);
  compute("compare", Cast(NotEqual(_1, _2), UNSIGNED_INT), [counter, limit], predicate);
  return debug.addOutput(predicate);
}

/**
 * C's `for (count = initialCount; count != countLimit; count += countStep) body`. The two tensors are each one int,
 * or one unsigned int. The limit is read before every pass, and the loop ends only if `count` meets it exactly.
 */
export function countedForLoop(
  graph: Graph,
  count: Tensor,
  initialCount: number,
  countLimit: Tensor,
  countStep: number,
  body: Program,
  debugContext?: DebugContextLike,
): Sequence;
/** The same, with a counter of its own. */
export function countedForLoop(
  graph: Graph,
  initialCount: number,
  countLimit: Tensor,
  countStep: number,
  body: Program,
  debugContext?: DebugContextLike,
): Sequence;
export function countedForLoop(graph: Graph, ...rest: unknown[]): Sequence {
  const api = "countedForLoop";
  const given = rest[0] instanceof Tensor ? (rest.shift() as Tensor) : undefined;
  const [initialCount, countLimit, countStep, body, debugContext] = rest as [
    number,
    Tensor,
    number,
    Program,
    DebugContextLike?,
  ];
  checkCounter(api, graph, given, countLimit);
  checkWord(`${api}'s initialCount`, initialCount);
  checkWord(`${api}'s countStep`, countStep);
  checkInstance(`${api}'s body`, body, Program);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, {
    count: given,
    initialCount,
    countLimit,
    countStep,
  });

  const type = countLimit.elementType();
  const count = given ?? graph.addVariable(type, [], debug.child("counter"));
  // The condition steps before it compares, so the counter starts one step early.
  const early = Number(convertedValue(api, initialCount - countStep, type));
  const first = graph.addConstant(type, count.shape(), early, debug.child("begin"));
  for (const t of given ? [first] : [first, count]) graph.setTileMapping(t, 0);
  const condition = new Sequence();
  const goesOn = addForLoopCounterVertex(graph, count, countLimit, countStep, 0, condition, debug);
  return new Sequence([new Copy(first, count, debug), new RepeatWhileTrue(condition, goesOn, body, debug)]);
}
