import { thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import { Builder, type SessionOptions, TensorInfo } from "../src/index.js";
import { open, tensor } from "./run-op.js";

/** The advice for a product of [batch, size] by [size, size], on four tiles. */
function adviceFor(type: "float16" | "float32", batch: number, size: number, userOptions?: SessionOptions) {
  const builder = new Builder();
  const x = builder.addInputTensor(new TensorInfo(type, ["batch", size]));
  const weights = builder.addInitializedInputTensor(tensor(type, [size, size], [1]));
  builder.addOutputTensor(builder.aiOnnx.matmul([x, weights]));
  const { message } = thrownBy(() => open(builder, { dims: { batch }, userOptions }).prepareDevice());
  return message.split("What to try:")[1];
}

test("a session is advised in its own options", () => {
  const advice = adviceFor("float16", 8192, 128);
  for (const words of [
    'userOptions: { partialsTypeMatMuls: "half" }',
    "matmulOptions: { availableMemoryProportion: 0.3 }",
    '"batch" is 8192',
    "Target.createIPUTarget(",
    'engineOptions: { "debug.allowOutOfMemory": true }',
  ])
    expect(advice).toContain(words);
  expect(advice).not.toMatch(/convolutionOptions|float16|setTileMapping/);
});

test("what is taken already, or cannot help, is left out", () => {
  const taken = { partialsTypeMatMuls: "half", matmulOptions: { availableMemoryProportion: 0.05 } };
  expect(adviceFor("float16", 8192, 128, taken)).not.toMatch(/partials|Proportion/);
  expect(adviceFor("float32", 8192, 128)).toContain("float16");
  expect(adviceFor("float32", 8192, 128)).not.toContain("partials");
  expect(adviceFor("float16", 2, 2048)).not.toMatch(/partials|Proportion|batch/);
});
