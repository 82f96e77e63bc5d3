import { PoplarError } from "@emu/poplar";
import { option, parseOptions } from "@emu/poplar/internal";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import {
  type AccumulatorType,
  accumulatorType,
  atLeastZero,
  COMMON_OPTIONS,
  type DefaultValues,
  type Method,
  Optimizer,
  type OptimizerOptions,
  type WeightDecayMode,
} from "./optimizer.js";
import type { Slot } from "./update.js";

type AdaptiveKey = "learningRate" | "weightDecay" | "alpha" | "momentum" | "eps";

/** `Adaptive`'s hyperparameters, by PopART's keys. */
export type AdaptiveValues = DefaultValues<AdaptiveKey>;

/** How `Adaptive` finds each element's rate. */
export type AdaptiveMode = "RMSProp" | "CenteredRMSProp" | "AdaGrad" | "AdaDelta";

/** What `Adaptive` takes beside its hyperparameters. */
export interface AdaptiveOptions extends OptimizerOptions {
  readonly mode?: AdaptiveMode;
  readonly weightDecayMode?: WeightDecayMode;
  /** The types of the two averages and of the velocity; by default, `"FLOAT"`. */
  readonly accl1Type?: AccumulatorType;
  readonly accl2Type?: AccumulatorType;
  readonly accl3Type?: AccumulatorType;
  /** RMSProp as TensorFlow has it: `eps` is under the root, and the velocity holds the learning rate. */
  readonly rmspropTFVariant?: boolean;
}

const SCHEMA = {
  ...COMMON_OPTIONS,
  mode: option.oneOf("RMSProp", "CenteredRMSProp", "AdaGrad", "AdaDelta"),
  weightDecayMode: option.oneOf("Decay", "L2Regularization"),
  accl1Type: accumulatorType("float32"),
  accl2Type: accumulatorType("float32"),
  accl3Type: accumulatorType("float32"),
  rmspropTFVariant: option.flag(false),
};

function methodOf(given: unknown): Method<AdaptiveKey> {
  const options = parseOptions("Adaptive", given, SCHEMA);
  const { mode, rmspropTFVariant } = options;
  if (rmspropTFVariant && !mode.endsWith("RMSProp"))
    throw new PoplarError(
      "invalid-option",
      `Adaptive: rmspropTFVariant is for RMSProp, but the mode is ${mode}.`,
    );
  const decays = options.weightDecayMode === "Decay";
  return {
    name: "Adaptive",
    stateKind: `${mode}${rmspropTFVariant ? " TF" : ""}`,
    options,
    hyperparameters: {
      learningRate: atLeastZero(0.01),
      weightDecay: atLeastZero(0),
      alpha: [0.99, "from 0 to 1", (value) => value >= 0 && value <= 1],
      momentum: atLeastZero(0),
      eps: atLeastZero(1e-6),
    },
    regularisation: decays ? undefined : (value) => value("weightDecay"),
    update({ weight, gradient, coefficient, accumulator, combine, apply, plus, minus, times, over, square }) {
      const [rate, alpha, momentum, eps] = (["learningRate", "alpha", "momentum", "eps"] as const).map(
        (key) => coefficient(key, (value) => value(key)),
      );
      const state = (n: 1 | 2 | 3): Slot => accumulator(`Accl${n}___`, options[`accl${n}Type`]);
      const average = (slot: Slot, t: ModelTensor): ModelTensor =>
        slot.set(
          combine([alpha, slot.get], [coefficient("1 - alpha", (value) => 1 - value("alpha")), () => t]),
        );
      const root = (t: ModelTensor): ModelTensor => apply("Sqrt", plus(t, eps));

      const first = state(1);
      let power =
        mode === "AdaGrad"
          ? first.set(plus(first.get(), square(gradient())))
          : average(first, square(gradient()));
      // Rounding can take a variance below 0.
      if (mode === "CenteredRMSProp")
        power = apply("Max", minus(power, square(average(state(2), gradient()))), 0);
      let direction: ModelTensor;
      if (mode === "AdaDelta") {
        const second = state(2);
        direction = over(times(gradient(), root(second.get())), root(power));
        average(second, square(direction));
      } else direction = over(gradient(), rmspropTFVariant ? root(power) : plus(apply("Sqrt", power), eps));

      const carried = (t: ModelTensor): ModelTensor => {
        const velocity = momentum === 0 ? undefined : state(3);
        return velocity?.set(plus(times(velocity.get(), momentum), t)) ?? t;
      };
      const change = rmspropTFVariant ? carried(times(direction, rate)) : times(carried(direction), rate);
      const decay =
        decays &&
        coefficient(
          "decayRate",
          (value) => value("weightDecay") && value("weightDecay") * value("learningRate"),
        );
      weight.set(minus(weight.get(), combine([1, () => change], [decay || 0, weight.get])));
    },
  };
}

/** RMSProp, AdaGrad or AdaDelta, by `mode`. */
export class Adaptive extends Optimizer<AdaptiveKey> {
  constructor(values?: AdaptiveValues, options?: AdaptiveOptions) {
    super(methodOf(options), values);
  }
}
