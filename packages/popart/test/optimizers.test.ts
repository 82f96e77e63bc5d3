import { seededRandom } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { Adam, Adaptive, Builder, ClipNormSettings, ConstSGD, PyWeightsIO, SGD } from "../src/index.js";
import { floats, numbers, tensor } from "./run-op.js";
import { random, trainer } from "./train.js";

const IDS = ["a", "b"];
const SIZE = 5;

/** A model whose gradients are its inputs. */
function linear(type = "float32", size = SIZE, start = (i) => random(i, [size], type)) {
  const builder = new Builder();
  const terms = IDS.map((id, i) =>
    builder.aiOnnx.mul([
      builder.addInitializedInputTensor(start(i), id),
      builder.addInputTensor(type, [size], `d${id}`),
    ]),
  );
  const loss = builder.aiOnnx.reducesum([builder.aiOnnx.add(terms)]);
  return { fnModel: builder.getModelProto(), loss };
}

const norm = (values) => Math.hypot(...values);

/** Each takes a weight, its clipped gradient, its state and its values, and returns the new weight. */
const ORACLES = {
  SGD(w, g, state, { learningRate, weightDecay, momentum, dampening, nesterov }) {
    const s = g.map((each, i) => each + weightDecay * w[i]);
    state.v = s.map((each, i) => momentum * (state.v?.[i] ?? 0) + (1 - dampening) * each);
    return w.map((each, i) => each - learningRate * (nesterov ? s[i] + momentum * state.v[i] : state.v[i]));
  },
  Adam(
    w,
    g,
    state,
    { learningRate, weightDecay, beta1, beta2, eps, maxWeightNorm },
    { mode, weightDecayMode },
  ) {
    state.t = (state.t ?? 0) + 1;
    state.m = g.map((each, i) => beta1 * (state.m?.[i] ?? 0) + (1 - beta1) * each);
    const old = (i) => beta2 * (state.v?.[i] ?? 0);
    state.v = g.map((each, i) =>
      mode === "AdaMax" ? Math.max(old(i), Math.abs(each)) : old(i) + (1 - beta2) * each ** 2,
    );
    const bias = (beta) => (mode.endsWith("NoBias") ? 1 : 1 - beta ** state.t);
    const u = w.map((each, i) => {
      const spread = mode === "AdaMax" ? state.v[i] : Math.sqrt(state.v[i] / bias(beta2));
      return (
        state.m[i] / bias(beta1) / (spread + eps) + (weightDecayMode === "Decay" ? weightDecay * each : 0)
      );
    });
    const trust =
      mode.startsWith("Lamb") && maxWeightNorm > 0 ? Math.min(norm(w), maxWeightNorm) / norm(u) : 1;
    return w.map((each, i) => each - learningRate * trust * u[i]);
  },
  Adaptive(
    w,
    g,
    state,
    { learningRate, weightDecay, alpha, momentum, eps },
    { mode, weightDecayMode, rmspropTFVariant },
  ) {
    return w.map((each, i) => {
      state[i] ??= { v1: 0, v2: 0, v3: 0 };
      const [own, s] = [state[i], g[i]];
      own.v1 = mode === "AdaGrad" ? own.v1 + s * s : alpha * own.v1 + (1 - alpha) * s * s;
      if (mode === "CenteredRMSProp") own.v2 = alpha * own.v2 + (1 - alpha) * s;
      const power = mode === "CenteredRMSProp" ? own.v1 - own.v2 ** 2 : own.v1;
      let u = s / (rmspropTFVariant ? Math.sqrt(power + eps) : Math.sqrt(power) + eps);
      if (mode === "AdaDelta") {
        u = (s * Math.sqrt(own.v2 + eps)) / Math.sqrt(own.v1 + eps);
        own.v2 = alpha * own.v2 + (1 - alpha) * u * u;
      }
      own.v3 = momentum * own.v3 + (rmspropTFVariant ? learningRate : 1) * u;
      const decay = weightDecayMode === "Decay" ? learningRate * weightDecay * each : 0;
      return each - (rmspropTFVariant ? 1 : learningRate) * own.v3 - decay;
    });
  },
};

