/** Halves in registers are floats. These conversions are exact, and only an overflow takes a branch. */

import { mutable, type V128 } from "../ir/builder.js";
import { when } from "../ir/control.js";
import { memory } from "../ir/memory.js";
import { f32x4, i32x4, v128 } from "../ir/vector.js";
import { HALF_MAX } from "../target/half.js";
import { HALF_OVERFLOW_ADDRESS } from "../vertex/codelet.js";
import { currentKernel } from "./context.js";
import { randomLanes } from "./random.js";
import { emitSuspect } from "./suspects.js";

const SIGN = 0x80000000;
const EXPONENT = 0x7f800000;
/** A float has 13 more fraction bits than a half, and its exponent's bias is 112 higher. */
const EXTRA_BITS = 13;
const REBIAS = 2 ** 112;

/** Four floats, from four halves' bits that were sign-extended to 32-bit lanes. */
function widen(bits: V128): V128 {
  const value = f32x4.mul(v128.and(i32x4.shl(bits, EXTRA_BITS), 0x8fffe000), REBIAS);
  return v128.or(value, v128.and(f32x4.gt(f32x4.abs(value), HALF_MAX), EXPONENT));
}

function finiteLanes(value: V128): V128 {
  return f32x4.lt(f32x4.abs(value), Infinity);
}

/**
 * Four floats, each rounded to a value that a half can hold, as the engine's options say. A lane that is too large
 * is reported if its exact value is finite. `isExactlyFinite` emits that mask, where even a float may have overflowed.
 */
function round(value: V128, isExactlyFinite = (): V128 => finiteLanes(value)): V128 {
  const { stochasticRounding, observer, onRounding } = currentKernel();
  onRounding();
  const magnitude = v128.andnot(value, SIGN);
  const power = i32x4.min_s(
    i32x4.max_s(v128.and(value, EXPONENT), f32x4.const(2 ** -14)),
    f32x4.const(2 ** 16),
  );
  let rounded: V128;
  if (stochasticRounding) {
    const step = f32x4.mul(power, 2 ** -10);
    const noise = f32x4.mul(
      f32x4.convert_i32x4_s(i32x4.shr_u(randomLanes(), 32 - EXTRA_BITS)),
      2 ** -EXTRA_BITS,
    );
    rounded = f32x4.mul(f32x4.floor(f32x4.add(f32x4.div(magnitude, step), noise)), step);
  } else {
    // The sum's last bit is worth the half's last bit, so the float adder does the rounding.
    const shifter = i32x4.add(power, EXTRA_BITS << 23);
    rounded = f32x4.sub(f32x4.add(magnitude, shifter), shifter);
  }
  const overflows = f32x4.gt(rounded, HALF_MAX);
  const limited = mutable(rounded);
  when(v128.any_true(overflows), () => {
    observer?.halfOverflow(value, overflows);
    when(v128.any_true(v128.and(overflows, isExactlyFinite())), () => emitSuspect("halfOverflow"));
    limited.set(v128.bitselect(memory.load("32_splat", 0, HALF_OVERFLOW_ADDRESS), rounded, overflows));
  });
  return v128.or(limited, v128.and(value, SIGN));
}

/** The bits of four floats that halves hold exactly, each at the bottom of its lane. */
function pack(value: V128): V128 {
  const magnitude = v128.and(i32x4.shr_u(f32x4.mul(value, 1 / REBIAS), EXTRA_BITS), 0x7fff);
  return v128.or(magnitude, v128.and(i32x4.shr_u(value, 16), 0x8000));
}

export const half = { widen, round, pack, finiteLanes };
