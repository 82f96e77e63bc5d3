import { existsSync, mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fromBinary } from "@bufbuild/protobuf";
import { ModelProtoSchema } from "onnx-buf";
import { describe, expect, onTestFinished, test } from "vitest";
import {
  AnchorReturnType,
  Builder,
  ConstSGD,
  DataFlow,
  DeviceManager,
  InferenceSession,
  PyStepIO,
  SGD,
  TrainingSession,
} from "../src/index.js";
import { compareUpdates } from "../src/internal.js";
import { readModel } from "../src/onnx/read.js";

const popartRules = true;
const deviceInfo = new DeviceManager().createIpuModelDevice();
const floats = (...data) => ({ type: "float32", data, dims: [data.length] });
const code = (name) => expect.objectContaining({ code: name });
const values = ({ data }) => Array.from(data, Number);

function folder() {
  const path = mkdtempSync(join(tmpdir(), "rules-"));
  onTestFinished(() => rmSync(path, { recursive: true }));
  return path;
}

/** The loss is the sum of x·w, so each step of SGD takes x from w. */
function product(options = {}) {
  const builder = new Builder({ popartRules });
  const x = builder.addInputTensor("FLOAT", [2], "x");
  const w = builder.addInitializedInputTensor(floats(10, 20), "w");
  const y = builder.aiOnnx.mul([x, w], {}, "y");
  const loss = builder.aiOnnx.reducesum([y], { keepdims: 0 });
  builder.addOutputTensor(y);
  const common = { fnModel: builder.getModelProto(), deviceInfo, popartRules, ...options };
  return {
    infer: () => new InferenceSession(common),
    train: () => new TrainingSession({ loss, optimizer: new ConstSGD(1), ...common }),
  };
}

