import { defineVertex, Execute, FLOAT, Output, Target } from "@emu/poplar";
import { expectClose, randomFloats, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { Builder, Opx, registerOpx } from "../src/index.js";
import { readModel } from "../src/onnx/read.js";
import { writeModel } from "../src/onnx/write.js";
import { floats, numbers, open, subgraph, tensor } from "./run-op.js";

const halves = (dims) =>
  tensor(
    "float16",
    dims,
    randomFloats(
      1,
      dims.reduce((a, b) => a * b, 1),
    ),
  );

/** One product of each kind. */
function products() {
  const b = new Builder({ opsets: { "ai.onnx": 23 } });
  const input = (...dims) => b.addInputTensor("FLOAT16", dims);
  const weight = (...dims) => b.addInitializedInputTensor(halves(dims));
  const ids = {
    matmul: b.aiOnnx.matmul([input(64, 512), weight(512, 64)], {}, "matmul"),
    einsum: b.aiOnnx.einsum([input(8, 16), input(16, 8)], { equation: "ij,jk->ik" }, "einsum"),
    attention: b.aiOnnx.attention(
      [0, 1, 2].map(() => input(1, 1, 4, 8)),
      {},
      "attention",
    )[0],
    conv: b.aiOnnx.conv([input(1, 8, 6, 6), weight(8, 8, 3, 3)], {}, "conv"),
    lstm: b.aiOnnx.lstm([input(2, 1, 4), weight(1, 16, 4), weight(1, 16, 4)], {}, "lstm")[0],
  };
  for (const id of Object.values(ids)) b.addOutputTensor(id);
  return { b, ids };
}

/** Each node's plans. */
function plansOf(b, options = {}): Record<string, string[]> {
  const { debug } = open(b, options).getProfile();
  const plans = {};
  for (const record of debug.filter(({ values }) => values.plan)) {
    let node = record;
    while (node.layer !== "onnx") node = debug[node.parentId - 1];
    plans[node.values.opName] = [...(plans[node.values.opName] ?? []), record.values.plan];
  }
  return plans;
}

const withHalfPartials = (b, options) =>
  Object.entries(plansOf(b, options)).flatMap(([name, plans]) =>
    plans.every((plan) => plan.includes("half partials")) ? name : [],
  );

describe("half partials", () => {
  const half = { partialsType: "half" };
  test.each([
    [{}, []],
    [{ partialsTypeMatMuls: "" }, []],
    [{ partialsTypeMatMuls: "HALF" }, ["matmul", "einsum", "attention"]],
    [{ matmulOptions: half }, ["matmul", "einsum", "attention"]],
    [{ matmulOptions: half, partialsTypeMatMuls: "float" }, []],
    [{ convolutionOptions: half }, ["conv"]],
    [{ lstmOptions: { ...half, inferenceOnly: "true" } }, ["lstm"]],
  ])("with %j are used by %j", (userOptions, names) => {
    expect(withHalfPartials(products().b, { userOptions })).toEqual(names);
  });

  test("of a node win over the session's, and are saved with the model", () => {
    const { b, ids } = products();
    for (const id of [ids.conv, ids.attention]) b.setPartialsType(id, "HALF");
    b.setPartialsType(ids.matmul, "FLOAT");
    const loaded = new Builder(b.getModelProto());
    expect([ids.conv, ids.einsum].map((id) => loaded.getPartialsType(id))).toEqual(["HALF", "FLOAT"]);
    expect(withHalfPartials(loaded, { userOptions: { partialsTypeMatMuls: "half" } })).toEqual([
      "einsum",
      "attention",
      "conv",
    ]);
  });
});

test("a memory proportion bounds a product's temporary bytes, for a session or a node", () => {
  const bytesOf = (b, userOptions) =>
    Number(plansOf(b, { userOptions }).matmul[0].match(/bytes per tile: (\d+)/)[1]);
  const limit = 0.02 * Target.createIPUTarget().getBytesPerTile();
  const { b, ids } = products();
  expect(bytesOf(b, {})).toBeGreaterThan(limit);
  expect(bytesOf(b, { matmulOptions: { availableMemoryProportion: "0.02" } })).toBeLessThanOrEqual(limit);
  b.setAvailableMemoryProportion(ids.matmul, 0.02);
  expect(bytesOf(b, { matmulOptions: { availableMemoryProportion: 1 } })).toBeLessThanOrEqual(limit);
});

test.each([
  [{ partialsTypeMatMuls: "double" }, /"partialsTypeMatMuls" must be one of "float", "half"/],
  [
    { convolutionOptions: { partialType: "half" } },
    /convolutionOptions: there is no option "partialType". Did you mean "partialsType"/,
  ],
  [{ matmulOptions: { availableMemoryProportion: 2 } }, /matmulOptions.* from 0 to 1/],
])("a session refuses %j when it is made", (userOptions, message) => {
  expect(thrownBy(() => open(products().b, { userOptions }))).toMatchObject({
    code: "invalid-option",
    message: expect.stringMatching(message),
  });
});

test("the Builder refuses a bad option, and a session warns of one in a model", () => {
  const { b, ids } = products();
  expect(thrownBy(() => b.setAvailableMemoryProportion(ids.conv, 1.5)).code).toBe("invalid-argument");
  expect(thrownBy(() => b.setPartialsType("input", "HALF")).code).toBe("unknown-tensor");
  const other = new Builder();
  const x = other.addInputTensor("FLOAT16", [2, 2]);
  other.addOutputTensor(other.aiOnnx.matmul([x, x], {}, "m"));
  const model = readModel(other.getModelProto());
  const attributes = new Map([
    ["__partials_type", { kind: "strings", value: ["half"] }],
    ["__available_memory", { kind: "float", value: 1.5 }],
  ]);
  const fnModel = writeModel({
    ...model,
    graph: { ...model.graph, nodes: [{ ...model.graph.nodes[0], attributes }] },
  });
  const warnings = [];
  expect(withHalfPartials(other, { fnModel, onWarning: (message) => warnings.push(message) })).toEqual(["m"]);
  expect(warnings).toEqual([expect.stringMatching(/MatMul "m": __available_memory is ignored/)]);
});

test("strided groups take every other channel, even of a constant", () => {
  const values = floats([1, 4, 1], [1, 10, 3, 30]);
  const b = new Builder();
  const affine = [
    [1, 2, 3, 4],
    [0, 0, 0, 5],
  ].map((each) => b.addInitializedInputTensor(floats([4], each)));
  for (const x of [b.addInputTensor("FLOAT", [1, 4, 1], "x"), b.addInitializedInputTensor(values)])
    b.addOutputTensor(b.aiGraphcore.groupnormalization([x, ...affine], { num_groups: 2, epsilon: 0 })[0]);
  for (const [groupNormStridedChannelGrouping, want] of [
    [false, [-1, 2, -3, 9]],
    [true, [-1, -2, 3, 9]],
  ])
    for (const output of Object.values(
      open(b, { userOptions: { groupNormStridedChannelGrouping } }).run({ x: values }),
    ))
      expectClose(numbers(output), want, 1e-5);
});

test("a custom operator finds the session's customCodelets by name", () => {
  const Seven = defineVertex({
    name: "Seven",
    fields: { out: Output(FLOAT) },
    compute(v) {
      v.out[0] = 7;
    },
  });
  const opid = { domain: "com.acme", type: "Seven", version: 1 };
  registerOpx(
    opid,
    class extends Opx {
      grow(prog) {
        const [graph, out] = [this.graph(), this.addVariable("float32", [])];
        const cs = graph.addComputeSet();
        graph.setTileMapping(graph.addVertex(cs, "Seven", { out }), 0);
        prog.add(new Execute(cs));
        this.setOutTensor(0, out, "float32");
      }
    },
  );
  const b = new Builder();
  b.addOutputTensor(b.customOp(opid, [], 1)[0]);
  expect(Object.values(open(b, { userOptions: { customCodelets: [Seven] } }).run()).map(numbers)).toEqual([
    [7],
  ]);
});

test("a Call may say how many outputs it has, as PopART's Builder does", () => {
  const b = new Builder();
  const callee = subgraph(b, 1, (t, inputs) => [t.aiOnnx.neg(inputs)]);
  b.addOutputTensor(b.aiGraphcore.call([b.addInputTensor("FLOAT", [2], "x")], { callee, num_outputs: 1 })[0]);
  expect(Object.values(open(b).run({ x: floats([2], [1, 2]) })).map(numbers)).toEqual([[-1, -2]]);
});
