// Whether an input is a constant or a feed must never show in a result.

import { randomFloats } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { computeArithmetic } from "../src/analyse/host-arithmetic.js";
import { Builder, Literal } from "../src/index.js";
import { DATA_TYPES, isFloat, toLiteral } from "../src/internal.js";
import { bitsOf, floats, numbers, open, runOp, tensor } from "./run-op.js";

const FLOATS = [
  0,
  -0,
  1,
  -1,
  2,
  3,
  0.1,
  1 / 3,
  -2.5,
  1 + 1e-12,
  1 + 1e-10,
  1 + 2 ** -11 + 2 ** -30,
  2 ** -24,
  1e-42,
].concat([
  255.5,
  2049,
  65504,
  65520,
  2 ** 24 + 1,
  2 ** 31,
  -(2 ** 63),
  3e38,
  Infinity,
  -Infinity,
  Number.NaN,
]);
const INTEGERS = [
  0n,
  1n,
  -1n,
  2n,
  3n,
  -7n,
  127n,
  -128n,
  65535n,
  2n ** 24n + 1n,
  2n ** 31n - 1n,
  -(2n ** 31n),
].concat([2n ** 60n + 2n ** 36n + 1n, 2n ** 63n - 1n, -(2n ** 63n)]);

const NUMBERS = DATA_TYPES.filter((type) => type !== "bool");
const REALS = DATA_TYPES.filter(isFloat);

/** An operator, its inputs ("T" has the chosen type), the types that it takes, and its attributes. */
const OPERATORS = [
  ...["Add", "Sub", "Mul", "Div", "Max", "Min", "Equal", "Less", "Greater", "Mod"].map((op) => [
    op,
    ["T", "T"],
    NUMBERS,
  ]),
  ["Pow", ["T", "T"], ["float32", "float16", "float64", "int32"]],
  ["Neg", ["T"], NUMBERS],
  ...["Floor", "Ceil", "Sqrt"].map((op) => [op, ["T"], REALS]),
  ["Not", ["T"], ["bool"]],
  ...["And", "Or", "Equal"].map((op) => [op, ["T", "T"], ["bool"]]),
  ["Where", ["bool", "T", "T"], DATA_TYPES],
  ["Transpose", ["T"], DATA_TYPES],
  ...DATA_TYPES.map((to) => ["Cast", ["T"], DATA_TYPES, { to }]),
];

const awkward = (type) => (type === "bool" ? [0, 1] : isFloat(type) ? FLOATS : INTEGERS);

function inputOf(type) {
  const values = fc.array(fc.constantFrom(...awkward(type)), { minLength: 4, maxLength: 4 });
  return fc.tuple(fc.constantFrom([], [2], [2, 1], [2, 2]), values).map(([dims, all]) =>
    tensor(
      type,
      dims,
      all.slice(
        0,
        dims.reduce((a, b) => a * b, 1),
      ),
    ),
  );
}

test.each(OPERATORS)(
  "%s of %j gives the same bits folded and fed (%#)",
  (op, signature, types, attributes = {}) => {
    const inputs = fc
      .constantFrom(...types)
      .chain((type) => fc.tuple(...signature.map((each) => inputOf(each === "T" ? type : each))));
    fc.assert(
      fc.property(inputs, fc.nat(), (given, mixed) => {
        const all = given.map((_, i) => i);
        const [fed, ...others] = [[], all, [mixed % all.length]].map((constants) =>
          bitsOf(runOp(op, given, attributes, { constants, tiles: 1 })[0]),
        );
        expect(others).toEqual([fed, fed]);
      }),
      { seed: 1, numRuns: 4 },
    );
  },
);

// One doubtful element makes the host decline a whole node, so here the host gets each combination alone.
test.each(OPERATORS.filter(([type]) => !["Mod", "Pow", "Transpose"].includes(type)))(
  "the host's %s of %j has the tiles' bits for all awkward numbers (%#)",
  (type, signature, types, attributes = {}) => {
    const op = { type, attributes: new Map() };
    let computed = 0;
    for (const chosen of types) {
      const inputTypes = signature.map((each) => (each === "T" ? chosen : each));
      const rows = inputTypes.reduce(
        (all, each) => all.flatMap((row) => awkward(each).map((value) => [...row, value])),
        [[]],
      );
      const columns = inputTypes.map((each, i) =>
        tensor(
          each,
          [rows.length],
          rows.map((row) => row[i]),
        ),
      );
      const onTiles = toLiteral("y", runOp(type, columns, attributes, { tiles: 1 })[0]);
      const wanted = Array.from(onTiles.values());
      const wrong = rows.filter((row, i) => {
        const inputs = row.map((value, k) => Literal.of(inputTypes[k], [], [value]));
        const result = computeArithmetic(op, inputs, { type: onTiles.type, dims: [] }, 1, () => {});
        if (result) computed++;
        // A constant reaches the host only by way of the tiles, which hold a float64 as a float.
        const held = result?.type === "float64" ? Math.fround(result.first()) : result?.first();
        return result && !Object.is(held, wanted[i]);
      });
      expect({ chosen, wrong }).toEqual({ chosen, wrong: [] });
    }
    expect(computed).toBeGreaterThan(0);
  },
);

test.each([2, 3])(
  "a power of %d has the same bits whether the exponent is a constant or is fed",
  (exponent) => {
    const inputs = [floats([500], randomFloats(1, 500, -9, 9)), floats([], [exponent])];
    const [fed, constant] = [[], [1]].map((constants) => bitsOf(runOp("Pow", inputs, {}, { constants })[0]));
    expect(constant).toEqual(fed);
  },
);

test.each([
  ["Equal", "float64", 1, 1 + 1e-12, 1],
  ["Sub", "float64", 1 + 1e-10, 1, 0],
  ["Max", "float32", 0, -0, 0],
  ["Min", "float32", -0, 0, -0],
])("%s of the %s constants %d and %d is %d", (op, type, a, b, result) => {
  const inputs = [a, b].map((value) => tensor(type, [], [value]));
  expect(numbers(runOp(op, inputs, {}, { constants: [0, 1] })[0])).toEqual([result]);
});

test("a half that overflows while it is folded follows the engine's option", () => {
  const b = new Builder();
  const weight = b.aiOnnx.cast([b.addInitializedInputTensor(floats([1, 1], [1e6]))], { to: "FLOAT16" });
  b.addOutputTensor(weight);
  b.addOutputTensor(b.aiOnnx.matmul([b.addInputTensor("FLOAT16", [1, 1], "x"), weight]));
  const session = open(b, { engineOptions: { halfOverflow: "saturate" } });
  const outputs = session.run({ x: tensor("float16", [1, 1], [0.5]) });
  expect(Object.values(outputs).map(numbers)).toEqual([[65504], [32752]]);
});