describe("the Builder", () => {
  test("has opset 10 until one is chosen or used", () => {
    const opsetOf = (builder) => readModel(builder.getModelProto()).opsets.get("ai.onnx");
    expect(opsetOf(new Builder())).toBe(21);
    const [used, chosen] = [new Builder({ popartRules }), new Builder({ popartRules })];
    used.aiOnnx.relu([used.addInputTensor("FLOAT", [2])]);
    expect(() => used.aiOnnxOpsetVersion(11)).toThrow(code("invalid-argument"));
    chosen.aiOnnxOpsetVersion(11);
    chosen.createSubgraphBuilder().aiOnnxOpsetVersion(10);
    expect([opsetOf(used), opsetOf(chosen)]).toEqual([10, 11]);
  });

  test("makes a parent's tensor a parameter where the node gives an argument, and otherwise reads it", () => {
    const builder = new Builder({ popartRules });
    const [a, b, c] = ["a", "b", "c"].map((name) => builder.addInputTensor("FLOAT", [1], name));
    const callee = builder.createSubgraphBuilder();
    for (const id of [a, b]) callee.addInputTensorFromParentGraph(id);
    callee.addOutputTensor(callee.aiOnnx.sub([a, b]));
    const outputs = [[c, a], [c]].map((inputs) => builder.aiGraphcore.call(inputs, { callee })[0]);
    const dataFlow = new DataFlow(1, outputs);
    using session = new InferenceSession({
      fnModel: builder.getModelProto(),
      dataFlow,
      deviceInfo,
      popartRules,
    });
    expect(Object.values(session.run({ a: floats(1), b: floats(20), c: floats(300) })).map(values)).toEqual([
      [299],
      [280],
    ]);
  });

  test("adds, reads and removes attributes, and infers shapes again", () => {
    const builder = new Builder();
    const y = builder.aiOnnx.flatten([builder.addInputTensor("FLOAT16", [2, 3, 4])]);
    expect([builder.getInt64NodeAttribute("axis", y), builder.getTensorShape(y)]).toEqual([1, [2, 12]]);
    builder.addNodeAttribute("axis", 2, [y]);
    expect([builder.getAllNodeAttributeNames(y), builder.getTensorShape(y)]).toEqual([["axis"], [6, 4]]);
    for (const wrong of [
      () => builder.addNodeAttribute("axis", 0, y),
      () => builder.addNodeAttribute("axes", 0, y),
      () => builder.getFloatNodeAttribute("axis", y),
      () => builder.removeNodeAttribute("__none", y),
    ])
      expect(wrong).toThrow(code("invalid-attribute"));
    builder.removeNodeAttribute("axis", y);
    expect(builder.nodeHasAttribute("axis", y)).toBe(false);
    const z = builder.reshape_const([y], [4, -1]);
    expect([builder.getTensorShape(z), builder.getTensorDtypeString(z)]).toEqual([[4, 6], "float16"]);
  });

  test("saves scopes and hints as PopART's attributes, which change no result", () => {
    const builder = new Builder({ popartRules });
    const x = builder.addInputTensor("FLOAT", [1, 1], "x");
    const y = builder.virtualGraph(1, () =>
      builder.executionPhase(3, () => {
        expect([builder.getVirtualGraph(), builder.getExecutionPhase(), builder.hasPipelineStage()]).toEqual([
          1,
          3,
          false,
        ]);
        return builder.schedulePriority(2, () =>
          builder.recomputeOutput("Recompute", () => builder.aiOnnx.matmul([x, x])),
        );
      }),
    );
    expect(() => builder.getVirtualGraph()).toThrow(code("invalid-argument"));
    expect(() => builder.setSerializeMatMul([y], "rows", 2)).toThrow(code("invalid-argument"));
    builder.setSerializeMatMul([y], "reducing_dim", 2);
    builder.setInplacePreferences(y, { MatMulInplace: 5 });
    builder.excludePatterns(y, ["PreUniRepl"]);
    const fnModel = builder.getModelProto();
    const again = new Builder(fnModel);
    expect([
      again.getVirtualGraph(y),
      again.getInt64NodeAttribute("__execution_phase", y),
      again.getFloatNodeAttribute("__schedule_priority", y),
      again.getFloatVectorNodeAttribute("__inplace_op_priorities", y),
      again.getRecomputeOutputInBackwardPass(y),
    ]).toEqual([1, 3, 2, [5], true]);
    // Virtual graphs are off by default, so one IPU will do.
    using session = new InferenceSession({
      fnModel,
      dataFlow: new DataFlow(1, [y]),
      deviceInfo,
      popartRules,
    });
    expect(values(session.run({ x: floats(3) })[y])).toEqual([9]);
  });

  test("saves initializers beside a model, and inside one that lies elsewhere", () => {
    const [near, far] = [folder(), folder()];
    const builder = new Builder({ popartRules });
    const ids = [1, 2].map((n) =>
      builder.addInitializedInputTensor({ type: "int32", data: Array(1000).fill(n), dims: [1000] }),
    );
    builder.addOutputTensor(builder.aiOnnx.add(ids));
    expect([builder.getInputTensorIds(), builder.getTrainableTensorIds()]).toEqual([ids, ids]);
    expect(() => builder.saveInitializersExternally(["Add:0"], join(near, "w"))).toThrow(
      code("unknown-weight"),
    );
    expect(existsSync(join(near, "w"))).toBe(false);
    builder.saveInitializersExternally(ids, join(near, "w"));
    expect(() => builder.saveInitializersExternally(ids, join(near, "w"))).toThrow(code("invalid-argument"));
    for (const path of [near, far].map((each) => join(each, "m.onnx"))) {
      builder.saveModelProto(path);
      expect(statSync(path).size > 8000).toBe(path.startsWith(far));
      expect([...readModel(path).graph.initializers.values()].map((each) => each.numbers()[999])).toEqual([
        1, 2,
      ]);
    }
  });
});

