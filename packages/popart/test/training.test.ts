import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Target } from "@emu/poplar";
import { expr, map } from "@emu/popops";
import { ModelProtoSchema } from "onnx-buf";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  Adam,
  AnchorReturnType,
  Builder,
  ClipNormSettings,
  ConstSGD,
  DataFlow,
  InferenceSession,
  Opx,
  registerGradient,
  registerOpx,
  SGD,
} from "../src/index.js";
import { readModel } from "../src/onnx/read.js";
import { floats, ints, numbers, subgraph, tensor } from "./run-op.js";
import { bitsOfAll, network, random, trainer } from "./train.js";

const fails = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });
const batchAt = (step, dims = [2, 4], type = "float32") => ({ x: random(step + 50, dims, type) });
const dropout = (builder, x) => builder.aiOnnx.dropout([x], { numOutputs: 1 })[0];
const adam = () => new Adam({ defaultLearningRate: 0.01 });

/** The bits of the weights after the steps from `begin` up to `end`. */
function train(session, begin, end, ...shape) {
  for (let step = begin; step < end; step++) session.run(batchAt(step, ...shape));
  return bitsOfAll(session.readWeights());
}

function expectClose(got, want) {
  for (const [id, each] of Object.entries(want))
    expect(numbers(got[id])).toEqual(numbers(each).map((value) => expect.closeTo(value, 5)));
}

