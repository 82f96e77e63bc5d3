import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { CommGroup } from "@emu/gcl";
import { Target } from "@emu/poplar";
import { joinJob, range, sum } from "@emu/poplar/internal";
import { expectClose, thrownBy } from "@emu/testing";
import { afterEach, describe, expect, onTestFinished, test } from "vitest";
import {
  Adam,
  Adaptive,
  AnchorReturnType,
  Builder,
  ClipNormSettings,
  ConstSGD,
  DataFlow,
  InferenceSession,
  SGD,
} from "../src/index.js";
import { floats, numbers, open } from "./run-op.js";
import { bitsOfAll, network, random, trainer } from "./train.js";

const ipus = (count) => Target.createIPUTarget(count, "ipu2", { tilesPerIPU: 4 });
const replicas = (count, more = {}, each = 1) => ({
  target: ipus(count * each),
  userOptions: { enableReplicatedGraphs: true, replicatedGraphCount: count, ...more },
});
const accumulating = (accumulationFactor) => ({ enableGradientAccumulation: true, accumulationFactor });
const inDims = (t, ...dims) => ({ ...t, dims });
const rowsOf = (t, count) => {
  const all = numbers(t);
  return range(count).map((i) => all.slice((i * all.length) / count, ((i + 1) * all.length) / count));
};

/** A model of one input, "x". */
function modelOf(dims, make) {
  const builder = new Builder();
  const y = make(builder, builder.addInputTensor("FLOAT", dims, "x"));
  builder.addOutputTensor(y);
  return { builder, y };
}

afterEach(() => joinJob(undefined));

test("a feed of the wrong dims is told what the first ones count", () => {
  using session = trainer({ ...network(), ...replicas(2, accumulating(3)) });
  expect(thrownBy(() => session.run({ x: random(0, [2, 4]) })).message).toMatch(
    /first two dimensions count the micro-batches of a step, and the replicas/,
  );
});

describe("inference", () => {
  test.each([
    ["ALL", 1, [4, 3, 2], range(24)],
    ["EVERYN", 2, [2, 3, 2], [6, 7, 8, 9, 10, 11, 18, 19, 20, 21, 22, 23]],
    ["FINAL", 1, [3, 2], [18, 19, 20, 21, 22, 23]],
    ["SUM", 1, [3, 2], [36, 40, 44, 48, 52, 56]],
  ])("%s anchors have a dimension for the replicas", (kind, period, dims, values) => {
    const { builder, y } = modelOf([2], (b, x) => b.aiOnnx.abs([x]));
    using session = open(builder, {
      ...replicas(3),
      dataFlow: new DataFlow(4, { [y]: new AnchorReturnType(kind, period) }),
    });
    expect(session.initAnchorArrays()[y].dims).toEqual(dims);
    expect(session.run({ x: floats([4, 3, 2]) })[y]).toEqual(floats(dims, values));
    expect(thrownBy(() => session.run({ x: floats([4, 2]) })).message).toMatch(/of a step, and the replicas/);
  });

  test("the default target has an IPU for each replica", () => {
    const { builder, y } = modelOf([], (b, x) => b.aiOnnx.neg([x]));
    using session = new InferenceSession({
      fnModel: builder.getModelProto(),
      userOptions: replicas(2).userOptions,
    });
    expect(session.run({ x: floats([2], [1, 2]) })[y]).toEqual(floats([2], [-1, -2]));
    expect(session.getProfile().target).toMatchObject({ numIPUs: 1, replicas: 2 });
  });

  test.each([{}, { seed: 3 }])("replicas draw apart, and the first as if alone: %o", (attributes) => {
    const { builder, y } = modelOf([8], (b, x) => b.aiOnnx.randomuniformlike([x], attributes));
    const rows = rowsOf(open(builder, replicas(3)).run({ x: floats([3, 8]) })[y], 3);
    expect(new Set(rows.flat()).size).toBe(24);
    expect(rows[0]).toEqual(numbers(open(builder).run({ x: floats([8]) })[y]));
  });

  test("the cache tells replications apart", () => {
    const cachePath = mkdtempSync(join(tmpdir(), "emu-"));
    onTestFinished(() => rmSync(cachePath, { recursive: true }));
    const { builder, y } = modelOf([], (b, x) => b.aiGraphcore.replicatedallreduce([x]));
    const totals = [2, 3, 2].map((count) => {
      using session = open(builder, replicas(count, { enableEngineCaching: true, cachePath }));
      return numbers(session.run({ x: floats([count]) })[y]);
    });
    expect(totals).toEqual([
      [1, 1],
      [3, 3, 3],
      [1, 1],
    ]);
    expect(readdirSync(cachePath)).toHaveLength(2);
  });

  test.each([
    ["invalid-option", /enableReplicatedGraphs is off/, { userOptions: { replicatedGraphCount: 2 } }],
    ["invalid-target", /multiple of 2/, { ...replicas(2), target: ipus(3) }],
    [
      "invalid-option",
      /enableDistributedReplicatedGraphs is off/,
      replicas(2, { globalReplicationFactor: 4 }),
    ],
    [
      "invalid-option",
      /in no job/,
      replicas(2, { enableDistributedReplicatedGraphs: true, globalReplicationFactor: 4 }),
    ],
  ])("%s: %s", (code, text, options) =>
    expect(thrownBy(() => open(network().builder, options))).toMatchObject({
      code,
      message: expect.stringMatching(text),
    }),
  );
});

