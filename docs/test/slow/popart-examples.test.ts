import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Builder, ConstSGD, DataFlow, TrainingSession } from "@emu/popart";
import { Target } from "@emu/poplar";
import { expect, onTestFinished, test } from "vitest";
import { numbersIn, runExample } from "../run-node.js";

test("a custom leaky ReLU", () => {
  expect(runExample("leaky-relu")).toEqual([
    "alpha 0.02: LeakyRelu:0 = -0.00200000009 0.100000001 0.200000003 -0.0240000002",
    "alpha by default: LeakyRelu:0 = -0.00100000005 0.100000001 0.200000003 -0.0120000001",
    "alpha 5: LeakyRelu:0 = -0.500000000 0.100000001 0.200000003 -6.00000000",
  ]);
});

test("packed attention trains, with the gradients of plain slices", () => {
  const folder = mkdtempSync(join(tmpdir(), "emu-examples-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "step.json");
  const losses = runExample("packed-attention-training", file).map((line) => numbersIn(line)[1]);
  expect(losses).toEqual(losses.toSorted((a, b) => b - a));
  expect(losses.at(-1)).toBeLessThan(losses[0] / 2);

  const step = JSON.parse(readFileSync(file, "utf8"));
  const floats = (id) => ({ ...step[id], data: Float32Array.from(step[id].data) });
  const builder = new Builder({ opsets: { "ai.onnx": 21 } });
  const { aiOnnx } = builder;
  const ints = (...values) =>
    aiOnnx.constant([], {
      value: { type: "int64", dims: [values.length], data: BigInt64Array.from(values, BigInt) },
    });
  const tokens = aiOnnx.constant([], { value: floats("tokens") });
  const weights = ["inWeights", "outWeights"].map((id) => builder.addInitializedInputTensor(floats(id), id));
  const [[rows, width], [joined]] = [step.tokens.dims, step.outWeights.dims];
  const qkv = aiOnnx.matmul([tokens, weights[0]]);
  const sequences = step.starts.data.map((start, i) => {
    const heads = Array.from({ length: joined / width }, (_, head) => {
      const [q, k, v] = [0, 1, 2].map((part) => {
        const column = (3 * head + part) * width;
        return aiOnnx.slice([qkv, ints(start, column), ints(start + step.lengths.data[i], column + width)]);
      });
      return aiOnnx.matmul([aiOnnx.matmul([k, aiOnnx.transpose([q])]), v]);
    });
    return aiOnnx.concat(heads, { axis: 1 });
  });
  const unused = aiOnnx.constantofshape([ints(rows - step.lengths.data.reduce((a, b) => a + b), joined)]);
  const attended = aiOnnx.concat([...sequences, unused], { axis: 0 });
  const error = aiOnnx.sub([aiOnnx.matmul([attended, weights[1]]), tokens]);
  const loss = aiOnnx.reducemean([aiOnnx.mul([error, error])], { keepdims: 0 });
  const anchors = weights.map((id) => `Gradient___${id}`);
  const session = new TrainingSession({
    fnModel: builder.getModelProto(),
    loss,
    optimizer: new ConstSGD(0.1),
    dataFlow: new DataFlow(1, anchors),
    target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU: 4 }),
  });
  const plain = session.run({});
  session.dispose();
  for (const anchor of anchors) {
    const wanted = Array.from(plain[anchor].data);
    expect(step[anchor].dims).toEqual(plain[anchor].dims);
    const errors = wanted.map((value, i) => Math.abs(value - step[anchor].data[i]));
    expect(Math.max(...errors), anchor).toBeLessThan(1e-5 * Math.max(...wanted.map(Math.abs)));
  }
});
