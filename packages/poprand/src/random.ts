/** Random tensors. Each is laid out like `reference`, whose values are not read. */

import {
  BOOL,
  type DebugContextLike,
  FLOAT,
  type Graph,
  HALF,
  INT,
  PoplarError,
  type Sequence,
  type Tensor,
  type Type,
  UNSIGNED_INT,
} from "@emu/poplar";
import { checkInteger, FLOAT_MAX, integerRange, sameShape, show } from "@emu/poplar/internal";
import { expr, map } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  broadcastShapes,
  checkCall,
  checkElementType,
  checkTensorShape,
  checkTypeAmong,
} from "@emu/poputil/internal";
import {
  BERNOULLI,
  type Distribution,
  DROPOUT,
  LOG_UNIFORM,
  NORMAL,
  TRUNCATED_NORMAL,
  UNIFORM,
  UNIFORM_INTEGER,
} from "./distributions.js";
import { generate, sharesOf } from "./generate.js";
import { representableRange } from "./representable.js";
import { checkSeed, type Seed } from "./stream.js";

const FLOATS = [FLOAT, HALF];
const INTEGERS = [INT, UNSIGNED_INT];

interface Call {
  readonly graph: Graph;
  readonly seed: Seed;
  readonly seedModifier: number;
  readonly reference: Tensor;
  readonly outType: Type;
  readonly prog: Sequence;
  readonly debugContext: DebugContextLike | undefined;
  readonly input?: Tensor;
  /** What the output is laid out like, if not `reference`. */
  readonly layout?: Tensor;
}

function checkNumber(api: string, name: string, value: number, min = -FLOAT_MAX, max = FLOAT_MAX): void {
  if (typeof value !== "number" || !(value >= min && value <= max))
    throw new PoplarError(
      "invalid-argument",
      `${api}: ${name} must be a number from ${min} to ${max}, but is ${show(value)}.`,
    );
}

function draw(
  api: string,
  call: Call,
  distribution: Distribution,
  named: Readonly<Record<string, number>>,
): Tensor {
  const { graph, seed, seedModifier, reference, outType, prog, input, layout = reference } = call;
  checkCall(api, graph, { reference }, prog);
  checkSeed(api, graph, seed, seedModifier);
  const shares = sharesOf(api, graph, reference);
  const debug = new PoplibsOpDebugInfo(graph, call.debugContext, api, {
    seed,
    seedModifier,
    reference,
    outType,
    ...named,
  });
  const parameterType = distribution === UNIFORM_INTEGER ? outType : FLOAT;
  const recipe = { distribution, parameters: Object.values(named), parameterType, seed, seedModifier, input };
  return debug.addOutput(generate(graph, graph.clone(outType, layout, debug), shares, recipe, prog, debug));
}

/** Values spread evenly from `minVal` to `maxVal`, both included: float, half, int or unsigned int. */
export function uniform(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  reference: Tensor,
  outType: Type,
  minVal: number,
  maxVal: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "uniform";
  checkTypeAmong(api, "outType", outType, [...FLOATS, ...INTEGERS]);
  if (outType.isFloatingPoint()) {
    checkNumber(api, "minVal", minVal);
    checkNumber(api, "maxVal", maxVal, minVal);
  } else {
    const [least, most] = integerRange(outType).map(Number);
    checkInteger(`${api}'s maxVal`, maxVal, checkInteger(`${api}'s minVal`, minVal, least, most), most);
  }
  const call = { graph, seed, seedModifier, reference, outType, prog, debugContext };
  return draw(api, call, outType.isFloatingPoint() ? UNIFORM : UNIFORM_INTEGER, { minVal, maxVal });
}

/**
 * Values from `minVal`, at least 1, to `maxVal`, whose logarithms are spread evenly: float, half or int, which
 * rounds down. Every `base` gives the same distribution.
 */
export function logUniform(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  reference: Tensor,
  outType: Type,
  minVal: number,
  maxVal: number,
  prog: Sequence,
  base = Math.E,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "logUniform";
  checkTypeAmong(api, "outType", outType, [...FLOATS, INT]);
  for (const [name, bound] of Object.entries({ minVal, maxVal })) {
    if (outType === INT) checkInteger(`${api}'s ${name}`, bound, 1, Number(integerRange(INT)[1]));
    else checkNumber(api, name, bound, 1);
  }
  if (!Number.isFinite(base) || base <= 0 || base === 1)
    throw new PoplarError(
      "invalid-argument",
      `${api}: base, which comes before the debug context, must be positive and not 1, but is ${show(base)}.`,
    );
  const [least, most] = representableRange(outType, minVal, maxVal);
  if (maxVal <= minVal || most < least)
    throw new PoplarError(
      "invalid-argument",
      `${api}: the range from ${minVal} to ${maxVal} is empty, or too narrow for ${outType}. Widen it.`,
    );
  const call = { graph, seed, seedModifier, reference, outType, prog, debugContext };
  return draw(api, call, LOG_UNIFORM, { minVal: least, maxVal: most });
}

