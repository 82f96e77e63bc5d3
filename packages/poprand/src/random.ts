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
import { checkInteger, integerRange, sameShape, show } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkElementType } from "@emu/poputil/internal";
import {
  BERNOULLI,
  type Distribution,
  DROPOUT,
  NORMAL,
  TRUNCATED_NORMAL,
  UNIFORM,
  UNIFORM_INTEGER,
} from "./distributions.js";
import { generate, sharesOf } from "./generate.js";
import { checkSeed, type Seed } from "./stream.js";

const FLOATS = [FLOAT, HALF];
const INTEGERS = [INT, UNSIGNED_INT];
const FLOAT_MAX = 3.4028234663852886e38;

interface Call {
  readonly graph: Graph;
  readonly seed: Seed;
  readonly seedModifier: number;
  readonly reference: Tensor;
  readonly outType: Type;
  readonly prog: Sequence;
  readonly debugContext: DebugContextLike | undefined;
  readonly input?: Tensor;
}

function checkNumber(api: string, name: string, value: number, min = -FLOAT_MAX, max = FLOAT_MAX): void {
  if (typeof value !== "number" || !(value >= min && value <= max))
    throw new PoplarError(
      "invalid-argument",
      `${api}: ${name} must be a number from ${min} to ${max}, but is ${show(value)}.`,
    );
}

function checkOutType(api: string, outType: Type, allowed: readonly Type[]): void {
  if (!allowed.includes(outType))
    throw new PoplarError(
      "unsupported-type",
      `${api}: outType must be ${allowed.join(" or ")}, but is ${outType}.`,
    );
}

function draw(
  api: string,
  call: Call,
  distribution: Distribution,
  named: Readonly<Record<string, number>>,
): Tensor {
  const { graph, seed, seedModifier, reference, outType, prog, input } = call;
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
  return debug.addOutput(
    generate(graph, graph.clone(outType, reference, debug), shares, recipe, prog, debug),
  );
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
  checkOutType(api, outType, [...FLOATS, ...INTEGERS]);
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
  checkOutType(api, outType, FLOATS);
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
  checkOutType(api, outType, FLOATS);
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
  checkOutType(api, outType, [...FLOATS, ...INTEGERS, BOOL]);
  checkNumber(api, "prob", prob, 0, 1);
  return draw(api, { graph, seed, seedModifier, reference, outType, prog, debugContext }, BERNOULLI, {
    prob,
  });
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
): Tensor {
  const api = "dropout";
  checkCall(api, graph, { input, reference }, prog);
  checkElementType(api, "input", input, FLOATS);
  if (!sameShape(input.shape(), reference.shape()))
    throw new PoplarError(
      "shape-mismatch",
      `${api}: input, ${input}, and reference, ${reference}, must have one shape.`,
    );
  checkNumber(api, "keepProbability", keepProbability, 0, 1);
  checkNumber(api, "scale", scale);
  const call = { graph, seed, seedModifier, reference, outType: input.type, prog, debugContext, input };
  return draw(api, call, DROPOUT, { keepProbability, scale });
}
