/** What finite differences cannot see: ties, kinks, infinities and halves. */
import { range } from "@emu/poplar/internal";
import { afterEach, describe, expect, test, vi } from "vitest";
import { floats, ints, tensor } from "../run-op.js";
import { expectNear, runGradient } from "./run-gradient.js";

const list = (...values) => floats([values.length], values);
const scalar = (builder, value, type = "float32") =>
  builder.aiOnnx.constant([], { value: tensor(type, [], [value]) });
const gradientsOf = (method, inputs, attributes = {}) =>
  runGradient(inputs, (b, ids) => [b.aiOnnx[method](ids, attributes)].flat()[0]).gradients;

afterEach(() => vi.restoreAllMocks());

test("ties each get the whole gradient", () => {
  expect(gradientsOf("max", [list(1, 2, 3), list(2, 2, 2)])).toEqual([
    [0, 1, 1],
    [1, 1, 0],
  ]);
  expect(gradientsOf("reducemin", [list(1, 2, 1)])).toEqual([[1, 0, 1]]);
});

test("Clip passes nothing at its bounds", () => {
  expect(gradientsOf("clip", [list(-2, -1, 0, 1, 2, 3), floats([], [-1]), floats([], [1])])).toEqual([
    [0, 0, 1, 0, 0, 0],
    [1],
    [2],
  ]);
});

test("Pow has PyTorch's gradients at zero and below", () => {
  const [byBase, byExponent] = gradientsOf("pow", [list(0, 0, 0, -2, -2), list(0, 1, 2, 2, 3)]);
  expect(byBase).toEqual([0, 1, 0, -4, 12]);
  expect(byExponent.slice(0, 3)).toEqual([0, 0, 0]);
});

test("norms have no gradient at zero, where a root has an infinite one", () => {
  expect(gradientsOf("reducel2", [list(0, 0)])).toEqual([[0, 0]]);
  expect(gradientsOf("reducel1", [list(0, -1)])).toEqual([[0, -1]]);
  expect(gradientsOf("sqrt", [list(0, 4)])).toEqual([[Infinity, 0.25]]);
});

test("a masked or ignored score of −infinity gives no NaN", () => {
  const inputs = [floats([2, 3], [0, -Infinity, 0, -Infinity, -Infinity, -Infinity]), ints(2, -100)];
  const attributes = { ignore_index: -100 };
  expectNear(gradientsOf("softmaxcrossentropyloss", inputs, attributes)[0], [0.5, 0, -0.5, 0, 0, 0]);
  expect(gradientsOf("negativeloglikelihoodloss", inputs, attributes)).toEqual([[0, 0, -1, 0, 0, 0]]);
  expect(gradientsOf("softmaxcrossentropyloss", [inputs[0], ints(-100, -100)], attributes)).toEqual([
    [0, 0, 0, 0, 0, 0],
  ]);
  expectNear(gradientsOf("logsoftmax", [list(0, -Infinity, 0)])[0], [-0.5, 1, -0.5]);
});

describe("float16", () => {
  const values = [-6e4, -300, -4, -0.75, 0.25, 2, 300, 6e4];
  const ACTIVATIONS =
    "sigmoid tanh softplus softsign mish elu selu celu hardswish hardsigmoid gelu erf atan asinh";

  test("activations agree with float32, however large the input", () => {
    const names = ACTIVATIONS.split(" ");
    const [half, float] = ["float16", "float32"].map((type) => {
      const inputs = [...names, "tanh"].map(() => tensor(type, [values.length], values));
      return runGradient(inputs, ({ aiOnnx, aiGraphcore }, ids) => {
        const outputs = [...names.map((name, i) => aiOnnx[name]([ids[i]])), aiGraphcore.gelu([ids.at(-1)])];
        return outputs.map((y) => aiOnnx.cast([y], { to: "FLOAT" })).reduce((a, b) => aiOnnx.add([a, b]));
      }).gradients;
    });
    expect(float.flat().every(Number.isFinite)).toBe(true);
    for (const [i, gradient] of half.entries()) expectNear(gradient, float[i], 3e-3);
  });

  test("a mean of more elements than the largest half keeps its gradient", () => {
    const { gradients } = runGradient([tensor("float16", [2 ** 17], [1])], (b, ids) =>
      b.aiOnnx.mul([b.aiOnnx.reducemean(ids), scalar(b, 1024, "float16")]),
    );
    expect(new Set(gradients[0])).toEqual(new Set([2 ** -7]));
  });

  test("cross entropy over a large vocabulary", () => {
    const classes = 30000;
    const scores = range(2 * classes).map((i) => (i % 8) / 4);
    const { gradients } = runGradient(
      [tensor("float16", [2, classes], scores), ints(3, classes - 1)],
      (b, ids) => b.aiOnnx.mul([b.aiOnnx.softmaxcrossentropyloss(ids)[0], scalar(b, 2048, "float16")]),
    );
    const total = scores.slice(classes).reduce((sum, score) => sum + Math.exp(score), 0);
    const exact = (score, i) => 1024 * (Math.exp(score) / total - Number(i === 3 || i === scores.length - 1));
    expect(gradients[0].filter((value, i) => !(Math.abs(value / exact(scores[i], i) - 1) < 6e-3))).toEqual(
      [],
    );
  });
});

test.each([
  [1, ["y: [1. 2.]", "y_gradient: [3. 3.]"]],
  [0, ["y: [1. 2.]"]],
])("PrintTensor with print_gradient %i", (print_gradient, lines) => {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  const { gradients } = runGradient([list(1, 2)], (b, ids) =>
    b.aiOnnx.mul([b.aiGraphcore.printtensor(ids, { title: "y", print_gradient }), scalar(b, 3)]),
  );
  expect(gradients).toEqual([[3, 3]]);
  expect(log.mock.calls.map(([line]) => line.trim().replace(/\.0+/g, "."))).toEqual([...lines, ...lines]);
});
