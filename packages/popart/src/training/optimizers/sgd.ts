import { option, parseOptions } from "@emu/poplar/internal";
import type { ClipNormSettings } from "./clip-norm.js";
import {
  type AccumulatorType,
  accumulatorType,
  atLeastZero,
  COMMON_OPTIONS,
  type DefaultValues,
  type Method,
  Optimizer,
  type OptimizerOptions,
  type OptimizerValue,
  positive,
} from "./optimizer.js";
import type { Formula } from "./update.js";

type SGDKey = "learningRate" | "weightDecay" | "momentum" | "dampening" | "velocityScaling" | "nesterov";

/** `SGD`'s hyperparameters, by PopART's keys. */
export type SGDValues = DefaultValues<Exclude<SGDKey, "nesterov">> & {
  readonly nesterov?: OptimizerValue | boolean | readonly [value: boolean, isConst: boolean];
};

/** What `SGD` takes beside its hyperparameters. */
export interface SGDOptions extends OptimizerOptions {
  /** `"Combined"`, the default, keeps the next step's velocity, so a new momentum, dampening or decay acts a step late. */
  readonly accumulatorAndMomentum?: "Combined" | "Separate";
  /** The velocity's type; by default, the weight's. */
  readonly accl1Type?: AccumulatorType;
}

const SCHEMA = {
  ...COMMON_OPTIONS,
  accumulatorAndMomentum: option.oneOf("Combined", "Separate"),
  accl1Type: accumulatorType(null),
};

const gain: Formula<SGDKey> = (value) => (1 - value("dampening")) * value("velocityScaling");
const decayGain: Formula<SGDKey> = (value) => value("weightDecay") && gain(value) * value("weightDecay");

function methodOf(given: unknown): Method<SGDKey> {
  const options = parseOptions("SGD", given, SCHEMA);
  const isCombined = options.accumulatorAndMomentum === "Combined";
  return {
    name: "SGD",
    stateKind: `SGD ${options.accumulatorAndMomentum}`,
    options,
    hyperparameters: {
      learningRate: atLeastZero(0.1),
      weightDecay: atLeastZero(0),
      momentum: atLeastZero(0),
      dampening: atLeastZero(0),
      velocityScaling: positive(1),
      nesterov: [0, "0 or 1", (value) => value === 0 || value === 1],
    },
    fault: (value) =>
      value("nesterov") !== 0 && value("dampening") !== 0 && "Nesterov momentum takes no dampening",
    update({ weight, gradient, coefficient, accumulator, combine }) {
      const momentum = coefficient("momentum", (value) => value("momentum"));
      /** The weight after a step of plain descent at `rate`, as terms. */
      const descended = (rate: Formula<SGDKey>): Parameters<typeof combine> => [
        [1, weight.get],
        [
          coefficient("decayRate", (value) => value("weightDecay") && -rate(value) * value("weightDecay")),
          weight.get,
        ],
        [coefficient("rate", (value) => 0 - rate(value)), gradient],
      ];
      if (momentum === 0) {
        weight.set(combine(...descended((value) => value("learningRate") * (1 - value("dampening")))));
        return;
      }
      const velocity = isCombined
        ? accumulator("Accl___", options.accl1Type, decayGain)
        : accumulator("Accl1___", options.accl1Type);
      const carried = (): Parameters<typeof combine> => [
        [momentum, velocity.get],
        [coefficient("decayGain", decayGain), weight.get],
      ];
      const before: Parameters<typeof combine> = isCombined ? [[1, velocity.get]] : carried();
      velocity.set(combine(...before, [coefficient("gain", gain), gradient]));
      const velocityRate: Formula<SGDKey> = (value) =>
        (-value("learningRate") / value("velocityScaling")) * (value("nesterov") ? value("momentum") : 1);
      weight.set(
        combine(...descended((value) => value("nesterov") && value("learningRate")), [
          coefficient("velocityRate", velocityRate),
          velocity.get,
        ]),
      );
      if (isCombined) velocity.set(combine(...carried()));
    },
  };
}

/** Stochastic gradient descent, with momentum if that is not a const 0. */
export class SGD extends Optimizer<SGDKey> {
  constructor(values?: SGDValues, options?: SGDOptions) {
    super(methodOf(options), values);
  }
}

/** `SGD` without momentum, whose values are all const. */
export class ConstSGD extends SGD {
  constructor(
    learningRate: number,
    weightDecay = 0,
    lossScaling = 1,
    clipNormSettings: readonly ClipNormSettings[] = [],
  ) {
    super(
      {
        defaultLearningRate: [learningRate, true],
        defaultWeightDecay: [weightDecay, true],
        lossScaling: [lossScaling, true],
      },
      { clipNormSettings },
    );
  }
}
