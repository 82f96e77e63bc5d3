import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expandSeries, Target } from "@emu/poplar";
import { addInPlace } from "@emu/popops";
import { thrownBy } from "@emu/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { AnchorReturnType, Builder, DataFlow, Opx, registerOpx } from "../src/index.js";
import { readModel } from "../src/onnx/read.js";
import { floats, open, subgraph, tensor } from "./run-op.js";
import { blocksOf, expectSameBothWays, isPipelined } from "./staged-model.js";
import { bitsOfAll, network, random, trainer } from "./train.js";

const TILES = 4;
const targetOf = (ipus, tilesPerIPU = TILES) => Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU });

/** A layer for each `[ipu, mark]`, either of which may be missing. The loss is with the last. */
function layers(places, { batch = 4, width = 8, tied = false, after = (_, x, __) => x } = {}) {
  const builder = new Builder();
  const { aiOnnx } = builder;
  const within = (method, index, body) => (index === undefined ? body() : builder[method](index, body));
  let x = builder.addInputTensor("FLOAT", [batch, width], "x");
  for (const [i, [ipu, mark]] of places.entries()) {
    const weights = random(i, [width, width], "float32", width ** -0.5);
    const w = tied && i > 0 ? "w0" : builder.addInitializedInputTensor(weights, `w${i}`);
    const layer = () => {
      x = after(builder, aiOnnx.tanh([aiOnnx.matmul([x, w], {}, `product${i}`)], {}, `tanh${i}`), i);
      if (i === places.length - 1) x = aiOnnx.reducemean([x], { keepdims: 0 }, "loss");
    };
    within("virtualGraph", ipu, () => within("pipelineStage", mark, layer));
  }
  builder.addOutputTensor(x);
  return {
    builder,
    fnModel: builder.getModelProto(),
    loss: x,
    feeds: (...lead) => ({ x: random(9, [...lead, batch, width]) }),
  };
}

const THREE = [[0], [1], [2]];

function training({ fnModel, loss }, depth, userOptions = {}, options = {}) {
  const accumulation = { enableGradientAccumulation: true, accumulationFactor: depth };
  return trainer({
    fnModel,
    loss,
    target: targetOf(3),
    userOptions: { enablePipelining: true, ...accumulation, ...userOptions },
    ...options,
  });
}

function profileOf(model, depth, userOptions = {}) {
  using session = training(model, depth, userOptions);
  session.run(model.feeds(depth));
  return session.getProfile();
}

/** How many entries each ring has, by the tensor's node. */
function ringsOf({ variables }) {
  const names = variables.flatMap(({ name }) => /^(\w+)\b.*\/stash\/\d+$/.exec(name)?.[1] ?? []);
  return Object.fromEntries(names.map((name) => [name, names.filter((each) => each === name).length]));
}

const dropout = (builder, x) => builder.aiOnnx.dropout([x], {}, "dropout")[0];

describe("pipelineStage", () => {
  test("marks a scope or one operator, in a model that keeps the marks", () => {
    const builder = new Builder();
    const neg = () => builder.aiOnnx.neg(["x"]);
    builder.addInputTensor("FLOAT", [1], "x");
    const ids = [
      ...builder.pipelineStage(1, () => [neg(), builder.pipelineStage(2, neg), neg()]),
      neg(),
      neg(),
    ];
    builder.pipelineStage(ids[3], 0);
    const bytes = new Builder(builder.getModelProto()).getModelProto();
    expect(readModel(bytes).graph.nodes.map(({ stageMark }) => stageMark)).toEqual([1, 2, 1, 0, undefined]);
    expect(Buffer.from(bytes).includes("__pipeline_stage")).toBe(true);
  });

  test("refuses what is no stage, or no operator's", () => {
    const builder = new Builder();
    const x = builder.addInputTensor("FLOAT", [1]);
    expect(thrownBy(() => builder.pipelineStage(-1, () => {})).code).toBe("invalid-argument");
    expect(thrownBy(() => builder.pipelineStage(x, 0)).code).toBe("unknown-tensor");
  });
});

