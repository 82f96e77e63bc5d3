/** What element-wise operators mean, one value at a time. */
import { BOOL, FLOAT, HALF, QUARTER, QUARTER_METADATA } from "@emu/poplar";
import { DEVICE_TYPES, halfToNumber, integerRange, numberToHalf } from "@emu/poplar/internal";
import { Harness } from "@emu/testing";
import { map } from "../src/index.js";

export const TYPES = DEVICE_TYPES.filter((type) => type !== QUARTER && type !== QUARTER_METADATA);

/** The values of each expression, on inputs given as [type, values]. */
export function evaluateAll(exprs, inputs) {
  const h = new Harness(1);
  const tensors = inputs.map(([type, values]) => h.input(type, [values.length], values));
  return h.run(exprs.map((e) => map(h.graph, e, tensors, h.prog))).outputs;
}

export const evaluate = (e, inputs) => evaluateAll([e], inputs)[0];

/** 1 − erf x for x ≥ 2, by its continued fraction. */
function erfcTail(x) {
  let fraction = x;
  for (let k = 200; k > 0; k--) fraction = x + k / 2 / fraction;
  return Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction;
}

export function erf(x) {
  if (Math.abs(x) >= 2) return Math.sign(x) * (1 - erfcTail(Math.abs(x)));
  let total = 0;
  for (let k = 0, term = 1; k < 60; k++, term *= (-x * x) / k) total += term / (2 * k + 1);
  return (x * total * 2) / Math.sqrt(Math.PI);
}

export const normalCdf = (x) => (x < -3 ? erfcTail(-x / Math.SQRT2) / 2 : (1 + erf(x / Math.SQRT2)) / 2);

/** C's, which differs from JavaScript's where the base is ±1. */
export const pow = (x, y) => (x === 1 || (x === -1 && Math.abs(y) === Infinity) ? 1 : x ** y);

/** A number rounded to a float type, or a bigint wrapped to an integer type, as the host sees it. */
function fit(value, type) {
  if (typeof value === "boolean") return Number(value);
  if (type === FLOAT) return Math.fround(value);
  if (type === HALF) return halfToNumber(numberToHalf(Math.fround(value)));
  const wrapped = (type.kind === "signed" ? BigInt.asIntN : BigInt.asUintN)(8 * type.size, value);
  return type.size === 8 ? wrapped : Number(wrapped);
}

export function convert(value, from, to) {
  if (to === BOOL) return Number(Number(value) !== 0);
  if (to.kind === "float") return fit(Number(value), to);
  if (from.kind !== "float") return fit(BigInt(value), to);
  const [min, max] = integerRange(to);
  return fit(value <= min ? min : value >= max ? max : BigInt(Math.trunc(value) || 0), to);
}

export function interesting(type) {
  if (type === BOOL) return [0, 1, 1, 0, 1];
  if (type.kind === "float")
    return [
      0,
      -0,
      1,
      -1,
      0.5,
      2.5,
      -3.5,
      0.1,
      1e-7,
      300.7,
      -70000,
      3e9,
      1e30,
      Infinity,
      -Infinity,
      Number.NaN,
    ].map((x) => fit(x, type));
  const [min, max] = integerRange(type);
  const width = BigInt(8 * type.size);
  return [0n, 1n, 2n, 3n, 7n, -1n, -2n, -7n, 100n, width - 1n, width, min, min + 1n, max, max / 3n].map((x) =>
    fit(x, type),
  );
}

const unsigned = (a, type) => BigInt.asUintN(8 * type.size, a);
const inWidth = (count, type) => count >= 0n && count < 8 * type.size;
const wrappedPower = (a, b) =>
  b === 0n ? 1n : BigInt.asUintN(64, wrappedPower(a, b / 2n) ** 2n * (b % 2n ? a : 1n));
const sign = (a) => Number(a > 0) - Number(a < 0);
const nearestEven = (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x));

function integerRoot(a) {
  let root = 0n;
  for (let bit = 1n << 32n; bit > 0n; bit /= 2n) if ((root + bit) ** 2n <= a) root += bit;
  return root;
}

/** `on(type)` gives the operator for that type, if it has one. Integer forms get bigints, and then the type. */
function operator(arity, forms) {
  const on = (type) => {
    const form = forms[type.kind] ?? (type.kind.endsWith("signed") ? forms.integer : undefined);
    const widen = type.kind === "float" ? Number : BigInt;
    return form && ((...operands) => fit(form(...operands.slice(0, arity).map(widen), type), type));
  };
  return { arity, on };
}

