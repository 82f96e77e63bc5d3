import { range, sum } from "@emu/poplar/internal";
import { describe, expect, test } from "vitest";
import { Builder } from "../src/index.js";
import { draws } from "./gradients/finite-differences.js";
import { expectNear, runGradient } from "./gradients/run-gradient.js";
import { floats, numbers, open, runOp, tensor } from "./run-op.js";

const domain = "ai.graphcore";
const uints = (...values) => tensor("uint32", [values.length], values);

test.each([
  ["Mean", [], [-0.5], [1], 1 / 4],
  ["Sum", [], [-2], [4], 1],
  ["None", [2, 2], [1, -5, 0, 2], [0.5, 2.5, 0, 1], 1],
])("IdentityLoss and L1 with the reduction %s", (reduction, dims, plain, sizes, share) => {
  const x = tensor("float16", [2, 2], [1, -5, 0, 2]);
  expect(runGradient([x], (b, ids) => b.aiGraphcore.identityloss(ids, { reduction }))).toEqual({
    type: "float16",
    dims,
    values: plain,
    gradients: [[share, share, share, share]],
  });
  expect(runGradient([x], (b, ids) => b.aiGraphcore.l1loss(ids, { lambda: 0.5, reduction }))).toEqual({
    type: "float16",
    dims,
    values: sizes,
    gradients: [[share / 2, -share / 2, 0, share / 2]],
  });
});

describe("Nll", () => {
  test.each(range(9))("agrees with its formula, for seed %i", (seed) => {
    const draw = draws(seed);
    const [dims, classes] = [draw.shape(seed % 3), draw.int(2, 4)];
    const [reduction, ignoreIndex] = [draw.pick("Mean", "Sum", "None"), draw.pick(undefined, 0, 1)];
    const inputIsLogProbability = seed % 2 === 0;
    const p = draw.floats([...dims, classes], 0.1, 1);
    const labels = draw.indices(dims, 0, classes - 1, draw.pick("int32", "uint32", "int64"));
    const places = numbers(labels).map((label, i) => (label === ignoreIndex ? -1 : i * classes + label));
    const count = reduction === "Mean" ? Math.max(1, places.filter((at) => at >= 0).length) : 1;
    const losses = places.map((at) =>
      at < 0 ? 0 : -(inputIsLogProbability ? p.data[at] : Math.log(p.data[at])),
    );
    const result = runGradient([p, labels], (b, ids) =>
      b.aiGraphcore.nllloss(ids, { reduction, ignoreIndex, inputIsLogProbability }),
    );
    expect(result.dims).toEqual(reduction === "None" ? dims : []);
    expectNear(result.values, reduction === "None" ? losses : [sum(losses) / count]);
    expectNear(
      result.gradients[0],
      numbers(p).map((value, at) =>
        places.includes(at) ? -1 / count / (inputIsLogProbability ? 1 : value) : 0,
      ),
    );
  });

  test.each([
    ["float32", -1e7],
    ["float16", -65504],
  ])("stays finite at a probability of 0, in %s", (type, gradient) => {
    const inputs = [tensor(type, [2, 2], [0, 1, 0, 1]), uints(0, 2 ** 32 - 1)];
    const { values, gradients } = runGradient(inputs, (b, ids) =>
      b.aiGraphcore.nllloss(ids, { ignoreIndex: -1 }),
    );
    expectNear(values, [-Math.log(1e-7)], 1e-3);
    expectNear(gradients[0], [gradient, 0, 0, 0]);
  });
});