/** Normally distributed floats or halves. */
export function normal(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  reference: Tensor,
  outType: Type,
  mean: number,
  stdDev: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "normal";
  checkTypeAmong(api, "outType", outType, FLOATS);
  checkNumber(api, "mean", mean);
  checkNumber(api, "stdDev", stdDev, 0);
  const call = { graph, seed, seedModifier, reference, outType, prog, debugContext };
  return draw(api, call, NORMAL, { mean, stdDev });
}

/** `normal`, without the values more than `alpha` standard deviations from the mean. */
export function truncatedNormal(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  reference: Tensor,
  outType: Type,
  mean: number,
  stdDev: number,
  alpha: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "truncatedNormal";
  checkTypeAmong(api, "outType", outType, FLOATS);
  checkNumber(api, "mean", mean);
  checkNumber(api, "stdDev", stdDev, 0);
  checkNumber(api, "alpha", alpha, 0);
  const call = { graph, seed, seedModifier, reference, outType, prog, debugContext };
  return draw(api, call, TRUNCATED_NORMAL, { mean, stdDev, alpha });
}

/** 1 with probability `prob`, and otherwise 0: float, half, int, unsigned int or bool. */
export function bernoulli(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  reference: Tensor,
  outType: Type,
  prob: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "bernoulli";
  checkTypeAmong(api, "outType", outType, [...FLOATS, ...INTEGERS, BOOL]);
  checkNumber(api, "prob", prob, 0, 1);
  return draw(api, { graph, seed, seedModifier, reference, outType, prog, debugContext }, BERNOULLI, {
    prob,
  });
}

function checkDropout(
  api: string,
  graph: Graph,
  { input, reference }: Record<"input" | "reference", Tensor>,
  keepProbability: number,
  scale: number,
  prog: Sequence,
): void {
  checkCall(api, graph, { input, reference }, prog);
  checkElementType(api, "input", input, FLOATS);
  checkNumber(api, "keepProbability", keepProbability, 0, 1);
  checkNumber(api, "scale", scale);
}

/** Each element of `input` times `scale` with probability `keepProbability`, and otherwise 0. */
export function dropout(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  input: Tensor,
  reference: Tensor,
  keepProbability: number,
  scale: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor;
/** The same values. Unless `outputClonesRef`, they are laid out like `input`. */
export function dropout(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  input: Tensor,
  reference: Tensor,
  keepProbability: number,
  scale: number,
  outputClonesRef: boolean,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor;
export function dropout(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  input: Tensor,
  reference: Tensor,
  keepProbability: number,
  scale: number,
  ...rest: unknown[]
): Tensor {
  const api = "dropout";
  const outputClonesRef = typeof rest[0] === "boolean" ? rest.shift() : true;
  const [prog, debugContext] = rest as [Sequence, DebugContextLike?];
  checkDropout(api, graph, { input, reference }, keepProbability, scale, prog);
  checkTensorShape(api, "reference", reference, input.shape(), "that of input");
  const call = { graph, seed, seedModifier, reference, outType: input.type, prog, debugContext, input };
  return draw(api, { ...call, layout: outputClonesRef ? reference : input }, DROPOUT, {
    keepProbability,
    scale,
  });
}

/** `dropout` with one trial for each element of `reference`, which broadcasts to `input`: whole rows, say. */
export function shapedDropout(
  graph: Graph,
  seed: Seed,
  seedModifier: number,
  input: Tensor,
  reference: Tensor,
  keepProbability: number,
  scale: number,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "shapedDropout";
  checkDropout(api, graph, { input, reference }, keepProbability, scale, prog);
  checkSeed(api, graph, seed, seedModifier);
  if (!sameShape(broadcastShapes(api, [input.shape(), reference.shape()]), input.shape()))
    throw new PoplarError(
      "shape-mismatch",
      `${api}: reference, ${reference}, must broadcast to the shape of input, ${input}.`,
    );
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, {
    input,
    reference,
    keepProbability,
    scale,
  });
  const keeps = bernoulli(graph, seed, seedModifier, reference, BOOL, keepProbability, prog, debug);
  const { _1, _2, Cast, Mul, Select } = expr;
  const scaled = Cast(Mul(Cast(_1, FLOAT), scale), input.type);
  return debug.addOutput(map(graph, Select(scaled, 0, _2), [input, keeps], prog, debug));
}