const numeric = (arity, form) => operator(arity, { float: form, integer: form });
const comparison = (form) => operator(2, { float: form, integer: form, bool: form });
/** Unlike `Math.max` and `Math.min`, these keep `a` where the operands are equal or unordered. */
const raised = (a, b) => [a, b][Number(a < b)];
const lowered = (a, b) => [a, b][Number(b < a)];

/** Those whose results are exactly defined. */
export const OPERATORS = {
  Abs: operator(1, { float: (x) => Math.abs(x), integer: (a) => (a < 0n ? -a : a) }),
  BitwiseNot: operator(1, { integer: (a) => ~a }),
  Ceil: operator(1, { float: Math.ceil }),
  CountLeadingZeros: operator(1, {
    integer: (a, type) => BigInt(8 * type.size - unsigned(a, type).toString(2).replace(/^0/, "").length),
  }),
  Floor: operator(1, { float: Math.floor }),
  Inv: operator(1, { float: (x) => 1 / x }),
  IsFinite: operator(1, { float: Number.isFinite }),
  IsInf: operator(1, { float: (x) => Math.abs(x) === Infinity }),
  IsNaN: operator(1, { float: Number.isNaN }),
  Not: operator(1, { bool: (a) => !a }),
  Neg: numeric(1, (a) => -a),
  NearbyInt: operator(1, { float: nearestEven }),
  Popcount: operator(1, {
    integer: (a, type) => BigInt(unsigned(a, type).toString(2).replaceAll("0", "").length),
  }),
  Relu: operator(1, { float: (x) => raised(0, x), integer: (a) => (a > 0n ? a : 0n) }),
  ReluKeepingNaN: operator(1, { float: (x) => raised(x, 0) }),
  Signum: operator(1, { float: sign, integer: (a) => BigInt(sign(a)) }),
  Sqrt: operator(1, { float: Math.sqrt, integer: integerRoot }),
  Square: numeric(1, (a) => a * a),
  Trunc: operator(1, { float: Math.trunc }),
  Add: numeric(2, (a, b) => a + b),
  Sub: numeric(2, (a, b) => a - b),
  Mul: numeric(2, (a, b) => a * b),
  Divide: operator(2, { float: (a, b) => a / b, integer: (a, b) => b && a / b }),
  Rem: operator(2, { float: (a, b) => a % b, integer: (a, b) => b && a % b }),
  Mod: operator(2, { integer: (a, b) => b && ((a % b) + b) % b }),
  Pow: operator(2, { integer: (a, b) => (b < 0n ? 0n : wrappedPower(a, b)) }),
  TruncatedPow: operator(2, {
    integer: (a, b) => (b >= 0n ? wrappedPower(a, b) : a * a === 1n ? wrappedPower(a, -b) : 0n),
  }),
  BitwiseAnd: operator(2, { integer: (a, b) => a & b }),
  BitwiseOr: operator(2, { integer: (a, b) => a | b }),
  BitwiseXor: operator(2, { integer: (a, b) => a ^ b }),
  BitwiseXnor: operator(2, { integer: (a, b) => ~(a ^ b) }),
  Shl: operator(2, { integer: (a, b, type) => (inWidth(b, type) ? a << b : 0n) }),
  Shr: operator(2, { integer: (a, b, type) => (inWidth(b, type) ? unsigned(a, type) >> b : 0n) }),
  ShrSE: operator(2, { signed: (a, b, type) => a >> (inWidth(b, type) ? b : 64n) }),
  Equal: comparison((a, b) => a === b),
  NotEqual: comparison((a, b) => a !== b),
  Lt: comparison((a, b) => a < b),
  Lte: comparison((a, b) => a <= b),
  Gt: comparison((a, b) => a > b),
  Gte: comparison((a, b) => a >= b),
  And: operator(2, { bool: (a, b) => a & b }),
  Or: operator(2, { bool: (a, b) => a | b }),
  Max: comparison((a, b) => (Number.isNaN(a) ? b : raised(a, b))),
  Min: comparison((a, b) => (Number.isNaN(a) ? b : lowered(a, b))),
  MaxKeepingNaN: operator(2, { float: (a, b) => Math.max(a, b) }),
  MinKeepingNaN: operator(2, { float: (a, b) => Math.min(a, b) }),
  VarianceToInvStdDev: operator(2, { float: (a, b) => 1 / Math.fround(Math.sqrt(Math.fround(a + b))) }),
  InvStdDevToVariance: operator(2, { float: (a, b) => Math.fround(1 / Math.fround(a * a)) - b }),
  Clamp: numeric(3, (x, low, high) => lowered(raised(x, low), high)),
};
