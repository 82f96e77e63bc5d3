import { readFileSync } from "node:fs";
import * as poplar from "@emu/poplar";
import { describe, expect, test } from "vitest";
import { expr } from "../src/index.js";
import { operatorExpr } from "../src/internal.js";

const { FLOAT, INT, LONGLONG, BOOL, PoplarError, Type } = poplar;
const { _1, _2, Add, Const, PlaceHolder } = expr;

const golden = (name) => JSON.parse(readFileSync(new URL(`fixtures/${name}.json`, import.meta.url), "utf8"));
const typeNamed = (name) => Object.values(poplar).find((type) => type instanceof Type && type.name === name);
const toNumber = (text) => Number(text.replace("inf", "Infinity"));

function build(node) {
  if (node.placeholder) return PlaceHolder(node.placeholder);
  if (node.cast) return expr.Cast(build(node.cast), typeNamed(node.type));
  if (node.op) return expr[node.op](...node.args.map(build));
  const type = typeNamed(node.type);
  return Const(type.isFloatingPoint() ? toNumber(node.const) : BigInt(node.const), type);
}

function attempt(action) {
  try {
    return action();
  } catch (error) {
    expect(error).toBeInstanceOf(PoplarError);
    return "throws";
  }
}

/** What we do instead of the C++, by the id of the case. */
const DIFFERENCES = [
  {
    why: "E7: a long that no double equals throws, as a long long does",
    ids: ["integer-24", "integer-27", "wide-02", "wide-04", "wide-05", "wide-08", "wide-10"],
    results: { asDouble: "throws" },
  },
  {
    why: "E3: -nan prints as nan, since a JavaScript NaN has no sign",
    ids: ["float-40"],
    results: { name: "nanzf", print: "Const(nan.f)", printFlat: "Const(nan.f)", printValue: "nan.f" },
  },
];

describe("golden expressions", () => {
  for (const { id, expr: tree, inputTypes, ...recorded } of golden("expr")) {
    const difference = DIFFERENCES.find(({ ids }) => ids.includes(id));
    test(difference ? `${id} (${difference.why})` : id, () => {
      const expected = { ...recorded, ...difference?.results };
      const results = {
        name: () => build(tree).name(inputTypes.map(typeNamed)),
        print: () => build(tree).print(),
        printFlat: () => build(tree).print({ pretty: false }),
        printValue: () => build(tree).printValue(),
        asDouble: () => build(tree).getDataAsDouble(),
        asUnsigned: () => build(tree).getDataForUnsignedIntegral(),
      };
      for (const [key, text] of Object.entries(expected)) {
        const parse =
          text === "throws" ? String : ({ asDouble: toNumber, asUnsigned: BigInt }[key] ?? String);
        expect(attempt(results[key]), key).toBe(parse(text));
      }
    });
  }

  test.each(golden("expr-ops"))("$op", ({ op, arity, inName, inPrint }) => {
    const e = expr[op](...new Array(arity).fill(_1));
    expect(e.name([INT]).split("u_")[0]).toBe(inName);
    expect(e.print().split("(")[0]).toBe(inPrint);
    expect(operatorExpr(inName, ...new Array(arity).fill(_1)).deepEquals(e)).toBe(true);
  });

  for (const { id, a, b, deepEquals } of golden("expr-equals")) {
    const unsigned = id === "nan-sign";
    test(unsigned ? `${id} (E6: a JavaScript NaN has no sign, so all NaNs are equal)` : id, () => {
      expect(expr.deepEquals(build(a), build(b))).toBe(unsigned || deepEquals);
      expect(build(b).deepEquals(build(a))).toBe(unsigned || deepEquals);
    });
  }
});

test("an untyped constant takes its type from its value", () => {
  const types = [1, 1.5, -0, true, 1n, 2 ** 31, 1e30].map((value) => Const(value).getType());
  expect(types).toEqual([INT, FLOAT, FLOAT, BOOL, LONGLONG, LONGLONG, FLOAT]);
});

test("an expression that doubles at every level is compared quickly, and refuses to print", () => {
  const doubled = () => Array.from({ length: 100 }).reduce((e) => Add(e, e), _1);
  expect(expr.deepEquals(doubled(), doubled())).toBe(true);
  expect(() => doubled().print()).toThrow(expect.objectContaining({ code: "limit-exceeded" }));
});

test.each([
  ["invalid-index", () => PlaceHolder(0)],
  ["invalid-index", () => _2.name([FLOAT])],
  ["argument-count", () => Add(_1)],
  ["invalid-argument", () => operatorExpr("Add", _1, _1)],
  ["invalid-argument", () => Add(_1, "2")],
  ["value-out-of-range", () => Const(0.5, INT)],
  ["unsupported-type", () => Const(0, poplar.QUARTER)],
  ["limit-exceeded", () => Array.from({ length: 3000 }).reduce((e) => Add(e, 1), _1)],
])("%s: %s", (code, action) => {
  expect(action).toThrow(expect.objectContaining({ code }));
});