function temporaryFolder() {
  const folder = mkdtempSync(join(tmpdir(), "emu-training-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

describe("weights and state survive", () => {
  const model = network({ batch: "n" });
  const straight = () => train(trainer({ ...model, optimizer: adam() }), 0, 4);

  test("programs for other shapes, more of them than a session keeps", () => {
    using session = trainer({ ...model, optimizer: adam() });
    let stepwise = model.fnModel;
    for (const batch of [1, 2, 3, 4, 5, 6, 1]) {
      session.run(batchAt(batch, [batch, 4]));
      using fresh = trainer({ ...model, fnModel: stepwise, optimizer: adam() });
      fresh.run(batchAt(batch, [batch, 4]));
      stepwise = fresh.getModelProto();
    }
    expect(session.getModelProto()).toEqual(stepwise);
  });

  test("a new seed", () => {
    using session = trainer({ ...model, optimizer: adam() });
    train(session, 0, 2);
    session.setRandomSeed(7);
    expect(train(session, 2, 4)).toEqual(straight());
  });

  test("a run that fails after some of its batches have been learnt", () => {
    const options = { dataFlow: new DataFlow(2), userOptions: { enableFloatingPointChecks: true } };
    using session = trainer({ ...model, optimizer: adam(), ...options });
    const pair = (step, second = batchAt(step + 1).x.data) => ({
      x: floats([2, 2, 4], [...batchAt(step).x.data, ...second]),
    });
    session.run(pair(0));
    const before = session.getModelProto();
    expect(() => session.run(pair(2, new Array(8).fill(Infinity)))).toThrow(
      /"MatMul\/convolve".*makes a NaN/,
    );
    expect(session.getModelProto()).toEqual(before);
    session.run(pair(2));
    expect(bitsOfAll(session.readWeights())).toEqual(straight());
  });
});

describe("a checkpoint", () => {
  test.each([
    [
      "momentum and decay",
      {},
      () => ({ optimizer: new SGD({ defaultMomentum: 0.9, defaultWeightDecay: 0.1 }) }),
    ],
    ["dropout", { between: dropout }, () => ({ optimizer: adam() })],
    ["stochastic rounding", { type: "float16" }, () => ({ userOptions: { enableStochasticRounding: true } })],
  ])("resumes with the same bits: %s", (_, shape, options) => {
    const model = network(shape);
    const path = join(temporaryFolder(), "trained.onnx");
    const data = [[2, 4], shape.type];
    using first = trainer({ ...model, ...options() });
    train(first, 0, 2, ...data);
    first.modelToHost(path);
    using second = trainer({ ...model, ...options(), fnModel: path, engineOptions: { check: false } });
    using reset = trainer({ ...model, ...options() });
    train(reset, 7, 8, ...data);
    reset.resetHostWeights(path);
    const straight = train(first, 2, 4, ...data);
    expect(train(second, 2, 4, ...data)).toEqual(straight);
    expect(train(reset, 2, 4, ...data)).toEqual(straight);
  });

  test("is the model, with PopART's names for the state, and runs for inference", () => {
    const model = network({ layers: 1 });
    using session = trainer({ ...model, optimizer: adam() });
    session.run(batchAt(0));
    const fnModel = session.getModelProto();
    const state = ["Accl1___", "Accl2___", "Step___"].flatMap((prefix) => [`${prefix}w0`, `${prefix}b0`]);
    expect([...readModel(fnModel).graph.initializers.keys()].sort()).toEqual([...state, "b0", "w0"].sort());
    using inference = new InferenceSession({
      fnModel,
      target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }),
    });
    expectClose(inference.run(batchAt(1)), session.run(batchAt(1)));
  });

  test("of another optimiser gives its weights, and a warning", () => {
    const model = network();
    using first = trainer({ ...model, optimizer: adam() });
    const weights = train(first, 0, 1);
    const warnings = [];
    const optimizer = new SGD({ defaultMomentum: 0.9 }, { accumulatorAndMomentum: "Separate" });
    using second = trainer({
      ...model,
      fnModel: first.getModelProto(),
      optimizer,
      onWarning: (text) => warnings.push(text),
    });
    using plain = trainer({ ...model, optimizer });
    plain.writeWeights(first.readWeights());
    expect(bitsOfAll(second.readWeights())).toEqual(weights);
    expect(train(second, 1, 3)).toEqual(train(plain, 1, 3));
    expect(warnings).toEqual([expect.stringMatching(/"Adam", so "SGD Separate" starts afresh/)]);
    expect(readModel(second.getModelProto()).graph.initializers.has("Accl2___w0")).toBe(false);
  });

  test("replaces all the state of a session that is reset to it, where a plain model leaves the state", () => {
    const model = network({ layers: 1 });
    using other = trainer({ ...model, optimizer: adam() });
    train(other, 0, 1);
    const afterReset = (fnModel) => {
      using session = trainer(model);
      train(session, 0, 1);
      session.resetHostWeights(fnModel);
      return train(session, 1, 2);
    };
    const fnModel = other.getModelProto();
    expect(afterReset(fnModel)).toEqual(train(trainer({ ...model, fnModel }), 1, 2));
    expect(afterReset(model.fnModel)).not.toEqual(train(trainer(model), 1, 2));
  });

  test("holds no stale velocity from before the momentum was turned off", () => {
    const model = network({ layers: 1 });
    using first = trainer(model);
    train(first, 0, 1);
    using second = trainer({ ...model, fnModel: first.getModelProto(), optimizer: new SGD() });
    train(second, 1, 2);
    expect([...readModel(second.getModelProto()).graph.initializers.keys()]).toEqual(["w0", "b0"]);
  });

  test("that cannot be written leaves nothing behind", () => {
    const folder = temporaryFolder();
    using session = trainer(network());
    mkdirSync(join(folder, "trained.onnx"));
    expect(() => session.modelToHost(join(folder, "trained.onnx"))).toThrow(fails("write-failed", /trained/));
    expect(readdirSync(folder, { recursive: true })).toEqual(["trained.onnx"]);
    expect(() => session.modelToHost(undefined)).toThrow(fails("invalid-argument", /path/));
  });

  test("holds all of an old model whose weights were sparse, or in a file that is gone", () => {
    const folder = temporaryFolder();
    const outside = (offset) => ({
      dataType: 1,
      dims: [1n],
      dataLocation: 1,
      externalData: Object.entries({ location: "weights.bin", offset }).map(([key, value]) => ({
        key,
        value,
      })),
    });
    const sparse = {
      dims: [1n],
      values: { name: "b", dataType: 1, dims: [1n], floatData: [5] },
      indices: { dataType: 7, dims: [1n], int64Data: [0n] },
    };
    const graph = {
      input: [{ name: "a" }],
      output: [{ name: "loss" }],
      initializer: [{ name: "a", ...outside("0") }],
      sparseInitializer: [sparse],
      node: [
        { opType: "Constant", output: ["c"], attribute: [{ name: "value", type: 4, t: outside("4") }] },
        { opType: "Mul", input: ["a", "c"], output: ["product"] },
        { opType: "Add", input: ["product", "b"], output: ["loss"] },
      ],
    };
    const proto = create(ModelProtoSchema, {
      irVersion: 3n,
      opsetImport: [{ version: 8n }],
      docString: "kept",
      graph,
    });
    writeFileSync(join(folder, "model.onnx"), toBinary(ModelProtoSchema, proto));
    writeFileSync(join(folder, "weights.bin"), Float32Array.of(2, 3));
    const optimizer = new SGD({ defaultLearningRate: 1, defaultMomentum: 0.5 });
    using session = trainer({ fnModel: join(folder, "model.onnx"), loss: "loss", optimizer });
    rmSync(join(folder, "weights.bin"));
    expect(numbers(session.run().loss)).toEqual([11]);
    const fnModel = session.getModelProto();
    expect(numbers(trainer({ fnModel, loss: "loss", optimizer }).run().loss)).toEqual([-1 * 3 + 4]);
    const saved = fromBinary(ModelProtoSchema, fnModel);
    const namesOf = (list) => list.map(({ name }) => name).sort();
    expect(namesOf(saved.graph.input)).toEqual(namesOf(saved.graph.initializer));
    expect([saved.docString, saved.graph.sparseInitializer]).toEqual(["kept", []]);
  });

  test("of a later version is refused", () => {
    const model = network();
    const text = Buffer.from(trainer(model).getModelProto()).toString("latin1");
    const fnModel = Buffer.from(
      text.replace('{"version":1,"optimizer"', '{"version":2,"optimizer"'),
      "latin1",
    );
    expect(() => trainer({ ...model, fnModel })).toThrow(fails("unsupported-version", /version 2/));
  });

  test("of version 1 still resumes", () => {
    const fnModel = readFileSync(new URL("fixtures/checkpoint-1.onnx", import.meta.url));
    // The loss is w · x. One step of x = 1 has taken w from 0 to −1, and left a velocity of 1 to decay by a half.
    using session = trainer({
      fnModel,
      loss: "loss:0",
      optimizer: new SGD({ defaultLearningRate: 1, defaultMomentum: 0.5 }),
    });
    session.run({ x: floats([1], [1]) });
    expect(numbers(session.readWeights().w)).toEqual([-2.5]);
  });
});

describe("accumulation", () => {
  const accumulating = { enableGradientAccumulation: true, accumulationFactor: 4 };

  test("of four batches equals one batch of four times the size", () => {
    const userOptions = { ...accumulating, accumulationAndReplicationReductionType: "Mean" };
    using parts = trainer({ ...network(), optimizer: adam(), userOptions });
    using whole = trainer({ ...network({ batch: 8 }), optimizer: adam() });
    train(parts, 0, 3, [4, 2, 4]);
    train(whole, 0, 3, [8, 4]);
    expectClose(parts.readWeights(), whole.readWeights());
  });

  test("returns each kind of anchor by batch and micro-batch", () => {
    const model = network({ layers: 1, width: 1, batch: 1 });
    const x = floats([4, 4, 1, 1]);
    const returned = (...kind) => {
      const dataFlow = new DataFlow(4, { x: new AnchorReturnType(...kind) });
      using session = trainer({ ...model, dataFlow, userOptions: accumulating });
      const { dims, data } = session.run({ x }).x;
      return [dims, ...data];
    };
    expect(returned("ALL")).toEqual([x.dims, ...x.data]);
    expect(returned("EVERYN", 2)).toEqual([[2, 4, 1, 1], 4, 5, 6, 7, 12, 13, 14, 15]);
    expect(returned("FINAL")).toEqual([[1, 1], 15]);
    expect(returned("SUM")).toEqual([[1, 1], 120]);
  });
});

describe("recomputation", () => {
  const deep = (between) => network({ layers: 8, width: 8, batch: 512, between });
  const measured = (model, autoRecomputation) => {
    using session = trainer({ ...model, userOptions: { autoRecomputation } });
    const weights = train(session, 0, 1, [512, 8]);
    return {
      weights,
      fullest: Math.max(...session.getProfile().memory.byTile),
      cycles: session.getCycleCount(),
    };
  };
  const expectSaving = (got, plain) => {
    expect(got.weights).toEqual(plain.weights);
    expect(got.fullest).toBeLessThan(plain.fullest);
    expect(got.cycles).toBeGreaterThan(plain.cycles);
  };

  test.each(["Standard", "RecomputeAll"])(
    "%s lowers the fullest tile, and changes no bit, with dropout too",
    (type) => {
      for (const model of [deep(), deep(dropout)])
        expectSaving(measured(model, type), measured(model, "None"));
    },
  );

  test("keeps the checkpoints that are made by hand", () => {
    const model = deep((builder, x, i) => (i % 3 === 2 ? builder.checkpointOutput([x])[0] : x));
    expectSaving(measured(model, "RecomputeAll"), measured(model, "None"));
  });

  test("repeats the nodes that are marked by hand", () => {
    const squared = (isMarked) => (builder, x) => {
      const square = builder.aiOnnx.mul([x, x]);
      if (isMarked) builder.recomputeOutputInBackwardPass(square);
      expect(builder.getRecomputeOutputInBackwardPass(square)).toBe(isMarked);
      return square;
    };
    const [marked, plain] = [true, false].map((isMarked) => measured(deep(squared(isMarked)), "None"));
    expect(marked.weights).toEqual(plain.weights);
    expect(marked.fullest).toBeLessThan(plain.fullest);
  });

  test("NormOnly repeats the norms, and the activations after them", () => {
    const model = deep((builder, x, i) => {
      const scale = builder.addInitializedInputTensor(random(i, [8]));
      return builder.aiOnnx.relu([builder.aiOnnx.layernormalization([x, scale], { numOutputs: 1 })[0]]);
    });
    expectSaving(measured(model, "NormOnly"), measured(model, "None"));
  });
});

describe("dropout", () => {
  const size = 4096;
  function dropping(drop, opsets = {}) {
    const builder = new Builder({ opsets });
    const x = builder.addInputTensor("FLOAT", [size / 2, 2], "x");
    const y = drop(builder, x);
    const loss = builder.aiOnnx.reducesum([y]);
    const session = trainer({
      fnModel: builder.getModelProto(),
      loss,
      dataFlow: new DataFlow(1, [y, "Gradient___x"]),
    });
    const step = () =>
      Object.values(session.run({ x: floats([size / 2, 2], new Array(size).fill(1)) })).map(numbers);
    return { session, step };
  }
  const constant = (builder, ...value) => builder.aiOnnx.constant([], { value: tensor(...value) });
  const inBranch = (builder, x) =>
    builder.aiOnnx.if(
      [builder.aiOnnx.greater([builder.aiOnnx.reducesum([x]), constant(builder, "float32", [], [0])])],
      {
        then_branch: subgraph(builder, 0, (body) => [
          body.aiOnnx.dropout([x, constant(body, "float32", [], [0.25])], { numOutputs: 1 })[0],
        ]),
        else_branch: subgraph(builder, 0, () => [x]),
      },
    )[0];

  test.each([
    ["an attribute", (b, x) => b.aiOnnx.dropout([x], { ratio: 0.25, numOutputs: 1 })[0], { "ai.onnx": 10 }],
    [
      "an initializer",
      (b, x) => b.aiOnnx.dropout([x, b.addInitializedInputTensor(floats([], [0.25]))], { numOutputs: 1 })[0],
    ],
    ["a branch", inBranch],
    ["a shape", (b, x) => b.aiGraphcore.shapeddropout([x], { shape: [size / 2, 1], ratio: 0.25 })],
  ])("with its ratio in %s has one mask for both passes, and a new one in each step", (_, drop, opsets) => {
    const { session, step } = dropping(drop, opsets);
    session.setRandomSeed(1);
    const [y, gradient] = step();
    expect(gradient).toEqual(y);
    expect(new Set(y)).toEqual(new Set([0, Math.fround(4 / 3)]));
    expect(Math.abs(y.filter((value) => value === 0).length / size - 0.25)).toBeLessThan(0.03);
    expect(step()[0]).not.toEqual(y);
    session.setRandomSeed(1);
    expect(step()[0]).toEqual(y);
    expect(session.readWeights()).toEqual({});
  });

  test("is off where training_mode says so", () => {
    const { step } = dropping(
      (b, x) => b.aiOnnx.dropout([x, "", constant(b, "bool", [], [0])], { numOutputs: 1 })[0],
    );
    expect(new Set(step().flat())).toEqual(new Set([1]));
  });
});

test("Detach and Constant nodes freeze, even against weight decay, and a frozen weight can still be written", () => {
  const builder = new Builder();
  const [a, b] = ["a", "b"].map((id) => builder.addInitializedInputTensor(floats([1, 1], [2]), id));
  const three = builder.aiOnnx.constant([], { value: floats([1], [3]) });
  const frozen = builder.aiOnnx.det([builder.aiGraphcore.detach([b])]);
  const loss = builder.aiOnnx.mul([builder.aiOnnx.mul([a, frozen]), three]);
  using session = trainer({ fnModel: builder.getModelProto(), loss, optimizer: new ConstSGD(1, 0.5) });
  session.run();
  expect(session.readWeights()).toEqual({ a: floats([1, 1], [-5]), b: floats([1, 1], [2]) });
  session.writeWeights({ a: floats([1, 1], [0]), b: floats([1, 1], [1]) });
  session.run();
  expect(session.readWeights()).toEqual({ a: floats([1, 1], [-3]), b: floats([1, 1], [1]) });
});

test.each(["float32", "float16", "bfloat16"])("a mask of %s survives weight decay", (type) => {
  const mask = tensor(type, [4], [0, 0, -Infinity, 0]);
  const between = (builder, x) =>
    builder.aiOnnx.softmax([builder.aiOnnx.add([x, builder.addInitializedInputTensor(mask, "mask")])]);
  const optimizer = new Adam({ defaultWeightDecay: 0.01 });
  using session = trainer({ ...network({ layers: 1, type, between }), optimizer });
  const before = session.readWeights();
  train(session, 0, 2, [2, 4], type);
  const after = session.readWeights();
  expect(after.mask).toEqual(before.mask);
  expect(after.w0).not.toEqual(before.w0);
  expect(numbers(after.w0).every(Number.isFinite)).toBe(true);
});

test.each([1, 2])("a weight's FINAL anchor is as a step of %d batches leaves it", (batches) => {
  using session = trainer({ ...network({ layers: 1 }), dataFlow: new DataFlow(batches, { w0: "FINAL" }) });
  const { w0 } = session.run(batchAt(0, batches > 1 ? [batches, 2, 4] : [2, 4]));
  expect(w0).toEqual(session.readWeights().w0);
});

describe("running statistics", () => {
  const normed = (through = (_, id) => id) =>
    network({
      layers: 4,
      between(builder, x, i) {
        const ids = ["scale", "shift", "mean", "variance"];
        if (i === 0) for (const id of ids) builder.addInitializedInputTensor(floats([4], [1, 2, 3, 4]), id);
        const inputs = [x, ...ids.map((id) => through(builder, id))];
        const attributes = { numOutputs: 3, training_mode: 1, epsilon: 0.1 };
        return builder.aiOnnx.batchnormalization(inputs, attributes, `norm${i}`)[0];
      },
    });

  test("that norms on two IPUs share get every update", () => {
    const warnings = [];
    using one = trainer({ ...normed(), onWarning: (text) => warnings.push(text) });
    using two = trainer({ ...normed(), target: Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 4 }) });
    for (const session of [one, two]) train(session, 0, 2);
    expectClose(two.readWeights(), one.readWeights());
    expect(warnings).toEqual([]);
  });

  test("that another node makes get a warning", () => {
    const warnings = [];
    const model = normed((builder, id) => builder.aiOnnx.identity([id]));
    trainer({ ...model, onWarning: (text) => warnings.push(text) }).prepareDevice();
    expect(warnings).toEqual([expect.stringMatching(/BatchNormalization "norm0", .* are not updated/)]);
  });
});