const CLASSES = { SGD, Adam, Adaptive };
const DECAY_MODES = ["Decay", "L2Regularization"];

/** The values and the options of one optimiser. */
const DRAWS = {
  SGD(pick, accumulatorAndMomentum) {
    const nesterov = pick(0, 1);
    const dampening = nesterov ? 0 : pick(0, 0.3);
    return [
      { momentum: pick(0, 0.5, 0.9), dampening, velocityScaling: pick(1, 8), nesterov },
      { accumulatorAndMomentum },
    ];
  },
  Adam: (pick, mode) => [
    {
      beta1: pick(0, 0.8, 0.9),
      beta2: pick(0.9, 0.999),
      eps: pick(1e-6, 0.1),
      maxWeightNorm: pick(0, 0.5, 10),
    },
    { mode, weightDecayMode: pick(...DECAY_MODES), scaledOptimizerState: pick(false, true) },
  ],
  Adaptive: (pick, mode) => [
    { alpha: pick(0.5, 0.9), momentum: pick(0, 0.7), eps: pick(1e-6, 0.1) },
    {
      mode,
      weightDecayMode: pick(...DECAY_MODES),
      rmspropTFVariant: mode.endsWith("RMSProp") && pick(false, true),
    },
  ],
};

const MODES = [
  ...["Combined", "Separate"].map((mode) => ["SGD", mode]),
  ...["Adam", "AdamNoBias", "AdaMax", "Lamb", "LambNoBias"].map((mode) => ["Adam", mode]),
  ...["RMSProp", "CenteredRMSProp", "AdaGrad", "AdaDelta"].map((mode) => ["Adaptive", mode]),
];

test.each(MODES)("%s %s follows its formula, with any values, clipping and accumulation", (kind, mode) => {
  for (let seed = 0; seed < 10; seed++) {
    const next = seededRandom(1000 * mode.length + seed);
    const pick = (...choices) => choices[Math.floor(next() * choices.length)];
    const [drawn, options] = DRAWS[kind](pick, mode);
    const values = { ...drawn, learningRate: 0.05, weightDecay: pick(0, 0.2), lossScaling: pick(1, 64) };
    const ofB = pick({}, { learningRate: 0.2, weightDecay: 0.1 });
    const group = pick(undefined, ["a"], IDS);
    const clipNormSettings = group
      ? [group === IDS ? ClipNormSettings.clipAllWeights(1) : ClipNormSettings.clipWeights(group, 1)]
      : [];
    const isConst = Object.fromEntries(
      Object.keys(values).map((key) => [key, key !== "learningRate" && pick(false, true)]),
    );
    const optimizerOf = () => {
      const written = Object.entries(values).map(([key, value]) => [
        key === "lossScaling" || key === "nesterov" ? key : `default${key[0].toUpperCase()}${key.slice(1)}`,
        [value, isConst[key]],
      ]);
      const optimizer = new CLASSES[kind](Object.fromEntries(written), { ...options, clipNormSettings });
      if (ofB.learningRate) optimizer.insertSpecific("b", ofB);
      return optimizer;
    };
    const [factor, reduction, strategy] = [pick(1, 3), pick("Sum", "Mean"), pick("Post", "Running")];
    using session = trainer({
      ...linear(),
      optimizer: optimizerOf(),
      userOptions: {
        enableGradientAccumulation: true,
        accumulationFactor: factor,
        accumulationAndReplicationReductionType: reduction,
        meanAccumulationAndReplicationReductionStrategy: strategy,
      },
    });
    let weights = IDS.map((id) => numbers(session.readWeights()[id]));
    const [states, own] = [[{}, {}], () => [values, { ...values, ...ofB }]];
    for (let step = 0; step < 4; step++) {
      if (step === 2) {
        values.learningRate = 0.02;
        if (!isConst.lossScaling && !options.scaledOptimizerState) values.lossScaling = 4;
        session.updateOptimizerFromHost(optimizerOf());
      }
      const fed = IDS.map((_, i) => random(10 * step + i + 2, factor > 1 ? [factor, SIZE] : [SIZE]));
      session.run({ da: fed[0], db: fed[1] });
      const gradients = weights.map((w, i) =>
        w.map((each, at) => {
          const total = numbers(fed[i]).reduce((sum, g, j) => (j % SIZE === at ? sum + g : sum), 0);
          const term = options.weightDecayMode === "L2Regularization" ? own()[i].weightDecay * each : 0;
          return total / (reduction === "Mean" ? factor : 1) + term;
        }),
      );
      const joint = norm(gradients.filter((_, i) => group?.includes(IDS[i])).flat());
      weights = weights.map((w, i) => {
        const scale = group?.includes(IDS[i]) ? 1 / Math.max(1, joint) : 1;
        return ORACLES[kind](
          w,
          gradients[i].map((g) => g * scale),
          states[i],
          own()[i],
          options,
        );
      });
    }
    const got = IDS.flatMap((id) => numbers(session.readWeights()[id]));
    const errors = weights.flat().map((want, i) => Math.abs(got[i] - want));
    expect(
      Math.max(...errors),
      JSON.stringify({ values, options, ofB, group, factor, reduction }),
    ).toBeLessThan(2e-6);
  }
});

