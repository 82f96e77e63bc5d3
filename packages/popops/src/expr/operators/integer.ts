/** Integer arithmetic that has no instruction, or whose instruction can trap. Operands are extended to 64 bits. */
import type { Type } from "@emu/poplar";
import { f64, type I32, type I64, i32, i64, mutable, select, whileLoop } from "@emu/poplar/internal/kernel";
import { signOf } from "./operator.js";

/** All ones where `condition`, which is 0 or 1, holds. */
export function mask(condition: I32): I64 {
  return i64.sub(0, i64.extend_i32_u(condition));
}

export function isNegative(type: Type, a: I64): I32 {
  return type.kind === "signed" ? i64.lt_s(a, 0) : i32.const(0);
}

/** The type's own bits of `a`, with zeros above them. */
export function ownBits(type: Type, a: I64): I64 {
  return type.size === 8 ? a : i64.and(a, 2 ** (8 * type.size) - 1);
}

/** `shifted`, or `beyond` where `count` is negative or at least the type's width. */
export function withinWidth(type: Type, count: I64, shifted: I64, beyond: I64 | number): I64 {
  return select(i64.lt_u(count, 8 * type.size), shifted, beyond);
}

function nonZero(divisor: I64): I64 {
  return select(i64.ne(divisor, 0), divisor, 1);
}

/** Truncates. Division by zero gives 0, and the lowest value over −1 wraps around. */
export function divide(type: Type, a: I64, b: I64): I64 {
  if (type.kind !== "signed") return select(i64.ne(b, 0), i64.div_u(a, nonZero(b)), 0);
  // For −1, 0 and 1, which are all that can trap, the product is the answer.
  const ordinary = i64.gt_u(i64.add(b, 1), 2);
  return select(ordinary, i64.div_s(a, select(ordinary, b, 1)), i64.mul(a, b));
}

/** Has the sign of `a`. It is 0 where `b` is. */
export function remainder(type: Type, a: I64, b: I64): I64 {
  return i64[`rem_${signOf(type)}`](a, nonZero(b));
}

/** Has the sign of `b`. */
export function modulo(type: Type, a: I64, b: I64): I64 {
  const rest = remainder(type, a, b);
  return select(i32.and(i64.ne(rest, 0), isNegative(type, i64.xor(rest, b))), i64.add(rest, b), rest);
}

/** `base` to the power of `exponent` read as unsigned, modulo 2^64. */
export function power(base: I64, exponent: I64): I64 {
  const [result, factor, bits] = [i64.const(1), base, exponent].map((value) => mutable(value));
  whileLoop(
    () => i64.ne(bits, 0),
    () => {
      result.set(i64.mul(result, select(i32.and(i32.wrap_i64(bits), 1), factor, 1)));
      factor.set(i64.mul(factor, factor));
      bits.set(i64.shr_u(bits, 1));
    },
  );
  return result;
}

/** Rounds down. A negative operand gives 0. */
export function squareRoot(type: Type, a: I64): I64 {
  const square = select(i32.eqz(isNegative(type, a)), a, 0);
  // Rounding to a double can carry the root up to the next integer, but never leaves it too low.
  const estimate = i64.trunc_sat_f64_u(f64.min(f64.sqrt(f64.convert_i64_u(square)), 2 ** 32 - 1));
  return i64.sub(estimate, i64.extend_i32_u(i64.gt_u(i64.mul(estimate, estimate), square)));
}