test("one weight's update does not reach another's gradient, or an output", () => {
  const builder = new Builder();
  const [a, b] = ["a", "b"].map((id, i) => builder.addInitializedInputTensor(floats([1], [2 + i]), id));
  const view = builder.aiOnnx.identity([a]);
  builder.addOutputTensor(view);
  const loss = builder.aiOnnx.mul([a, b]);
  using session = trainer({ fnModel: builder.getModelProto(), loss, optimizer: new ConstSGD(1) });
  expect(session.run()[view]).toEqual(floats([1], [2]));
  expect(session.readWeights()).toEqual({ a: floats([1], [-1]), b: floats([1], [1]) });
});

test.each(["Auto", "Off", "Manual"])(
  "two IPUs learn what one does, with virtualGraphMode %s",
  (virtualGraphMode) => {
    // The first weight is read on both IPUs.
    const model = network({
      layers: 4,
      between: (builder, x, i) => builder.virtualGraph(i >> 1, () => builder.aiOnnx.matmul([x, "w0"])),
    });
    const optimizer = new Adam(
      { defaultLearningRate: 0.01 },
      { clipNormSettings: [ClipNormSettings.clipAllWeights(0.1)] },
    );
    using one = trainer({ ...model, optimizer, userOptions: { virtualGraphMode: "Off" } });
    const target = Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 4 });
    using two = trainer({ ...model, optimizer, target, userOptions: { virtualGraphMode } });
    for (const session of [one, two]) train(session, 0, 3);
    expectClose(two.readWeights(), one.readWeights());
  },
);