test("a new momentum acts at once if the velocity is Separate, and a step late if it is Combined", () => {
  const feeds = { da: floats([1], [1]), db: floats([1], [0]) };
  const after = (accumulatorAndMomentum) => {
    const sgd = (defaultMomentum) =>
      new SGD({ defaultLearningRate: 1, defaultMomentum }, { accumulatorAndMomentum });
    using session = trainer({ ...linear("float32", 1, () => floats([1], [0])), optimizer: sgd(0.5) });
    session.run(feeds);
    session.updateOptimizerFromHost(sgd(0.25));
    session.run(feeds);
    return session.readWeights().a.data[0];
  };
  expect([after("Separate"), after("Combined")]).toEqual([-2.25, -2.5]);
});

describe("weights of float16", () => {
  const size = 2048;
  const ones = () => tensor("float16", [size], new Array(size).fill(1));

  test("lose a small update, unless it is rounded stochastically", () => {
    const meanAfter = (enableStochasticRounding) => {
      using session = trainer({
        ...linear("float16", size, ones),
        optimizer: new ConstSGD(2 ** -14),
        userOptions: { enableStochasticRounding },
      });
      for (let step = 0; step < 16; step++) session.run({ da: ones(), db: ones() });
      return numbers(session.readWeights().a).reduce((a, b) => a + b) / size;
    };
    expect(meanAfter(false)).toBe(1);
    expect((1 - meanAfter(true)) * 2 ** 10).toBeCloseTo(1, 1);
  });

  test("keep a gradient that underflows, with loss scaling", () => {
    const builder = new Builder();
    const w = builder.addInitializedInputTensor(tensor("float16", [1], [0]), "w");
    const tiny = builder.aiOnnx.constant([], { value: tensor("float16", [1], [2 ** -14]) });
    const loss = builder.aiOnnx.mul([builder.aiOnnx.mul([w, tiny]), tiny]);
    const after = (lossScaling) => {
      using session = trainer({
        fnModel: builder.getModelProto(),
        loss,
        optimizer: new ConstSGD(2 ** 20, 0, lossScaling),
      });
      session.run();
      return numbers(session.readWeights().w);
    };
    expect([after(1), after(2 ** 14)]).toEqual([[0], [-(2 ** -8)]]);
  });

  test.each([
    [new Adam(), "Accl2___a", "float32"],
    [new Adam({}, { accl2Type: "FLOAT16" }), "Accl2___a", "float16"],
    [new SGD({ defaultMomentum: 0.5 }), "Accl___a", "float16"],
    [
      new SGD({ defaultMomentum: 0.5 }, { accl1Type: "FLOAT", accumulatorAndMomentum: "Separate" }),
      "Accl1___a",
      "float32",
    ],
  ])("have state of PopART's type %#", (optimizer, id, type) => {
    using session = trainer({ ...linear("float16"), optimizer });
    session.run({ da: random(1, [SIZE], "float16"), db: random(2, [SIZE], "float16") });
    const io = new PyWeightsIO({ [id]: tensor(type, [SIZE], new Array(SIZE).fill(0)) });
    session.readWeights(io);
    expect(numbers(io.weights[id])).not.toContain(0);
  });
});