describe("a session", () => {
  test.each([4, 2 ** 15])(
    "saves %d floats in the field that they came from, and compares updates",
    (size) => {
      const files = [false, true].map((popartRules) => {
        const builder = new Builder({ popartRules });
        const loss = builder.aiOnnx.reducesum([
          builder.addInitializedInputTensor(floats(...Array(size).fill(5)), "w"),
        ]);
        const fnModel = builder.getModelProto();
        const deviceInfo = new DeviceManager().createCpuDevice();
        using session = new TrainingSession({
          fnModel,
          loss,
          optimizer: new ConstSGD(popartRules ? 3 : 1),
          deviceInfo,
        });
        session.run();
        return [fnModel, session.getModelProto()];
      });
      const firsts = files
        .flat()
        .map((bytes) => fromBinary(ModelProtoSchema, bytes).graph.initializer[0].floatData[0]);
      expect(firsts).toEqual([undefined, undefined, 5, 2]);
      expect(compareUpdates(...files.flat())).toEqual([["w", expect.closeTo(4 / 3, 6), expect.any(String)]]);
    },
  );

  test("passes over an attribute that the operator lacks", () => {
    const builder = new Builder({ popartRules });
    const y = builder.aiOnnx.neg([builder.addInputTensor("FLOAT", [1], "x")]);
    builder.addNodeAttribute("note", "mine", y);
    const options = { fnModel: builder.getModelProto(), dataFlow: new DataFlow(1, [y]), deviceInfo };
    expect(values(new InferenceSession({ ...options, popartRules }).run({ x: floats(2) })[y])).toEqual([-2]);
    expect(() => new InferenceSession(options).prepareDevice()).toThrow(code("invalid-attribute"));
  });

  test("returns only anchors, with no leading 1, and takes feeds by their elements", () => {
    const builder = new Builder({ popartRules });
    const x = builder.addInputTensor("INT32", [2], "x");
    builder.addOutputTensor(builder.aiOnnx.abs([builder.addInputTensor("FLOAT", [2], "unread")]));
    const y = builder.aiOnnx.neg([builder.aiOnnx.add([x, x])]);
    const dataFlow = new DataFlow(2, { [y]: new AnchorReturnType("EVERYN", 2) });
    using session = new InferenceSession({
      fnModel: builder.getModelProto(),
      dataFlow,
      deviceInfo,
      popartRules,
    });
    const anchors = session.initAnchorArrays();
    const feed = (last) => ({ type: "int64", data: BigInt64Array.of(1n, 2n, 3n, last), dims: [4] });
    session.run(new PyStepIO({ x: feed(-4n), unread: floats(1) }, anchors));
    expect(anchors).toEqual({ [y]: { type: "int32", data: Int32Array.of(-6, 8), dims: [2] } });
    expect(() => session.run({ x: feed(2n ** 31n) })).toThrow(code("value-out-of-range"));
    expect(() => session.run({ x: { type: "int32", data: [1, 2], dims: [2] } })).toThrow(
      code("shape-mismatch"),
    );
    expect([session.getInfo("Add:0").dataType(), session.getInfo(y).shape()]).toEqual(["INT32", [2]]);
    expect(() => session.getInfo("Abs:0")).toThrow(code("unknown-tensor"));
  });

  test("finds a wrong shape as it is made", () => {
    const builder = new Builder({ popartRules });
    builder.addOutputTensor(builder.aiOnnx.add([2, 3].map((n) => builder.addInputTensor("FLOAT", [n]))));
    expect(() => new InferenceSession({ fnModel: builder.getModelProto(), popartRules })).toThrow(/Add/);
  });

  test("keeps the host's weights and state apart from the tiles'", () => {
    const optimizer = new SGD({ defaultLearningRate: 1, defaultMomentum: 1 });
    using session = product({ optimizer, dataFlow: new DataFlow(1, ["w"]) }).train();
    const step = () => values(session.run({ x: floats(1, 2) }).w);
    const onHost = () => values(session.readWeights().w);
    session.weightsFromHost();
    expect([step(), step(), onHost()]).toEqual([
      [9, 18],
      [7, 14],
      [10, 20],
    ]);
    session.weightsFromHost();
    expect(step()).toEqual([9, 18]);
    const checkpoint = session.getModelProto();
    session.weightsToHost();
    expect(onHost()).toEqual([9, 18]);
    session.writeWeights({ w: floats(0, 0) });
    expect(step()).toEqual([7, 14]);
    session.resetHostWeights(checkpoint);
    expect([step(), onHost()]).toEqual([
      [4, 8],
      [9, 18],
    ]);
    session.weightsFromHost();
    expect(step()).toEqual([7, 14]);
  });

  test("changes the weights of inference only if they are not constant", () => {
    expect(() =>
      product()
        .infer()
        .writeWeights({ w: floats(1, 1) }),
    ).toThrow(code("invalid-option"));
    using session = product({ userOptions: { constantWeights: false } }).infer();
    const step = () => values(session.run({ x: floats(1, 2) })["y:0"]);
    expect(step()).toEqual([10, 40]);
    session.writeWeights({ w: floats(1, 1) });
    expect(step()).toEqual([10, 40]);
    session.weightsFromHost();
    expect(step()).toEqual([1, 2]);
  });

  test("repeats its random numbers from a seed of 64 bits that it gave", () => {
    const builder = new Builder({ popartRules });
    const [y] = builder.aiOnnx.dropout([
      builder.aiOnnx.constant([], { value: floats(...Array(64).fill(1)) }),
    ]);
    const loss = builder.aiOnnx.reducesum([y]);
    const options = {
      fnModel: builder.getModelProto(),
      dataFlow: new DataFlow(1, [y]),
      deviceInfo,
      popartRules,
    };
    using session = new TrainingSession({ ...options, loss, optimizer: new ConstSGD(1) });
    session.setRandomSeed(2n ** 64n - 5n);
    expect(session.getRandomSeed()).toBe(2n ** 64n - 5n);
    const first = session.run();
    const seed = session.getRandomSeed();
    const second = session.run();
    session.setRandomSeed(seed);
    expect(session.run()).toEqual(second);
    expect(second).not.toEqual(first);
  });

  test.each(["Zeros", "RandomNormal"])(
    "computes on synthetic data, %s, with no stream",
    (syntheticDataMode) => {
      const model = product({ dataFlow: new DataFlow(3, ["y:0"]), userOptions: { syntheticDataMode } });
      using training = model.train();
      const moves = [1, 2].map((steps) => {
        training.run();
        training.weightsToHost();
        return (10 - training.readWeights().w.data[0]) / steps;
      });
      expect(moves[1]).toBeCloseTo(moves[0], 4);
      expect(moves[0] === 0).toBe(syntheticDataMode === "Zeros");
      using inference = model.infer();
      expect(inference.run()).toEqual({});
      const labels = inference.getProfile().steps.map(({ label }) => label);
      expect(labels).toContain("Execute");
      expect(labels.filter((label) => /Stream/.test(label))).toEqual([]);
    },
  );

  test("trains alike on synthetic data with a pipeline, and runs it on replicas", () => {
    const builder = new Builder({ popartRules });
    const x = builder.addInputTensor("FLOAT", [4], "x");
    const y = [0, 1].reduce(
      (h, ipu) =>
        builder.virtualGraph(ipu, () => {
          const w = builder.addInitializedInputTensor(floats(1, 2, 3, 4), `w${ipu}`);
          return builder.aiOnnx.add([builder.aiOnnx.mul([h, w]), x]);
        }),
      x,
    );
    const loss = builder.aiOnnx.reducesum([y]);
    const onWarning = (message) => expect.unreachable(message);
    const deviceInfo = new DeviceManager().createIpuModelDevice({ numIPUs: 4 });
    const common = {
      fnModel: builder.getModelProto(),
      dataFlow: new DataFlow(2, [y]),
      deviceInfo,
      popartRules,
      onWarning,
    };
    const [plain, pipelined] = [false, true].map((enablePipelining) => {
      const replicas = { enableReplicatedGraphs: true, replicatedGraphCount: 2 };
      const user = {
        syntheticDataMode: "RandomNormal",
        virtualGraphMode: "Manual",
        enablePipelining,
        ...replicas,
      };
      using inference = new InferenceSession({ ...common, userOptions: user });
      expect(inference.run()).toEqual({});
      const userOptions = { ...user, enableGradientAccumulation: true, accumulationFactor: 4 };
      using session = new TrainingSession({ ...common, loss, optimizer: new ConstSGD(0.01), userOptions });
      session.run();
      session.weightsToHost();
      return session.readWeights();
    });
    expect(pipelined).toEqual(plain);
    expect(values(plain.w0)).not.toEqual([1, 2, 3, 4]);
  });

  test("takes PopART's options that change nothing, and refuses what would change a result", () => {
    const make = (userOptions) => () => product({ userOptions }).train();
    const off = { automaticLossScalingSettings: { enabled: false }, updatableNamedBuffers: [] };
    const offChip = { weightTensorLocationSettings: { location: { storage: "OffChip" } } };
    expect(make({ ...off, ...offChip, aliasZeroCopy: true, bufferingDepthMap: { x: 2 } })).not.toThrow();
    expect(
      make({ virtualGraphMode: "ExecutionPhases", executionPhaseSettings: { phases: 4 } }),
    ).not.toThrow();
    expect(make({ automaticLossScalingSettings: { enabled: true } })).toThrow(code("unsupported-option"));
    expect(make({ updatableNamedBuffers: ["w"] })).toThrow(code("unsupported-option"));
    expect(make({ executionPhaseSettings: { phase: 4 } })).toThrow(/phases/);
  });
});