describe("Ctc", () => {
  /** The probability of `target`, and of each class at each step with it. Paths that agree so far are merged. */
  function align(rows: number[][], target: number[], blank: number) {
    const likelihood = (isAllowed) => {
      let paths = new Map([[`0 ${blank}`, 1]]);
      for (const [step, row] of rows.entries()) {
        const next = new Map();
        for (const [key, p] of paths) {
          const [written, last] = key.split(" ").map(Number);
          for (const [symbol, log] of row.entries()) {
            const writes = symbol !== blank && symbol !== last;
            if (!isAllowed(step, symbol) || (writes && symbol !== target[written])) continue;
            const to = `${written + Number(writes)} ${symbol}`;
            next.set(to, (next.get(to) ?? 0) + p * Math.exp(log));
          }
        }
        paths = next;
      }
      return sum([...paths].map(([key, p]) => (key.startsWith(`${target.length} `) ? p : 0)));
    };
    return {
      total: likelihood(() => true),
      through: (at, only) => likelihood((step, symbol) => step !== at || symbol === only),
    };
  }

  test.each(range(9))("agrees with a sum over the paths, for seed %i", (seed) => {
    const draw = draws(seed);
    // The last is long enough for several tiles to take turns.
    const [steps, most] = seed === 8 ? [70, 5] : [draw.int(1, 7), seed % 4];
    const [batch, classes] = [draw.int(1, 3), draw.int(2, 4)];
    const [blank, reduction] = [draw.int(0, classes - 1), ["Mean", "Sum", "None"][seed % 3]];
    const type = draw.pick("uint32", "int32", "int64");
    const x = draw.floats([steps, batch, classes], -3, 0);
    const targets = range(batch).map(() =>
      range(draw.int(most >> 1, most)).map(() => (blank + draw.int(1, classes - 1)) % classes),
    );
    const lengths = range(batch).map(() => draw.int(Math.max(0, steps - 3), steps));
    const padded = targets.flatMap((target) => range(most).map((i) => target[i] ?? 999));
    const inputs = [
      x,
      tensor(type, [batch, most], padded),
      tensor(type, [batch], lengths),
      tensor(
        type,
        [batch],
        targets.map(({ length }) => length),
      ),
    ];
    const attributes = { blank, reduction, zeroInfinity: true };
    const { values, gradients } = runGradient(inputs, (b, ids) => b.aiGraphcore.ctcloss(ids, attributes), 16);

    const at = (step, sample, symbol) => x.data[(step * batch + sample) * classes + symbol];
    const samples = targets.map((target, n) => {
      const { total, through } = align(
        range(lengths[n]).map((step) => range(classes).map((c) => at(step, n, c))),
        target,
        blank,
      );
      const share = reduction === "Mean" ? 1 / batch / Math.max(1, target.length) : 1;
      return {
        loss: total > 0 ? 0 - share * Math.log(total) : 0,
        gradient: (step, c) => (total > 0 && step < lengths[n] ? 0 - (share * through(step, c)) / total : 0),
      };
    });
    const losses = samples.map(({ loss }) => loss);
    expectNear(values, reduction === "None" ? losses : [sum(losses)]);
    expectNear(
      gradients[0],
      range(steps).flatMap((step) =>
        samples.flatMap(({ gradient }) => range(classes).map((c) => gradient(step, c))),
      ),
      1e-4,
    );
  });

  const masked = [
    tensor("float16", [2, 2, 2], [-1, -2, -1, -2, -Infinity, 0, -1, -2]),
    tensor("uint32", [2, 2], [1]),
    uints(2, 2),
    uints(1, 2),
  ];
  const maskedLoss = -Math.log(Math.exp(-1) + Math.exp(-2));
  const maskedGradient = [-1 / (1 + 1 / Math.E), -1 / (1 + Math.E), 0, 0, 0, -1, 0, 0];

  test("a target that cannot be aligned has an infinite loss, and no gradient", () => {
    const { type, values, gradients } = runGradient(masked, (b, ids) =>
      b.aiGraphcore.ctcloss(ids, { reduction: "None", outDataType: "FLOAT" }),
    );
    expect(type).toBe("float32");
    expectNear(values, [maskedLoss, Infinity]);
    expectNear(gradients[0], maskedGradient, 1e-3);
  });

  test("runs for inference, with the second output that PopART's files name", () => {
    const b = new Builder();
    const ids = masked.map((input) => b.addInitializedInputTensor(input));
    const [loss, gradient] = b.customOp({ domain, type: "Ctc", version: 1 }, ids, 2, {
      reduction: "Sum",
      outDataType: "UNDEFINED",
      zeroInfinity: 1,
    });
    b.addOutputTensor(loss);
    b.addOutputTensor(gradient);
    using session = open(b);
    const results = session.run({});
    expectNear(numbers(results[loss]), [maskedLoss], 1e-3);
    expectNear(numbers(results[gradient]), maskedGradient, 1e-3);
  });
});

test.each([
  ["L1", [floats([2])], {}, "lambda"],
  ["IdentityLoss", [floats([2])], { reduction: "mean" }, "Mean"],
  ["IdentityLoss", [uints(1)], {}, "takes floats"],
  ["Nll", [floats([2, 3]), uints(0, 1, 2)], {}, "labels must have the shape [2]"],
  ["Nll", [floats([2, 3]), floats([2])], {}, "labels must be int32, uint32 or int64"],
  ["Nll", [floats([]), uints(0)], {}, "axis of classes"],
  ["Ctc", [floats([2, 3]), uints(0), uints(1), uints(1)], {}, "log-probabilities must have the shape"],
  ["Ctc", [floats([2, 1, 3]), uints(0), uints(1), uints(1)], {}, "targets must have the shape [1, any]"],
  ["Ctc", [floats([2, 1, 3]), uints(0), uints(1), uints(1)], { blank: 3 }, "blank"],
  ["Ctc", [floats([2, 1, 3]), uints(0), uints(1), uints(1)], { outDataType: "INT32" }, "type of floats"],
])("%s refuses a bad node (%#)", (type, inputs, attributes, message) => {
  expect(() => runOp(type, inputs, attributes, { domain })).toThrow(message);
});