describe("a pipeline's program", () => {
  test("runs each stage once for each micro-batch, on the tiles of its IPU alone", () => {
    const options = {
      accumulationAndReplicationReductionType: "Mean",
      meanAccumulationAndReplicationReductionStrategy: "Running",
      enableStochasticRounding: true,
    };
    const profile = profileOf(
      layers(
        [
          [1, 0],
          [2, 5],
          [0, 7],
        ],
        { after: dropout },
      ),
      6,
      options,
    );
    const phasesUnder = ({ phases, children }) => [
      ...phases.map((id) => profile.phases[id]),
      ...children.flatMap((id) => phasesUnder(profile.steps[id])),
    ];
    const stages = blocksOf(profile).filter(({ values }) => "pipelineStage" in values);
    expect(stages.map(({ values, runs }) => [values.pipelineStage, values.ipu, runs])).toEqual(
      [1, 2, 0, 2, 1].map((ipu, stage) => [stage, ipu, 6]),
    );
    for (const stage of stages) {
      const phases = phasesUnder(stage);
      expect(phases.filter(({ kind }) => kind === "link" || kind === "host")).toEqual([]);
      const busy = phases.flatMap(({ cyclesByTile = [] }) =>
        [...expandSeries(cyclesByTile, 3 * TILES)].flatMap((cycles, tile) =>
          cycles > 0 ? Math.floor(tile / TILES) : [],
        ),
      );
      expect([...new Set(busy)]).toEqual([stage.values.ipu]);
    }
  });

  test("overlaps its stages, and is no larger for being deeper", () => {
    const model = layers(THREE, { batch: 32, width: 32 });
    const [shallow, deep] = [5, 24].map((depth) => profileOf(model, depth));
    expect([deep.steps.length, deep.memory.byTile]).toEqual([shallow.steps.length, shallow.memory.byTile]);
    expect(deep.cycles.total).toBeLessThan(
      0.6 * profileOf(model, 24, { enablePipelining: false }).cycles.total,
    );
  });

  test("keeps what stage s makes in rings of 2(L − s) + 1 entries", () => {
    // The output of the first layer waits on two IPUs.
    expect(ringsOf(profileOf(layers(THREE), 5))).toEqual({ x: 5, tanh0: 5 + 3, tanh1: 3 });
  });

  test('keeps only the stages\' inputs and the seed with autoRecomputation "Pipeline"', () => {
    const rings = ringsOf(profileOf(layers(THREE, { after: dropout }), 5, { autoRecomputation: "Pipeline" }));
    // The seed also waits for the forward pass of stage 2.
    expect(rings).toEqual({ x: 5, dropout: 3, RandomSeed___: 5 + 3 + 2 });
  });
});