describe("the replicated operators", () => {
  const run = (make, options = replicas(4)) => {
    const { builder, y } = modelOf([3], (b, x) => make(b.aiGraphcore, x, b));
    using session = open(builder, options);
    return rowsOf(session.run({ x: floats([4, 3]) })[y], 4).map(String);
  };

  test("take operators and groups in each spelling", () => {
    expect(run((ops, x) => ops.replicatedallreduce([x]))).toEqual(range(4).map(() => "18,22,26"));
    const strided = ["6,7,8", "9,10,11", "6,7,8", "9,10,11"];
    for (const rest of [
      ["Max", { type: "Orthogonal", replicaGroupSize: 2 }, "name"],
      [{ collectiveOperator: "MAX", commGroup: new CommGroup("ORTHOGONAL", 2) }, "name"],
      [{ __collectiveOperator: 4, __collectiveCommGroup: [2, 2] }],
      [{ collectiveOperator: "Max", __collectiveReplicaGrouping: [4, 2, 2] }],
    ])
      expect(run((ops, x) => ops.replicatedallreduce([x], ...rest))).toEqual(strided);
    expect(run((ops, x) => ops.replicatedallreduce([x], undefined, { type: "None" }))[1]).toBe("3,4,5");
    const pairs = new CommGroup("CONSECUTIVE", 2);
    expect(run((ops, x) => ops.replicatedreducescatter([x], "Add", pairs))).toEqual([
      "3,5",
      "7,0",
      "15,17",
      "19,0",
    ]);
    expect(run((ops, x) => ops.replicatedallgather([x], { commGroup: pairs }))[2]).toBe("6,7,8,9,10,11");
  });

  test("a reduce-scatter's result does not depend on the IPUs of its input", () => {
    const { builder, y } = modelOf([601], (b, x) => b.aiGraphcore.replicatedreducescatter([x], "Max"));
    const options = replicas(2, { virtualGraphMode: "Off" }, 2);
    expect(numbers(open(builder, options).run({ x: floats([2, 601]) })[y])).toEqual([
      ...range(601).map((i) => 601 + i),
      0,
    ]);
  });

  test("a collective of constants is not folded", () => {
    const three = (b) => b.addInitializedInputTensor(floats([3]));
    expect(run((ops, x, b) => b.aiOnnx.add([x, ops.replicatedallreduce([three(b)])]))[0]).toBe("0,5,10");
  });

  test("the Builder knows the shapes that do not depend on the session", () => {
    const { builder, y } = modelOf([5], (b, x) => b.aiGraphcore.replicatedreducescatter([x]));
    const part = builder.aiGraphcore.replicatedreducescatter(
      ["x"],
      "Add",
      new CommGroup("CONSECUTIVE", 2, 1),
    );
    expect(builder.getTensorShape(part)).toEqual([3]);
    expect(thrownBy(() => builder.getTensorShape(y)).message).toMatch(/number of replicas/);
    expect(open(builder).outputs).toEqual([{ name: y, type: "float32", dims: undefined }]);
  });

  test.each([
    [/"Mean"/, { collectiveOperator: "Means" }],
    [/__collectiveOperator/, { __collectiveOperator: 9 }],
    [/__collectiveCommGroup/, { __collectiveCommGroup: [4, 2] }],
    [/multiple of 3/, { commGroup: new CommGroup("CONSECUTIVE", 3) }],
    [/bool/, { collectiveOperator: "LogicalOr" }],
  ])("refuse %s", (text, attributes) =>
    expect(thrownBy(() => run((ops, x) => ops.replicatedallreduce([x], attributes))).message).toMatch(text),
  );

  /** Each replica's gradient by x of Σ c·f(x), and the central differences of the sum of all their losses. */
  function gradients(make, x) {
    const { builder, y: loss } = modelOf([3], (b, input) => {
      const y = make(b.aiGraphcore, input);
      const weights = b.aiOnnx.reducesum([b.addInputTensor("FLOAT", [1], "c")]);
      return b.aiOnnx.reducesum([b.aiOnnx.mul([b.aiOnnx.sin([y]), weights])], { keepdims: 0 });
    });
    const c = floats([4, 1], [1, -2, 0.5, 3]);
    using session = trainer({
      ...replicas(4),
      fnModel: builder.getModelProto(),
      loss,
      dataFlow: new DataFlow(1, ["Gradient___x"]),
    });
    const total = (at, step) =>
      sum(numbers(session.run({ x: floats([4, 3], x.with(at, x[at] + step)), c })[loss]));
    const got = numbers(session.run({ x: floats([4, 3], x), c }).Gradient___x);
    return { got, want: x.map((_, at) => (total(at, 2 ** -7) - total(at, -(2 ** -7))) * 2 ** 6) };
  }
  const X = [0.3, -0.8, 0, 0.9, 0, 0.6, -0.5, 0.45, 0.2, 0.7, 0.15, -0.4];

  test.each(
    ["replicatedallreduce", "replicatedreducescatter"].flatMap((method) =>
      ["Add", "Mean", "Mul", "Min", "Max", "SquareAdd"].map((operator) => [method, operator]),
    ),
  )("%s by %s has the gradient of all the replicas' losses", (method, operator) => {
    const { got, want } = gradients(
      (ops, x) => ops[method]([x], operator, new CommGroup("ORTHOGONAL", 2)),
      X,
    );
    for (const [i, value] of want.entries()) expect(got[i]).toBeCloseTo(value, 2);
  });

  test("an all-gather's gradient is the member's own part", () => {
    const { got } = gradients((ops, x) => ops.replicatedallgather([x]), X);
    for (const [i, x] of X.entries())
      expect(got[i]).toBeCloseTo([1, -2, 0.5, 3][Math.floor(i / 3)] * Math.cos(x), 5);
  });
});

