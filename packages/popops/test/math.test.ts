import { FLOAT } from "@emu/poplar";
import { randomFloats, seededRandom } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { expr } from "../src/index.js";
import { internalExpr } from "../src/internal.js";
import { erf, evaluate, normalCdf, pow } from "./elementwise-oracle.js";

const SPECIAL = [
  0,
  1,
  2,
  3,
  0.5,
  2 ** -149,
  2 ** -126,
  88.72,
  88.73,
  103.9,
  2 ** 24 - 1,
  3.4028235e38,
  Infinity,
  Number.NaN,
].flatMap((x) => [x, -x]);
/** The float that lies nearest to a multiple of π/2. */
const HARDEST_ANGLE = 16367173 * 2 ** 72;
const COUNT = 4000;

/** Special values, random bit patterns, and evenly drawn values at three scales. */
function samples(seed) {
  const next = seededRandom(seed);
  const patterns = new Float32Array(new Uint32Array(COUNT).map(() => next() * 2 ** 32).buffer);
  const even = [1.2, 6, 160].flatMap((scale, i) => [
    ...randomFloats(seed + 10 * (i + 1), COUNT, -scale, scale),
  ]);
  return Float32Array.from([...SPECIAL, HARDEST_ANGLE, ...patterns, ...even]);
}

/** The error in units of the last place. Zeros, infinities and NaN must be exact. */
function ulps(actual, exact) {
  if (exact === 0 || !Number.isFinite(Math.fround(exact)))
    return Object.is(actual, Math.fround(exact)) ? 0 : Infinity;
  return Math.abs(actual - exact) / 2 ** Math.max(-149, Math.floor(Math.log2(Math.abs(exact))) - 23);
}

function expectWithin(bound, e, reference, ...operands) {
  const actual = evaluate(
    e,
    operands.map((values) => [FLOAT, values]),
  );
  const cases = actual.map((value, i) => {
    const at = operands.map((values) => values[i]);
    return { at, value, error: ulps(value, reference(...at)) };
  });
  expect(cases.filter(({ error }) => !(error <= bound)).slice(0, 5)).toEqual([]);
}

const all = { ...expr, ...internalExpr };
const gelu = (x) => (x === -Infinity ? -0 : x * normalCdf(x));

describe("error bounds", () => {
  test.each([
    ["Exp", 1.5, Math.exp],
    ["Exp2", 1.5, (x) => 2 ** x],
    ["Expm1", 2, Math.expm1],
    ["Log", 1, Math.log],
    ["Log1p", 1.5, Math.log1p],
    ["Sigmoid", 3, (x) => 1 / (1 + Math.exp(-x))],
    ["Tanh", 3, Math.tanh],
    ["Erf", 3, erf],
    ["Rsqrt", 1.5, (x) => 1 / Math.sqrt(x)],
    ["Round", 0, (x) => Math.sign(x) * Math.round(Math.abs(x))],
    ...["Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Asinh", "Acosh", "Atanh", "Cbrt"].map(
      (name) => [name, 0.6, Math[name.toLowerCase()]],
    ),
  ])("%s is within %d ulp", (name, bound, reference) => {
    expectWithin(bound, all[name](expr._1), reference, samples(1));
  });

  test.each([
    [-2, 12],
    [-13, 80],
  ])("GeluErf from %d up is within %d ulp", (lowest, bound) => {
    expectWithin(
      bound,
      expr.GeluErf(expr._1),
      gelu,
      samples(1).filter((x) => !(x < lowest && x > -15)),
    );
  });

  test.each([
    ["Pow", 0.6, pow],
    ["Atan2", 0.6, Math.atan2],
    ["Rem", 0, (x, y) => x % y],
  ])("%s is within %d ulp", (name, bound, reference) => {
    const x = Float32Array.from([...SPECIAL.flatMap(() => SPECIAL), ...samples(2), ...samples(3)]);
    const y = Float32Array.from([
      ...SPECIAL.flatMap((value) => SPECIAL.map(() => value)),
      ...samples(4),
      ...samples(5).reverse().map(Math.round),
    ]);
    expectWithin(bound, expr[name](expr._1, expr._2), reference, x, y);
  });
});
