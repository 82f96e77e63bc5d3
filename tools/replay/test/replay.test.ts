import { writeModel } from "@emu/conformance";
import { REPOSITORY } from "@emu/testing";
import { expect, test } from "vitest";
import { loadBuild } from "../src/checkout.js";
import { compare } from "../src/compare.js";
import { record } from "../src/record.js";

const build = await loadBuild(REPOSITORY);
const floats = (...values) => ({ type: "float32", data: Float32Array.from(values), dims: [values.length] });

function recordOf(op, x, tiles = 4) {
  const nodes = [{ op, inputs: ["x"], outputs: ["y"] }];
  const model = writeModel({ opset: 17, nodes, feeds: { x }, weights: {}, outputs: ["y"] });
  const dataSets = [{ feeds: { x }, expected: { y: floats(0, -2) } }];
  return record(build, { model, dataSets }, { absolute: 1e-5 }, { tiles });
}

test.each([
  ["same", ["Neg", floats(0, 2)]],
  ["profile", ["Neg", floats(0, 2), 8]],
  ["outputs", ["Neg", floats(-0, 2)]],
  ["outcome", ["Abs", floats(0, 2)]],
  ["outcome", ["Unheard", floats(0, 2)]],
])("tells the verdict %s", (verdict, other) => {
  const [before, after] = [["Neg", floats(0, 2)], other].map((args) => recordOf(...args));
  expect(compare(before, after).verdict).toBe(verdict);
});