test("a cached program trains as a new one does, and is for one optimiser", () => {
  const [model, cachePath] = [network({ between: dropout }), temporaryFolder()];
  const after = (rate, isConst, enableEngineCaching = true) =>
    train(
      trainer({
        ...model,
        optimizer: new SGD({ defaultLearningRate: [rate, isConst] }),
        userOptions: { enableEngineCaching, cachePath },
      }),
      0,
      2,
    );
  for (const [rate, isConst] of [
    [0.1, false],
    [0.2, false],
    [0.1, true],
    [0.2, true],
  ])
    expect(after(rate, isConst)).toEqual(after(rate, isConst, false));
  expect(readdirSync(cachePath)).toHaveLength(3);
});

describe("a custom operator", () => {
  const { Mul, _1, _2 } = expr;
  const define = (type, e) => {
    const opid = { domain: "test.training", type, version: 1 };
    registerOpx(
      opid,
      class extends Opx {
        grow(prog) {
          this.setOutTensor(0, map(this.graph(), e, this.getInTensors(), prog, this.debugContext()));
        }
      },
    );
    return opid;
  };
  const modelOf = (opid) => {
    const builder = new Builder();
    const [loss] = builder.customOp(
      opid,
      [builder.addInitializedInputTensor(floats([1], [3]), "w")],
      1,
      {},
      "mine",
    );
    return { fnModel: builder.getModelProto(), loss, optimizer: new ConstSGD(1) };
  };

  test("trains once it has a rule, which may use another", () => {
    const [square, gradient] = [define("Square", Mul(_1, _1)), define("SquareGrad", Mul(Mul(_1, _2), 2))];
    expect(() => trainer(modelOf(square))).toThrow(fails("no-gradient", /Square "mine"/));
    registerGradient(square, (node) => [node.add(gradient, [node.input(0), node.outputGradient(0)])]);
    using session = trainer(modelOf(square));
    session.run();
    expect(numbers(session.readWeights().w)).toEqual([-3]);
  });

  test.each([
    ["NoArray", (node) => node.outputGradient(0), "invalid-argument", /must return an array/],
    ["NoTensor", () => [1], "invalid-argument", /must return an array/],
    ["Unknown", (node) => [node.add("Nothing", [node.input(0)])], "unsupported-operator", /Nothing/],
  ])("has a bad rule named: %s", (type, rule, code, message) => {
    const opid = define(type, _1);
    registerGradient(opid, rule);
    expect(() => trainer(modelOf(opid)).run()).toThrow(fails(code, message));
  });
});