test.each([
  [() => new SGD({ defaultLearningrate: 0.1 }), /no option "defaultLearningrate".*defaultLearningRate/],
  [() => new SGD({ learningRate: 0.1 }), /no option "learningRate"/],
  [() => new SGD({ defaultBeta1: 0.1 }), /no option "defaultBeta1"/],
  [() => new SGD({ defaultMomentum: -1 }), /"defaultMomentum" must be a number that is at least 0/],
  [() => new SGD({ defaultLearningRate: Number.NaN }), /"defaultLearningRate" must be/],
  [() => new SGD({ defaultLearningRate: [0.1] }), /\[value, isConst\]/],
  [() => new SGD({ defaultVelocityScaling: 0 }), /above 0/],
  [() => new SGD({ nesterov: true, defaultDampening: 0.1 }), /takes no dampening/],
  [() => new ConstSGD(0), /const learning rate of 0/],
  [() => new Adam({ defaultBeta1: 1 }), /below 1/],
  [() => new Adam({}, { mode: "AdamW" }), /"mode" must be/],
  [() => new Adam().insertSpecific("w", { defaultEps: 1 }), /no option "defaultEps"/],
  [() => new Adaptive({}, { mode: "AdaGrad", rmspropTFVariant: true }), /is for RMSProp/],
  [
    () =>
      new SGD(
        {},
        { clipNormSettings: [ClipNormSettings.clipAllWeights(1), ClipNormSettings.clipWeights(["a"], 1)] },
      ),
    /only entry/,
  ],
  [
    () => new SGD({}, { clipNormSettings: [1, 2].map((max) => ClipNormSettings.clipWeights(["a"], max)) }),
    /"a" is in two/,
  ],
])("bad values are refused %#", (make, message) => {
  expect(make).toThrow(
    expect.objectContaining({ code: "invalid-option", message: expect.stringMatching(message) }),
  );
});

test.each([
  [new Adam(), /it is Adam, not SGD/],
  [
    new SGD({ defaultLearningRate: [0.1, true], defaultMomentum: [0.9, true] }),
    /defaultLearningRate is const/,
  ],
  [
    new SGD({ defaultLearningRate: 0.1, defaultMomentum: [0.8, true] }),
    /defaultMomentum is 0.8, not the fixed 0.9/,
  ],
  [
    new SGD(
      { defaultLearningRate: 0.1, defaultMomentum: [0.9, true] },
      { clipNormSettings: [ClipNormSettings.clipAllWeights(1)] },
    ),
    /clipNormSettings differs/,
  ],
])("an optimiser that needs another program is refused %#", (optimizer, message) => {
  using session = trainer({
    ...linear(),
    optimizer: new SGD({ defaultLearningRate: 0.1, defaultMomentum: [0.9, true] }),
  });
  expect(() => session.updateOptimizerFromHost(optimizer)).toThrow(
    expect.objectContaining({ code: "incompatible-optimizer", message: expect.stringMatching(message) }),
  );
});
