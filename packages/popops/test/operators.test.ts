import { BOOL, FLOAT, HALF, INT, LONGLONG, UNSIGNED_CHAR, UNSIGNED_SHORT } from "@emu/poplar";
import { describe, expect, test } from "vitest";
import { expr } from "../src/index.js";
import { internalExpr } from "../src/internal.js";
import { convert, evaluate, evaluateAll, interesting, OPERATORS, TYPES } from "./elementwise-oracle.js";

const { _1, _2, _3, Add, Cast, Const, Divide, Gt, Mul, Select } = expr;
const all = { ...expr, ...internalExpr };

/** Every pair of interesting values, with a third. The count is odd, so the last vector is partial. */
function operandsOf(type) {
  const values = interesting(type);
  const pairs = values.flatMap((a) => values.map((b) => [a, b])).concat([[values[0], values[1]]]);
  const rows = pairs
    .slice(0, (pairs.length - 1) | 1)
    .map(([a, b], i) => [a, b, values[(i * 7) % values.length]]);
  return [0, 1, 2].map((column) => rows.map((row) => row[column]));
}

describe.each(TYPES.map((type) => [type.name, type]))("%s", (_, type) => {
  test("the exact operators agree with their definitions", () => {
    const columns = operandsOf(type);
    const defined = Object.entries(OPERATORS).flatMap(([name, { arity, on }]) =>
      on(type) ? [{ name, arity, apply: on(type) }] : [],
    );
    const results = evaluateAll(
      defined.map(({ name, arity }) => all[name](...[_1, _2, _3].slice(0, arity))),
      columns.map((values) => [type, values]),
    );
    for (const [i, { name, apply }] of defined.entries())
      expect(results[i], name).toEqual(
        columns[0].map((_, row) => apply(...columns.map((column) => column[row]))),
      );
  });

  test("casts to every type, and selects", () => {
    const values = interesting(type);
    const others = values.toReversed();
    const picks = values.map((_, i) => i % 2);
    const [selected, ...casts] = evaluateAll(
      [Select(_1, _2, _3), ...TYPES.map((to) => Cast(_1, to))],
      [
        [type, values],
        [type, others],
        [BOOL, picks],
      ],
    );
    expect(selected).toEqual(values.map((value, i) => (picks[i] ? value : others[i])));
    for (const [i, to] of TYPES.entries())
      expect(casts[i], to.name).toEqual(values.map((value) => convert(value, type, to)));
  });
});

describe("constants", () => {
  test("take the type of their neighbour, however deep", () => {
    expect(evaluate(Mul(_1, Divide(Const(1), Const(2))), [[FLOAT, [3]]])).toEqual([1.5]);
    expect(evaluate(Mul(_1, Select(1, 0.5, Gt(_1, 2))), [[HALF, [1, 3]]])).toEqual([0.5, 3]);
    expect(evaluate(Add(_1, Const(2, FLOAT)), [[LONGLONG, [2n ** 60n]]])).toEqual([2n ** 60n + 2n]);
  });

  test("that differ only in value or type do not share a result", () => {
    const halves = [Const(1, INT), Const(1, FLOAT), Const(3, FLOAT)].map((one) =>
      Mul(_1, Cast(Divide(one, 2), FLOAT)),
    );
    expect(evaluateAll(halves, [[FLOAT, [1]]])).toEqual([[0], [0.5], [1.5]]);
  });
});

test("halves are rounded after every operation", () => {
  expect(evaluate(Add(Add(_1, 1), 1), [[HALF, [2048]]])).toEqual([2048]);
});

test("a shared sub-expression is computed once", () => {
  const doubled = Array.from({ length: 100 }).reduce((e) => Add(e, e), _1);
  expect(evaluate(doubled, [[FLOAT, [1, -3]]])).toEqual([2 ** 100, -3 * 2 ** 100]);
});

test.each([
  [INT, 2047, 2047],
  [HALF, 511, 511],
  [LONGLONG, 511, 511n],
])("an expression of %s may have %d operations", (type, length, total) => {
  const chain = (count) => Array.from({ length: count }).reduce((e) => Add(e, 1), _1);
  expect(evaluate(chain(length), [[type, [0]]])).toEqual([total]);
  expect(() => evaluate(chain(length + 1), [[type, [0]]])).toThrow(
    expect.objectContaining({ code: "limit-exceeded" }),
  );
});

describe("formats that are held as bits", () => {
  const codes = Array.from({ length: 256 }, (_, code) => code);

  test.each([
    ["e4m3fn", 2 ** -9, 448, 2, Number.NaN],
    ["e4m3fnuz", 2 ** -10, 240, 1, Number.NaN],
    ["e5m2", 2 ** -16, 57344, 6, Infinity],
    ["e5m2fnuz", 2 ** -17, 57344, 1, Number.NaN],
  ])("%s", (format, least, greatest, nans, overflow) => {
    const { FromFloat8, ToFloat8 } = internalExpr;
    const values = evaluate(FromFloat8(_1, format), [[UNSIGNED_CHAR, codes]]);
    const finite = values.slice(0, 128).filter(Number.isFinite);
    expect([finite[1], finite.at(-1), values[129], values.filter(Number.isNaN).length]).toEqual([
      least,
      greatest,
      -least,
      nans,
    ]);

    const midpoints = finite.slice(1).map((value, i) => (value + finite[i]) / 2);
    const rounded = (saturate) => FromFloat8(ToFloat8(_1, format, saturate), format);
    const [plain, saturated] = evaluateAll(
      [rounded(false), rounded(true)],
      [[FLOAT, [...finite, ...midpoints, -1e9, Number.NaN]]],
    );
    const nearest = [...finite, ...midpoints.map((_, i) => finite[i + (i % 2)])];
    expect(plain).toEqual([...nearest, -overflow, Number.NaN]);
    expect(saturated).toEqual([...nearest, -greatest, Number.NaN]);
  });

  test("bfloat16 rounds to nearest even", () => {
    const bits = evaluate(internalExpr.ToBfloat16(_1), [
      [FLOAT, [1 + 2 ** -8, 1 + 3 * 2 ** -8, -3.4e38, Number.NaN]],
    ]);
    expect(bits).toEqual([0x3f80, 0x3f82, 0xff80, 0x7fc0]);
    expect(evaluate(internalExpr.FromBfloat16(_1), [[UNSIGNED_SHORT, bits]])).toEqual([
      1,
      1 + 2 ** -6,
      -Infinity,
      Number.NaN,
    ]);
  });
});
