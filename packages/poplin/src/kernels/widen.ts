/** Narrow operands are widened once for each vertex, so that the inner loops see only whole lanes. */
import { Input, Output, SIGNED_CHAR, type Type, Vector, type VertexType } from "@emu/poplar";
import { QUARTER_FORMATS } from "@emu/poplar/internal";
import {
  type Cursor,
  cachedKernel,
  f32x4,
  forIndependentLanes,
  type I32,
  i32,
  i32x4,
  type Pointer,
  select,
  type V128,
  v128,
} from "@emu/poplar/internal/kernel";
import { lanesOf } from "./lanes.js";

const FRACTION_BITS = 23;
const BIAS = 127;
const QUARTER_SIGN = 0x80;

function powerOfTwo(exponent: I32): V128 {
  return i32x4.splat(i32.shl(i32.add(exponent, BIAS), FRACTION_BITS));
}

/** From a quarter's bits to its value, in the format and scale that `metadata` holds when the vertex runs. */
function quarterDecoder(metadata: Pointer): (bits: V128) => V128 {
  const { F143, F152 } = QUARTER_FORMATS;
  const byte = metadata.as(SIGNED_CHAR).loadInt();
  const isF143 = i32.lt_s(byte, 0);
  const shift = select(
    isF143,
    i32.const(FRACTION_BITS - F143.fractionBits),
    FRACTION_BITS - F152.fractionBits,
  );
  const rebias = powerOfTwo(select(isF143, i32.const(BIAS - F143.bias), BIAS - F152.bias));
  const scale = powerOfTwo(i32.shr_s(i32.shl(byte, 26), 26));
  return (bits) => {
    const magnitude = f32x4.mul(f32x4.mul(i32x4.shl(v128.andnot(bits, QUARTER_SIGN), shift), rebias), scale);
    const value = v128.or(magnitude, i32x4.shl(v128.and(bits, QUARTER_SIGN), 24));
    // The sign alone stands for NaN, and a lane of all ones is one.
    return v128.or(value, i32x4.eq(bits, QUARTER_SIGN));
  };
}

export function widenInto(
  copy: Pointer,
  source: Pointer,
  length: I32,
  decode = (lanes: V128): V128 => lanes,
): void {
  forIndependentLanes(length, (index, count) =>
    copy.plus(index).storeLanes(decode(source.plus(index).loadLanes(count)), count),
  );
}

/** Widens the input of a whole product, once for all the product's vertices. */
export function widenKernel(type: Type): VertexType {
  const name = `poplin::Widen<${type}>`;
  return cachedKernel(name, () => ({
    name,
    fields: { in: Input(Vector(type)), out: Output(Vector(lanesOf(type).type)) },
    emit: (v) => widenInto(v.out, v.in, v.in.length),
    cycles: () => 0,
  }));
}

/** An operand as whole lanes: itself, or a copy that it takes from `scratch`. */
export function widened(edge: Pointer, metadata: Pointer | undefined, scratch: Cursor): Pointer {
  if (edge.type.size >= 4) return edge;
  const copy = scratch.as(lanesOf(edge.type).type).withAddress(i32.add(scratch.address, 0));
  widenInto(copy, edge, edge.length, metadata && quarterDecoder(metadata));
  scratch.advance(edge.length);
  return copy;
}
