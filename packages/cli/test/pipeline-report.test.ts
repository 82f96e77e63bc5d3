/** The report finds a pipeline by the marks that PopART leaves, and this package is the first that sees both. */
import { Builder, SGD, TensorInfo, TrainingSession } from "@emu/popart";
import { Target } from "@emu/poplar";
import { renderTrace, summariseTraining } from "@emu/report";
import { expect, test } from "vitest";
import { stepRows } from "../src/train/summary.js";

const DEPTH = 5;

function trainedProfile() {
  const builder = new Builder();
  const { aiOnnx } = builder;
  const values = (dims) => ({ type: "float32", dims, data: new Float32Array(dims.reduce((a, b) => a * b)) });
  const layer = (x) => aiOnnx.tanh([aiOnnx.matmul([x, builder.addInitializedInputTensor(values([16, 16]))])]);
  const x = builder.addInputTensor(new TensorInfo("float32", [8, 16]), "x");
  const hidden = builder.virtualGraph(0, () => layer(x));
  const loss = builder.virtualGraph(1, () => aiOnnx.reducemean([layer(hidden)], { keepdims: 0 }));
  using session = new TrainingSession({
    fnModel: builder.getModelProto(),
    loss,
    optimizer: new SGD(),
    target: Target.createIPUTarget(2, "ipu2", { tilesPerIPU: 4 }),
    userOptions: { enablePipelining: true, enableGradientAccumulation: true, accumulationFactor: DEPTH },
  });
  for (let i = 0; i < 2; i++) session.run({ x: values([DEPTH, 8, 16]) });
  return session.getProfile();
}

const profile = trainedProfile();

test("a training pipeline's trace has every stage's micro-batches, and ends with the run", () => {
  const slices = JSON.parse(renderTrace(profile)).traceEvents.filter(({ ph }) => ph === "X");
  const batchesOf = (stage) => slices.flatMap(({ name, args }) => (name === stage ? args.microBatch : []));
  expect(["Stage 0", "Stage 1", "Stage 2"].map((stage) => batchesOf(stage).join(""))).toEqual(
    Array(3).fill("0123401234"),
  );
  expect(
    slices
      .slice(0, 6)
      .map(({ name }) => name)
      .join(),
  ).toBe("Fill,Full,Drain,Fill,Full,Drain");
  const end = slices.reduce((last, { ts, dur }) => Math.max(last, ts + dur), 0);
  expect(end).toBeCloseTo((profile.cycles.total * 1e6) / profile.target.clockHz, 2);
});

test("its step takes less than its passes add up to, and its stashes are kept", () => {
  const summary = summariseTraining(profile);
  expect(summary.elapsedCycles).toBe(profile.cycles.total / 2);
  expect(stepRows(summary)[0][1]).toMatch(/^[\d,]+ cycles, in which the IPUs' work adds up to [\d,]+$/);
  expect(summary.kept.variables.map(({ name }) => name)).toEqual(
    expect.arrayContaining(["x/stash/0", "x/stash/1", "x/stash/2"]),
  );
});