describe("a pipeline gives what its stages do in turn for", () => {
  const inferring = (builder, dataFlow, feeds) =>
    expectSameBothWays(
      (enablePipelining, onWarning) =>
        open(builder, { target: targetOf(3), dataFlow, userOptions: { enablePipelining }, onWarning }),
      (session) => [0, 1].map(() => bitsOfAll(session.run(feeds))),
    );
  const learning = (model, anchors, userOptions = {}) =>
    expectSameBothWays(
      (enablePipelining, onWarning) =>
        training(
          model,
          5,
          { enablePipelining, ...userOptions },
          { dataFlow: new DataFlow(2, anchors), onWarning },
        ),
      (session) => [session.run(model.feeds(2, 5)), session.readWeights()].map(bitsOfAll),
    );
  const KINDS = ["ALL", "FINAL", "SUM"].map((kind) => new AnchorReturnType(kind));

  test.each([...KINDS, new AnchorReturnType("EVERYN", 2)])(
    "anchors of the kind $kind, on feeds and weights too",
    (kind) => {
      const after = (builder, x, i) => {
        if (i !== 1) return x;
        const ids = ["scale", "shift", "mean", "variance"].map((id) =>
          builder.addInitializedInputTensor(floats([8]), id),
        );
        return builder.aiOnnx.batchnormalization([x, ...ids], { numOutputs: 3, training_mode: 1 })[0];
      };
      const model = layers([[], [], []], { after });
      const anchors = ["x", "w2", "mean", "tanh0:0", "product1:0"];
      inferring(model.builder, new DataFlow(4, anchors, kind), model.feeds(4));
      learning(
        model,
        Object.fromEntries([...anchors, "Gradient___w1", "Gradient___tanh0:0"].map((id) => [id, kind])),
      );
    },
  );

  test("a feed that only leaves again, one that nothing reads, and one of no elements", () => {
    const { builder, feeds } = layers(THREE);
    for (const [id, length] of [
      ["passed", 2],
      ["unread", 2],
      ["empty", 0],
    ])
      builder.addInputTensor("FLOAT", [length], id);
    for (const id of ["passed", builder.aiOnnx.neg(["empty"])]) builder.addOutputTensor(id);
    inferring(builder, new DataFlow(3), {
      ...feeds(3),
      passed: floats([3, 2]),
      unread: floats([3, 2]),
      empty: floats([3, 0]),
    });
  });

  test("a constant, and a quantised weight, that several IPUs read", () => {
    const after = ({ aiOnnx }, x) => aiOnnx.matmul([x, "wide:0"]);
    const quantised = (builder, x, i) => {
      if (i > 0) return after(builder, x);
      const narrow = tensor("int8", [64, 64], random(3, [64, 64], "float32", 100).data.map(Math.round));
      const inputs = [narrow, floats([], [0.01])].map((each) => builder.addInitializedInputTensor(each));
      builder.aiOnnx.dequantizelinear(inputs, {}, "wide");
      return after(builder, x);
    };
    const { builder, feeds } = layers(
      [
        [0, 0],
        [1, 1],
        [0, 2],
      ],
      { width: 64, tied: true, after: quantised },
    );
    inferring(builder, new DataFlow(3), feeds(3));
  });

  test("a recomputed product with a constant that nodes compute", () => {
    const after = ({ aiOnnx }, x) =>
      aiOnnx.matmul([x, aiOnnx.softmax([aiOnnx.constant([], { value: random(5, [8, 8]) })])]);
    learning(layers(THREE, { after }), [], { autoRecomputation: "Pipeline" });
  });

  test("a draw that only the next stage of the same IPU reads", () => {
    const builder = new Builder();
    const { aiOnnx } = builder;
    const x = builder.addInputTensor("FLOAT", [4], "x");
    const ids = [aiOnnx.neg([x]), aiOnnx.randomuniformlike([x], { seed: 1 })];
    ids.push(aiOnnx.add([...ids]));
    builder.addOutputTensor(ids[2]);
    for (const [stage, id] of ids.entries()) {
      builder.virtualGraph(id, Math.min(stage, 1));
      builder.pipelineStage(id, stage);
    }
    inferring(builder, new DataFlow(3), { x: floats([3, 4]) });
  });

  const replicated = { enableReplicatedGraphs: true, replicatedGraphCount: 2 };

  test("replicas, with dropout and with collectives in the stages", () => {
    const after = (builder, x) => builder.aiGraphcore.replicatedallreduce([dropout(builder, x)]);
    const model = layers(THREE, { after });
    const options = (onWarning) => ({ target: targetOf(6), onWarning });
    expectSameBothWays(
      (enablePipelining, onWarning) =>
        training(model, 5, { ...replicated, enablePipelining }, options(onWarning)),
      (session) =>
        [session.run(model.feeds(5, 2)), session.run(model.feeds(5, 2)), session.readWeights()].map(
          bitsOfAll,
        ),
    );
    expectSameBothWays(
      (enablePipelining, onWarning) =>
        open(model.builder, {
          ...options(onWarning),
          dataFlow: new DataFlow(4),
          userOptions: { ...replicated, enablePipelining },
        }),
      (session) => bitsOfAll(session.run(model.feeds(4, 2))),
    );
  });

  test("a user's operator that returns its own state", () => {
    const TOTAL = { domain: "test", type: "RunningTotal", version: 1 };
    registerOpx(
      TOTAL,
      class extends Opx {
        grow(prog) {
          const total = this.graph().clone(this.getInTensor(0));
          this.graph().setInitialValue(total, new Float32Array(total.numElements()));
          addInPlace(this.graph(), total, this.getInTensor(0), prog);
          this.setOutTensor(0, total);
        }
      },
    );
    const after = (builder, x, i) => (i > 0 ? x : builder.aiOnnx.mul([x, builder.customOp(TOTAL, ["x"])[0]]));
    learning(layers(THREE, { after }), []);

    const builder = new Builder();
    const y = builder.aiOnnx.neg(builder.customOp(TOTAL, [builder.addInputTensor("FLOAT", [], "x")]));
    builder.addOutputTensor(y);
    using session = open(builder, { dataFlow: new DataFlow(3) });
    expect([...session.run({ x: floats([3], [1, 2, 3]) })[y].data]).toEqual([-1, -3, -6]);
  });

  test("a loop that draws from the tiles' generators", () => {
    const after = (builder, x) => {
      const { aiOnnx } = builder;
      const body = subgraph(builder, 3, (inner, [, go, sum]) => [
        go,
        inner.aiOnnx.add([sum, inner.aiOnnx.randomuniformlike([sum])]),
      ]);
      const [turns, start] = [tensor("int64", [], [2]), floats([4, 8])].map((value) =>
        aiOnnx.constant([], { value }),
      );
      return aiOnnx.mul([x, aiOnnx.loop([turns, "", start], { body })[0]]);
    };
    const model = layers(THREE, { after });
    inferring(model.builder, new DataFlow(3), model.feeds(3));
    learning(model, []);
  });
});

