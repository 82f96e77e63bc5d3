import { product, range } from "@emu/poplar/internal";
import { expectClose, randomFloats, thrownBy } from "@emu/testing";
import { expect, test } from "vitest";
import type { HostTensor } from "../src/index.js";
import { floats, numbers, runOp, tensor } from "./run-op.js";

const random = (...dims: number[]) => floats(dims, randomFloats(product(dims), product(dims)));
const transposed = (t: HostTensor, perm: number[]) => runOp("Transpose", [t], { perm })[0];

test("each direction of an RNN sums only its sequence's own steps", () => {
  const [x, ones] = [floats([3, 2, 1], [1, 10, 2, 20, 4, 40]), floats([2, 1, 1], [1, 1])];
  const inputs = [x, ones, ones, undefined, tensor("int32", [2], [3, 2])];
  const [y, last] = runOp(
    "RNN",
    inputs,
    { direction: "bidirectional", activations: ["Relu", "Relu"] },
    { outputs: 2 },
  );
  expect(y.dims).toEqual([3, 2, 2, 1]);
  expect(numbers(y)).toEqual([1, 10, 7, 30, 3, 30, 6, 20, 7, 0, 4, 0]);
  expect(numbers(last)).toEqual([7, 30, 7, 30]);
});

test.each([
  ["Affine", (x: number) => 0.5 * x + 0.25],
  ["LeakyRelu", (x: number) => (x < 0 ? 0.5 * x : x)],
  ["ThresholdedRelu", (x: number) => (x >= 0.5 ? x : 0)],
  ["ScaledTanh", (x: number) => 0.5 * Math.tanh(0.25 * x)],
  ["HardSigmoid", (x: number) => Math.min(1, Math.max(0, 0.5 * x + 0.25))],
  ["Elu", (x: number) => (x < 0 ? 0.5 * Math.expm1(x) : x)],
  ["Softsign", (x: number) => x / (1 + Math.abs(x))],
  ["Softplus", (x: number) => Math.log1p(Math.exp(x))],
])("the activation %s takes its alpha and beta, after the clip", (name, f) => {
  const attributes = { activations: [name], activation_alpha: [0.5], activation_beta: [0.25], clip: 2 };
  const [y] = runOp(
    "RNN",
    [floats([1, 4, 1], [-3, -0.3, 0.5, 3]), floats([1, 1, 1], [1]), floats([1, 1, 1], [0])],
    attributes,
  );
  expectClose(numbers(y), [-2, -0.3, 0.5, 2].map(f), 1e-6);
});

test.each([
  ["GRU", 3, 1],
  ["LSTM", 4, 2],
])("%s with the batch first gives the transposes of its outputs with time first", (op, gates, states) => {
  const [x, state] = [random(5, 3, 4), random(2, 3, 6)];
  const weights = [random(2, gates * 6, 4), random(2, gates * 6, 6), random(2, gates * 12), undefined];
  const run = (layout: number, swap: (t: HostTensor) => HostTensor) =>
    runOp(
      op,
      [swap(x), ...weights, ...range(states).map(() => swap(state))],
      { direction: "bidirectional", layout },
      { outputs: states + 1, constants: [1, 2, 3] },
    );
  const want = run(0, (t) => t).map((t, i) => transposed(t, i === 0 ? [2, 0, 1, 3] : [1, 0, 2]));
  expect(run(1, (t) => transposed(t, [1, 0, 2]))).toEqual(want);
});

test("wrong shapes and attributes are refused", () => {
  const inputs = [random(2, 1, 3), random(1, 8, 3), random(1, 8, 2)];
  expect(thrownBy(() => runOp("GRU", inputs)).message).toContain("W must be [1, 6, 3], but is [1, 8, 3]");
  expect(thrownBy(() => runOp("LSTM", inputs, { direction: "bidirectional" })).code).toBe("shape-mismatch");
  expect(thrownBy(() => runOp("LSTM", inputs, { activations: ["Tanh"] })).code).toBe("invalid-attribute");
  expect(thrownBy(() => runOp("LSTM", inputs, { activations: ["Tanh", "Tanh", "Gelu"] })).message).toContain(
    "Gelu",
  );
});
