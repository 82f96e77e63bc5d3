import { option, parseOptions } from "@emu/poplar/internal";
import { GRAPHCORE_DOMAIN } from "../../ir/model.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import {
  type AccumulatorType,
  accumulatorType,
  atLeastZero,
  COMMON_OPTIONS,
  type DefaultValues,
  fraction,
  type Method,
  Optimizer,
  type OptimizerOptions,
  type WeightDecayMode,
} from "./optimizer.js";
import type { Formula, Update } from "./update.js";

type AdamKey = "learningRate" | "weightDecay" | "beta1" | "beta2" | "eps" | "maxWeightNorm";

/** `Adam`'s hyperparameters, by PopART's keys. */
export type AdamValues = DefaultValues<AdamKey>;

/** The `NoBias` modes leave the moments' bias uncorrected, and `Lamb` scales each step to its weight's norm. */
export type AdamMode = "Adam" | "AdamNoBias" | "AdaMax" | "Lamb" | "LambNoBias";

/** What `Adam` takes beside its hyperparameters. */
export interface AdamOptions extends OptimizerOptions {
  readonly mode?: AdamMode;
  /** By default `"Decay"`, which makes Adam AdamW. */
  readonly weightDecayMode?: WeightDecayMode;
  /** The types of the two moments; by default, `"FLOAT"`. */
  readonly accl1Type?: AccumulatorType;
  readonly accl2Type?: AccumulatorType;
  /** Keeps the loss scale in the moments, so that moments of halves don't vanish. `lossScaling` then cannot change. */
  readonly scaledOptimizerState?: boolean;
}

const SCHEMA = {
  ...COMMON_OPTIONS,
  mode: option.oneOf("Adam", "AdamNoBias", "AdaMax", "Lamb", "LambNoBias"),
  weightDecayMode: option.oneOf("Decay", "L2Regularization"),
  accl1Type: accumulatorType("float32"),
  accl2Type: accumulatorType("float32"),
  scaledOptimizerState: option.flag(false),
};

/** The logarithm of a beta of 0, as far as float can tell. */
const LEAST_LOGARITHM = -100;

/** 1 − beta^step. Subtracting the power itself would leave few of its digits. */
function biasOf(
  { nodes, coefficient, times, apply }: Update<AdamKey>,
  beta: AdamKey,
  step: ModelTensor,
): ModelTensor {
  const logarithm = coefficient(`log ${beta}`, (value) => Math.max(LEAST_LOGARITHM, Math.log(value(beta))));
  return apply(
    "Neg",
    nodes.add({ domain: GRAPHCORE_DOMAIN, type: "Expm1", opset: 1 }, [times(step, logarithm)]),
  );
}

/** Lamb's factor for a step of `change`. */
function trustOf(
  { nodes, weight, coefficient, apply, over, where }: Update<AdamKey>,
  change: ModelTensor,
): ModelTensor {
  const [weightNorm, changeNorm] = [weight.get(), change].map((t) =>
    nodes.add("ReduceL2", [t], { keepdims: 0 }),
  );
  const limited = apply(
    "Min",
    weightNorm,
    coefficient("maxWeightNorm", (value) => value("maxWeightNorm")),
  );
  const hasZero = apply("Equal", apply("Min", limited, changeNorm), 0);
  return over(where(hasZero, 1, limited), where(hasZero, 1, changeNorm));
}

function methodOf(given: unknown): Method<AdamKey> {
  const options = parseOptions("Adam", given, SCHEMA);
  const { mode, scaledOptimizerState } = options;
  const decays = options.weightDecayMode === "Decay";
  const scale: Formula<AdamKey> = (value) => (scaledOptimizerState ? value("lossScaling") : 1);
  return {
    name: "Adam",
    stateKind: `${mode === "AdaMax" ? mode : "Adam"}${scaledOptimizerState ? " scaled" : ""}`,
    options,
    hyperparameters: {
      learningRate: atLeastZero(0.1),
      weightDecay: atLeastZero(0),
      beta1: fraction(0.9),
      beta2: fraction(0.999),
      eps: atLeastZero(1e-6),
      maxWeightNorm: atLeastZero(10),
    },
    regularisation: decays ? undefined : (value) => value("weightDecay"),
    isStateScaled: scaledOptimizerState,
    update(update) {
      const { weight, coefficient, accumulator, combine, apply, plus, minus, times, over, square } = update;
      const hyper = (key: AdamKey) => coefficient(key, (value) => value(key));
      const rest = (key: AdamKey) => coefficient(`1 - ${key}`, (value) => 1 - value(key));
      const gradient = (): ModelTensor => times(update.gradient(), coefficient("scale", scale));
      const first = accumulator("Accl1___", options.accl1Type);
      const second = accumulator("Accl2___", options.accl2Type);
      first.set(combine([hyper("beta1"), first.get], [rest("beta1"), gradient]));
      second.set(
        mode === "AdaMax"
          ? apply("Max", times(second.get(), hyper("beta2")), apply("Abs", gradient()))
          : combine([hyper("beta2"), second.get], [rest("beta2"), () => square(gradient())]),
      );
      const counter = mode.endsWith("NoBias") ? undefined : update.counter("Step___");
      const step = counter?.set(plus(counter.get(), 1));
      const unbiased = (t: ModelTensor, beta: AdamKey): ModelTensor =>
        step ? over(t, biasOf(update, beta, step)) : t;
      const spread = mode === "AdaMax" ? second.get() : apply("Sqrt", unbiased(second.get(), "beta2"));
      const eps = coefficient("eps", (value) => value("eps") * scale(value));
      const direction = over(unbiased(first.get(), "beta1"), plus(spread, eps));
      const change = combine([1, () => direction], [decays ? hyper("weightDecay") : 0, weight.get]);
      const rate = mode.startsWith("Lamb")
        ? times(trustOf(update, change), hyper("learningRate"))
        : hyper("learningRate");
      weight.set(minus(weight.get(), times(change, rate)));
    },
  };
}

/** Adam, AdamW, AdaMax or Lamb, by `mode`. */
export class Adam extends Optimizer<AdamKey> {
  constructor(values?: AdamValues, options?: AdamOptions) {
    super(methodOf(options), values);
  }
}