describe("training", () => {
  /** The weights after three steps of eight micro-batches. */
  function train(options, lead, model = network()) {
    using session = trainer({ ...model, ...options });
    for (const step of range(3)) session.run({ x: inDims(random(step, [8, 2, 4]), ...lead, 2, 4) });
    return session.readWeights();
  }
  const expectAlike = (got, want) => {
    for (const id of Object.keys(want)) expectClose(numbers(got[id]), numbers(want[id]), 0, 2e-6);
  };
  const clipNormSettings = [ClipNormSettings.clipAllWeights(0.1)];

  test.each([
    ["SGD", "Sum", "Post", new ConstSGD(0.1)],
    ["SGD", "Mean", "Post", new SGD({ defaultMomentum: 0.9, lossScaling: 8, defaultWeightDecay: 0.1 })],
    ["SGD", "Mean", "Running", new SGD({ defaultMomentum: 0.5 })],
    [
      "clipped Adam",
      "Sum",
      "Post",
      new Adam({ defaultLearningRate: 0.01, defaultEps: 0.01 }, { clipNormSettings }),
    ],
    ["Lamb", "Mean", "Running", new Adam({ defaultLearningRate: 0.01, defaultEps: 0.01 }, { mode: "Lamb" })],
    ["RMSProp", "Mean", "Post", new Adaptive({ defaultEps: 0.01 })],
  ])("replicas update as accumulating does: %s, %s, %s", (_, type, strategy, optimizer) => {
    const mean = {
      accumulationAndReplicationReductionType: type,
      meanAccumulationAndReplicationReductionStrategy: strategy,
    };
    const want = train({ optimizer, userOptions: { ...mean, ...accumulating(8) } }, [8]);
    expectAlike(train({ optimizer, ...replicas(8, mean) }, [8]), want);
    expectAlike(train({ optimizer, ...replicas(2, { ...mean, ...accumulating(4) }) }, [4, 2]), want);
  });

  test("a sharded model is replicated, with one all-reduce for each IPU", () => {
    const model = network({ layers: 4 });
    const want = train({ userOptions: accumulating(8) }, [8], model);
    expectAlike(train(replicas(2, accumulating(4), 2), [4, 2], model), want);
    using session = trainer({ ...model, ...replicas(2, {}, 2) });
    expect(session.getProfile().steps.filter(({ label }) => label === "allReduce")).toHaveLength(2 * 2);
  });

  test("gradients that are shared, broadcast or anchored stay each replica's own", () => {
    const { builder, y: loss } = modelOf([3], (b, x) => {
      const [u, v, w] = ["u", "v", "w"].map((id) => b.addInitializedInputTensor(floats([3], [0, 0, 0]), id));
      return b.aiOnnx.reducesum([b.aiOnnx.add([b.aiOnnx.mul([b.aiOnnx.add([u, v]), x]), w])], {
        keepdims: 0,
      });
    });
    const dataFlow = new DataFlow(1, { Gradient___u: "FINAL" });
    using session = trainer({
      ...replicas(2),
      fnModel: builder.getModelProto(),
      loss,
      dataFlow,
      optimizer: new ConstSGD(1),
    });
    expect(session.run({ x: floats([2, 3]) }).Gradient___u).toEqual(floats([2, 3]));
    expect(Object.values(session.readWeights()).map(numbers)).toEqual([
      [-3, -5, -7],
      [-3, -5, -7],
      [-2, -2, -2],
    ]);
  });

  test("replicas drop out apart, and a checkpoint resumes them", () => {
    let mask = "";
    const between = (b, x) => {
      const outputs = b.aiOnnx.dropout([x], { numOutputs: 2 });
      mask = outputs[1];
      return outputs[0];
    };
    const model = network({ layers: 1, width: 16, between });
    const options = { ...model, ...replicas(3), dataFlow: new DataFlow(1, [mask]) };
    const x = random(0, [3, 2, 16]);
    using session = trainer(options);
    const masks = range(2).flatMap(() => rowsOf(session.run({ x })[mask], 3).map(String));
    expect(new Set(masks).size).toBe(6);
    using resumed = trainer({ ...options, fnModel: session.getModelProto() });
    expect(bitsOfAll(resumed.run({ x }))).toEqual(bitsOfAll(session.run({ x })));
  });

  test.each([
    [1, 1, false],
    [2, 2, false],
    [3, 2, true],
  ])(
    "stochastic rounding keeps the replicas' weights equal: %i micro-batches, %i IPUs",
    (factor, each, enablePipelining) => {
      const model = network({ type: "float16", width: 16 });
      const more = { enableStochasticRounding: true, enablePipelining, ...accumulating(factor) };
      using session = trainer({
        ...model,
        ...replicas(3, more, each),
        onWarning: expect.fail,
        dataFlow: new DataFlow(1, { w0: "FINAL" }),
      });
      const x = random(0, [...(factor > 1 ? [factor] : []), 3, 2, 16], "float16");
      const seen = range(4).map(() => new Set(rowsOf(session.run({ x }).w0, 3).map(String)));
      expect(seen.map(({ size }) => size)).toEqual([1, 1, 1, 1]);
      expect(seen[3]).not.toEqual(seen[0]);
    },
  );

  test("each replica keeps its own statistics, through a new program too", () => {
    let running = "";
    const { builder, y: loss } = modelOf(["n", 1], (b, x) => {
      const parameters = ["scale", "bias", "mean", "var"].map((id) =>
        b.addInitializedInputTensor(floats([1], [0]), id),
      );
      const outputs = b.aiOnnx.batchnormalization([x, ...parameters], {
        training_mode: 1,
        momentum: 0.5,
        numOutputs: 3,
      });
      running = outputs[1];
      return b.aiOnnx.reducesum([outputs[0]], { keepdims: 0 });
    });
    using session = trainer({
      ...replicas(2),
      fnModel: builder.getModelProto(),
      loss,
      dataFlow: new DataFlow(1, [running]),
    });
    const step = (n) =>
      numbers(
        session.run({
          x: floats(
            [2, n, 1],
            range(2 * n).map((i) => (i < n ? 8 : 16)),
          ),
        })[running],
      );
    expect([step(2), step(2), step(3)]).toEqual([
      [4, 8],
      [6, 12],
      [7, 14],
    ]);
    expect(numbers(session.readWeights().mean)).toEqual([7]);
    session.writeWeights({ mean: floats([1], [2]) });
    expect(step(2)).toEqual([5, 9]);
  });
});

