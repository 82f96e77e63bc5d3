/** A map that runs whole must give the bits of its tiles. */
import { FLOAT, HALF, INT, LONGLONG, type Tensor, type Type, UNSIGNED_CHAR } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { Harness, hasCCompiler, randomFloats, type Way, waysOn } from "@emu/testing";
import fc from "fast-check";
import { expect, test } from "vitest";
import { expr, map, mapInPlace, mapWithOutput } from "../src/index.js";

const { _1, _2, _3, Add, Cast, Mul, Tanh } = expr;

const SECOND_OPERANDS = ["own", "row", "column", "scalar", "same", "reversed", "own first row"] as const;
const MODES = ["new", "in place", "with output", "into a part"] as const;

interface Case {
  readonly tiles: number;
  readonly types: readonly [Type, Type];
  readonly shape: number[];
  readonly second: (typeof SECOND_OPERANDS)[number];
  readonly mode: (typeof MODES)[number];
  readonly layout: "linear" | "transposed" | "awkward";
}

function check(
  { tiles, types: [type, other], shape, second, mode, layout }: Case,
  ways: Way[],
  options = {},
) {
  const h = new Harness(tiles);
  let seed = 0;
  const input = (of: Type, own: number[]): Tensor => {
    const values = Array.from(randomFloats(++seed, product(own), 0, 260), (x) =>
      of.isFloatingPoint() ? x - 20 : Math.floor(x / 2),
    );
    if (layout === "awkward") return h.awkwardInput(of, own, values, seed);
    return layout === "linear" ? h.input(of, own, values) : h.input(of, own.toReversed(), values).transpose();
  };
  const [rows, columns] = shape;
  const x = input(type, shape);
  const y = {
    own: () => input(type, shape),
    row: () => input(type, [1, columns]),
    column: () => input(type, [rows, 1]),
    scalar: () => input(type, [1, 1]),
    same: () => x,
    reversed: () => x.reverse(1),
    "own first row": () => x.slice(0, 1, 0),
  }[second]();
  const inputs = [x, y, input(other, shape)];
  const e = Add(Mul(_1, _2), Cast(other.isFloatingPoint() ? Add(Tanh(_3), 1) : _3, type));
  const out =
    mode === "new"
      ? map(h.graph, e, inputs, h.prog)
      : mode === "in place"
        ? x
        : input(type, [rows, columns + (mode === "into a part" ? 3 : 0)]);
  if (mode === "in place") mapInPlace(h.graph, e, inputs, h.prog);
  else if (mode !== "new") mapWithOutput(h.graph, e, inputs, out.slice(0, columns, 1), h.prog);
  return h.run([out, ...inputs], options, ways);
}

test("any operands, types and layouts", () => {
  const size = fc.constantFrom(1, 3, 17, 64, 101);
  const cases = fc.record({
    tiles: fc.constantFrom(4, 64, 1472),
    types: fc.constantFrom<Case["types"]>(
      [FLOAT, HALF],
      [HALF, FLOAT],
      [INT, UNSIGNED_CHAR],
      [UNSIGNED_CHAR, FLOAT],
      [LONGLONG, INT],
    ),
    shape: fc.tuple(size, size),
    second: fc.constantFrom(...SECOND_OPERANDS),
    mode: fc.constantFrom(...MODES),
    layout: fc.constantFrom("linear", "transposed", "awkward"),
  });
  let forms = 0;
  const property = fc.property(cases, (each) => {
    forms += check(each, []).wholeForms;
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
  expect(forms).toBeGreaterThan(20);
});

test.for(["wasm", "native"] as const)("on the backend %s, with one thread and two", (backend, { skip }) => {
  skip(backend === "native" && !hasCCompiler(), "needs cc");
  const common = { tiles: 64, shape: [211, 167], layout: "linear" } as const;
  for (const each of [
    { ...common, types: [FLOAT, HALF], second: "reversed", mode: "in place" },
    { ...common, types: [HALF, FLOAT], second: "row", mode: "new" },
  ] as const) {
    const { wholeForms, warnings } = check(each, waysOn(backend));
    expect([wholeForms, warnings.length]).toEqual([1, 0]);
  }
  const halves = { ...common, types: [HALF, FLOAT], second: "row", mode: "new" } as const;
  check(halves, waysOn(backend), { "prng.enableStochasticRounding": true });
});
