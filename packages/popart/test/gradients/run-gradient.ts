import { Target } from "@emu/poplar";
import { expect } from "vitest";
import {
  Builder,
  ConstSGD,
  DataFlow,
  type HostTensor,
  TensorInfo,
  TrainingSession,
} from "../../src/index.js";
import { isFloat, SWITCHES } from "../../src/internal.js";
import { bitsOf, numbers } from "../run-op.js";

/** The `anchors` of one training step, which must have the same bits checked and unchecked. */
export function runStep(
  builder: Builder,
  loss: string,
  feeds: Record<string, HostTensor>,
  anchors: string[],
  tilesPerIPU = 4,
): HostTensor[] {
  const [checked, unchecked] = [true, false].map((check) => {
    using session = new TrainingSession({
      fnModel: builder.getModelProto(),
      loss,
      optimizer: new ConstSGD(0.1),
      dataFlow: new DataFlow(1, anchors),
      target: Target.createIPUTarget(1, "ipu2", { tilesPerIPU }),
      engineOptions: { threads: 1, backend: "wasm", check },
      [SWITCHES]: { verifies: true },
    });
    const results = session.run(feeds);
    return anchors.map((anchor) => results[anchor]);
  });
  expect(unchecked.map(bitsOf)).toEqual(checked.map(bitsOf));
  return checked;
}

/** The output of `build`, and its sum's gradient by each float input. All inputs are fed. Checked and unchecked agree. */
export function runGradient(
  inputs: HostTensor[],
  build: (builder: Builder, ids: string[]) => string,
  tilesPerIPU = 4,
) {
  const builder = new Builder({ opsets: { "ai.onnx": 21 } });
  const ids = inputs.map(({ type, dims }) => builder.addInputTensor(new TensorInfo(type, dims)));
  const output = build(builder, ids);
  const loss = builder.aiOnnx.reducesum([output], { keepdims: 0 });
  const anchors = [output, ...ids.filter((_, i) => isFloat(inputs[i].type)).map((id) => `Gradient___${id}`)];
  const feeds = Object.fromEntries(ids.map((id, i) => [id, inputs[i]]));
  const checked = runStep(builder, loss, feeds, anchors, tilesPerIPU);
  // Adding 0 drops the sign of a zero.
  const [values, ...gradients] = checked.map((t) => numbers(t).map((value) => value + 0));
  return { type: checked[0].type, dims: checked[0].dims, values, gradients };
}

/** Matches numbers that are within `tolerance` of `expected`, as a part of the largest. */
export function expectNear(actual: number[], expected: number[], tolerance = 1e-5): void {
  const limit =
    tolerance *
    expected.reduce((most, value) => (Number.isFinite(value) ? Math.max(most, Math.abs(value)) : most), 0);
  expect(actual.map((value, i) => (Math.abs(value - expected[i]) <= limit ? expected[i] : value))).toEqual(
    expected,
  );
}