describe("in a job", () => {
  /** Instance 1 sends, and then instance 0 hears what was sent. */
  function inTurn(first, second) {
    const sent = [];
    const exchanges = [
      ({ key }, messages) => [messages[0], sent.shift()(key)],
      (place, messages) => {
        sent.push((key) => (key === place.key ? messages[0] : expect.fail(key)));
        return [new Uint8Array(), messages[1]];
      },
    ];
    joinJob({ instance: 1, numInstances: 2, exchange: exchanges[1] });
    first();
    joinJob({ instance: 0, numInstances: 2, exchange: exchanges[0] });
    second();
    expect(sent).toEqual([]);
  }

  test("broadcastWeights copies the root's weights and state", () => {
    const [root, other] = range(2).map(() => trainer({ ...network(), optimizer: new Adam() }));
    const x = random(0, [2, 4]);
    root.run({ x });
    inTurn(
      () => root.broadcastWeights(1),
      () => other.broadcastWeights(1),
    );
    for (const session of [root, other]) session.run({ x });
    expect(other.getModelProto()).toEqual(root.getModelProto());
    expect(thrownBy(() => other.broadcastWeights(2)).code).toBe("invalid-argument");
  });

  test("an inference session compiles again for the root's weights", () => {
    const [root, other] = [3, 5].map((w) =>
      open(
        modelOf([], (b, x) => b.aiOnnx.mul([x, b.addInitializedInputTensor(floats([], [w]), "w")], {}, "y"))
          .builder,
      ),
    );
    const run = () => numbers(other.run({ x: floats([], [2]) })["y:0"]);
    expect(run()).toEqual([10]);
    inTurn(
      () => root.broadcastWeights(1),
      () => other.broadcastWeights(1),
    );
    expect(run()).toEqual([6]);
  });

  test("after broadcastWeights, the root counts its runs as an instance that compiled again does", () => {
    const keys = [];
    joinJob({
      instance: 0,
      numInstances: 2,
      exchange({ key }, messages) {
        if (key.includes(" end ")) keys.push(key);
        return messages;
      },
    });
    const { builder } = modelOf([], (b, x) => b.aiGraphcore.replicatedallreduce([x]));
    using root = open(
      builder,
      replicas(1, { enableDistributedReplicatedGraphs: true, globalReplicationFactor: 2 }),
    );
    root.run({ x: floats([], [2]) });
    root.broadcastWeights();
    root.run({ x: floats([], [2]) });
    expect(keys).toEqual([expect.any(String), keys[0]]);
  });

  test("the options must agree with the job, which other sessions take no part in", () => {
    joinJob({ instance: 1, numInstances: 3, exchange: () => expect.fail("It exchanged") });
    const { builder, y } = modelOf([], (b, x) => b.aiGraphcore.replicatedallreduce([x]));
    const more = { enableDistributedReplicatedGraphs: true, globalReplicationFactor: 6 };
    expect(thrownBy(() => open(builder, replicas(2, more))).message).toMatch(
      /instance 1 of 3.*must be 6 and 2/,
    );
    expect(numbers(open(builder, replicas(2)).run({ x: floats([2], [1, 2]) })[y])).toEqual([3, 3]);
  });
});