describe("errors", () => {
  function withWeight(weight, build, batch = 2) {
    const builder = new Builder();
    const x = builder.addInputTensor("FLOAT", [batch, 2], "x");
    const loss = build(builder.aiOnnx, x, builder.addInitializedInputTensor(weight, "w"), builder);
    return { fnModel: builder.getModelProto(), loss };
  }

  test.each([2, "batch"])(
    "name every operator with no gradient as the session is made, at a batch of %s",
    (batch) => {
      const model = withWeight(
        floats([2, 2]),
        (onnx, x, w, builder) => {
          const body = subgraph(builder, 3, ({ aiOnnx }, [, goesOn, v]) => [goesOn, aiOnnx.mul([v, v])]);
          const [looped] = onnx.loop(
            [onnx.constant([], { value: ints(2) }), "", onnx.det([w], {}, "first")],
            { body },
            "second",
          );
          return onnx.reducesum([onnx.mul([x, looped])]);
        },
        batch,
      );
      expect(() => trainer(model)).toThrow(fails("no-gradient", /Det "first", Loop "second"\. /));
    },
  );

  test.each(["negativeloglikelihoodloss", "softmaxcrossentropyloss"])(
    "%s reports a label that is no class",
    (type) => {
      const warningsOf = (label, attributes) => {
        const model = withWeight(
          floats([2]),
          (onnx, x, w) =>
            [
              onnx[type]([onnx.mul([x, w]), onnx.constant([], { value: ints(1, label) })], attributes),
            ].flat()[0],
        );
        const warnings = [];
        using session = trainer({
          ...model,
          engineOptions: { check: false },
          onWarning: (text) => warnings.push(text),
        });
        session.run({ x: floats([2, 2]) });
        return warnings;
      };
      for (const label of [2, -100, 2 ** 32 + 1]) {
        for (const attributes of [{}, { ignore_index: 0 }])
          expect(warningsOf(label, attributes)).toContainEqual(
            expect.stringContaining("index is out of range"),
          );
        expect(warningsOf(label, { ignore_index: label })).toEqual([]);
      }
    },
  );

  test("refuse a loss that is not one float", () => {
    expect(() => trainer(withWeight(floats([2]), (onnx, x, w) => onnx.mul([x, w])))).toThrow(
      fails("invalid-loss", /is float32\[2, 2\], but must be one/),
    );
    expect(() => trainer(withWeight(floats([2]), (onnx, _, w) => onnx.argmax([w])))).toThrow(
      fails("invalid-loss", /int64/),
    );
    expect(() => trainer({ ...network(), loss: "los" })).toThrow(
      fails("unknown-tensor", /no loss called "los"/),
    );
    expect(() => trainer({ ...network(), loss: undefined })).toThrow(
      fails("invalid-option", /needs the option loss/),
    );
  });

  test("refuse an integer weight, but not a shape or indices", () => {
    const scaled = (onnx, x, w) => onnx.reducesum([onnx.mul([x, onnx.cast([w], { to: "float32" })])]);
    expect(() => trainer(withWeight(ints(1, 2), scaled))).toThrow(
      fails("integer-weight", /"w" is int64\[2\]/),
    );
    for (const type of ["reshape", "gather"]) {
      const warnings = [];
      const model = withWeight(ints(1, -1), (onnx, x, w) => onnx.reducesum([onnx[type]([x, w])]));
      using session = trainer({ ...model, onWarning: (text) => warnings.push(text) });
      session.prepareDevice();
      expect(session.readWeights()).toEqual({});
      expect(warnings).toEqual([expect.stringMatching(/nothing is learnt/)]);
    }
  });

  test("refuse ids and tensors that the model does not have, and change nothing", () => {
    const optimizer = new SGD();
    optimizer.insertSpecific("w9", { learningRate: 1 });
    expect(() => trainer({ ...network(), optimizer })).toThrow(
      fails("unknown-weight", /insertSpecific.*"w9"/),
    );
    expect(() => trainer({ ...network(), dataFlow: new DataFlow(1, ["Gradient___w9"]) })).toThrow(
      fails("unknown-tensor", /w9/),
    );
    using session = trainer(network());
    const before = session.readWeights();
    const b0 = floats([4]);
    expect(() => session.writeWeights({ b0, w9: b0 })).toThrow(fails("unknown-weight", /"w9"/));
    expect(() => session.writeWeights({ b0, w0: b0 })).toThrow(
      fails("shape-mismatch", /"w0" is float32\[4, 4\]/),
    );
    expect(() => session.writeWeights({ b0: ints(1, 2, 3, 4) })).toThrow(fails("type-mismatch", /int64/));
    expect(() => session.run(batchAt(0, [3, 4]))).toThrow(
      fails("shape-mismatch", /"x" has the dims \[3, 4\]/),
    );
    expect(session.readWeights()).toEqual(before);
    session.dispose();
    expect(() => session.readWeights()).toThrow(fails("disposed", /disposed/));
  });
});