test("replicas that round stochastically keep equal weights, which follow from the seed", () => {
  const model = network({ layers: 3, width: 8, type: "float16" });
  const learn = (check) => {
    const userOptions = {
      enableReplicatedGraphs: true,
      replicatedGraphCount: 2,
      enableStochasticRounding: true,
    };
    const options = {
      target: targetOf(4),
      dataFlow: new DataFlow(1, { w0: "FINAL", w2: "FINAL" }),
      engineOptions: { check },
    };
    using session = training(model, 3, userOptions, options);
    const results = session.run({ x: random(1, [3, 2, 2, 8], "float16") });
    expect(isPipelined(session)).toBe(true);
    return [results.w0, results.w2].map(({ data }) => [data.slice(0, 64), data.slice(64)]);
  };
  const weights = learn(true);
  for (const [first, second] of weights) expect(second).toEqual(first);
  expect(learn(false)).toEqual(weights);
});

describe("a model runs unpipelined, with one warning,", () => {
  const sharedNorm = (builder, x, i) => {
    const ids = ["scale", "shift", "mean", "variance"];
    if (i === 0) for (const id of ids) builder.addInitializedInputTensor(floats([8]), id);
    return i === 1
      ? x
      : builder.aiOnnx.batchnormalization([x, ...ids], { numOutputs: 3, training_mode: 1 })[0];
  };
  const BACK = [
    [0, 0],
    [1, 1],
    [0, 2],
  ];

  test.each([
    ["on one IPU", /has one IPU/, { places: [[], []], target: targetOf(1) }],
    ["with no virtual graphs", /no virtual graphs/, { userOptions: { virtualGraphMode: "Off" } }],
    [
      "with one virtual graph",
      /all the operators are on one IPU/,
      {
        places: [
          [1, 0],
          [1, 1],
        ],
      },
    ],
    ["that is too shallow", /5 stages, but accumulationFactor is 4\. Raise that to at least 5/, { depth: 4 }],
    ["that does not accumulate", /without gradient accumulation/, { depth: 1 }],
    ["with some marks missing", /MatMul "product1" has none/, { places: [[0, 0], [1]] }],
    [
      "with a stage on two IPUs",
      /stage 3 has .* on IPU 0 and .* on IPU 1/,
      {
        places: [
          [0, 3],
          [1, 3],
        ],
      },
    ],
    ["with a weight on two IPUs", /weight "w0" is used on IPUs 0 and 1/, { tied: true }],
    [
      "whose marks go back",
      /in stage 0 reads "tanh0:0", which stage 1 makes/,
      {
        places: [
          [0, 1],
          [1, 0],
        ],
      },
    ],
    ["whose virtual graphs go back", /number them with pipelineStage/, { places: [[0], [1], [0]] }],
    [
      "whose stages share statistics",
      /changes "mean", which stages 0 and 2/,
      { places: BACK, after: sharedNorm },
    ],
    ["whose rings do not fit", /does not fit.*autoRecomputation/, { batch: 2048, target: targetOf(3, 1) }],
  ])("%s", (_, message, { places = THREE, depth = 5, target = targetOf(3), userOptions, ...shape }) => {
    const model = layers(places, shape);
    const warnings = [];
    const [plain, refused] = [false, true].map((enablePipelining) => {
      using session = training(
        model,
        depth,
        { ...userOptions, enablePipelining },
        { target, onWarning: (text) => warnings.push(text) },
      );
      for (let step = 0; step < 2; step++) session.run(depth > 1 ? model.feeds(depth) : model.feeds());
      expect(isPipelined(session)).toBe(false);
      return bitsOfAll(session.readWeights());
    });
    expect(refused).toEqual(plain);
    expect(warnings).toEqual([expect.stringMatching(message)]);
  });

  test("for too few batches of inference", () => {
    const [{ builder, feeds }, warnings] = [layers(THREE), []];
    using session = open(builder, {
      target: targetOf(3),
      userOptions: { enablePipelining: true },
      onWarning: (text) => warnings.push(text),
    });
    session.run(feeds());
    expect(warnings).toEqual([
      expect.stringMatching(/runs unpipelined.*3 stages, but the DataFlow's batchesPerStep is 1/),
    ]);
  });
});

test("a model that fits neither way gets only the error", () => {
  const warnings = [];
  const options = { target: targetOf(3, 1), onWarning: (text) => warnings.push(text) };
  using session = training(layers(THREE, { batch: 20000 }), 5, {}, options);
  expect([thrownBy(() => session.prepareDevice()).code, warnings]).toEqual(["out-of-memory", []]);
});

test("the cache tells a pipeline from a plain step, and repeats a warning", () => {
  const cachePath = mkdtempSync(join(tmpdir(), "emu-pipelining-"));
  onTestFinished(() => rmSync(cachePath, { recursive: true }));
  const model = layers(THREE);
  const run = ([enablePipelining, depth]) => {
    const warnings = [];
    using session = training(
      model,
      depth,
      { enablePipelining, enableEngineCaching: true, cachePath },
      { onWarning: (text) => warnings.push(text) },
    );
    session.run(model.feeds(depth));
    return { how: [isPipelined(session), warnings.length], weights: session.readWeights() };
  };
  const ways = [
    [false, 5],
    [true, 5],
    [true, 2],
  ];
  const first = ways.map(run);
  expect(first.map(({ how }) => how)).toEqual([
    [false, 0],
    [true, 0],
    [false, 1],
  ]);
  expect(readdirSync(cachePath)).toHaveLength(3);
  expect(ways.map(run)).toEqual(first);
});
