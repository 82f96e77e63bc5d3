/** Small pieces that the functions of this folder share. */
import { f32x4, f64x2, i32x4, i64x2, type Operand, type V128, v128 } from "@emu/poplar/internal/kernel";

export const SIGN = 0x80000000;

/** `coefficients[0] + coefficients[1]·x + …`, in the lanes of `shape`. */
export function polynomial(
  shape: typeof f32x4 | typeof f64x2,
  x: V128,
  coefficients: readonly number[],
): V128 {
  const horner = (terms: readonly number[], at: V128): V128 =>
    terms
      .slice(0, -1)
      .reduceRight((sum, term) => shape.add(shape.mul(sum, at), term), shape.const(terms[terms.length - 1]));
  if (coefficients.length < 5) return horner(coefficients, x);
  // Even and odd powers make two short chains, which the host overlaps. The constant comes last, for accuracy.
  const square = shape.mul(x, x);
  const [odd, even] = [0, 1].map((parity) =>
    horner(
      coefficients.slice(1).filter((_, i) => i % 2 === parity),
      square,
    ),
  );
  return shape.add(shape.add(shape.mul(odd, x), shape.mul(even, square)), coefficients[0]);
}

/** The first `length` coefficients of a power series. */
export function series(length: number, coefficient: (power: number) => number): number[] {
  return Array.from({ length }, (_, power) => coefficient(power));
}

export function factorial(n: number): number {
  return n < 2 ? 1 : n * factorial(n - 1);
}

/** Floats: `a` in the lanes that `mask` sets, and `b` in the others. */
export function where(mask: V128, a: Operand<"v128">, b: Operand<"v128">): V128 {
  const vector = (value: Operand<"v128">): V128 =>
    typeof value === "object" ? value : f32x4.const(Number(value));
  return v128.bitselect(vector(a), vector(b), mask);
}

/** Floats: `value`, negated where `x` has its sign bit set. */
export function flipSign(value: V128, x: V128): V128 {
  return v128.xor(value, v128.and(x, SIGN));
}

/** Computes on four floats as two pairs of doubles, and rounds once. */
export function inDoubles(operands: readonly V128[], compute: (...pairs: V128[]) => V128): V128 {
  const pair = (floats: readonly V128[]): V128 =>
    f32x4.demote_f64x2_zero(compute(...floats.map((x) => f64x2.promote_low_f32x4(x))));
  return i64x2.shuffle(pair(operands), pair(operands.map((x) => i32x4.shuffle(x, x, [2, 3, 2, 3]))), [0, 2]);
}
