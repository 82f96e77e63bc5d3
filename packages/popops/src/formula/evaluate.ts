/** Emits the arithmetic of one instruction of a formula. */
import { BOOL, HALF, type Type } from "@emu/poplar";
import { getOrCreate, integerRange, range } from "@emu/poplar/internal";
import {
  defineFunction,
  f32,
  f32x4,
  half,
  type I64,
  i32x4,
  i64,
  type V128,
  type Value,
  v128,
} from "@emu/poplar/internal/kernel";
import { mask } from "../expr/operators/integer.js";
import { type Operator, signOf } from "../expr/operators/operator.js";
import { LANES, type Lanes, toScalars, toVector } from "./lanes.js";

/** Rounds floats to halves, and cuts integers to the type's width. */
function narrow(vector: V128, type: Type): V128 {
  if (type === HALF) return half.round(vector);
  if (type === BOOL || type.size === 4) return vector;
  if (type.kind === "unsigned") return v128.and(vector, 2 ** (8 * type.size) - 1);
  const spare = 32 - 8 * type.size;
  return i32x4.shr_s(i32x4.shl(vector, spare), spare);
}

function fromFloats(x: V128, to: Type): Lanes {
  if (to === BOOL) return f32x4.ne(x, 0);
  if (to.kind === "float") return narrow(x, to);
  const sign = signOf(to);
  if (to.size === 8)
    return range(LANES).map((lane) => i64[`trunc_sat_f32_${sign}`](f32x4.extract_lane(x, lane)));
  if (to.size === 4) return i32x4[`trunc_sat_f32x4_${sign}`](x);
  const [min, max] = integerRange(to);
  return i32x4.min_s(i32x4.max_s(i32x4.trunc_sat_f32x4_s(x), min), max);
}

function fromLongs(scalars: readonly I64[], from: Type, to: Type): Lanes {
  if (to.size === 8) return scalars;
  if (to === BOOL) return toVector(scalars.map((scalar) => mask(i64.ne(scalar, 0))));
  if (to.kind !== "float") return narrow(toVector(scalars), to);
  const convert = f32[`convert_i64_${signOf(from)}`];
  const floats = scalars.reduce(
    (vector, scalar, lane) => f32x4.replace_lane(vector, lane, convert(scalar)),
    f32x4.const(0),
  );
  return narrow(floats, to);
}

export function emitCast(lanes: Lanes, from: Type, to: Type): Lanes {
  if (Array.isArray(lanes)) return fromLongs(lanes, from, to);
  if (from.kind === "float") return fromFloats(lanes as V128, to);
  const integers = from === BOOL ? v128.and(lanes as V128, 1) : (lanes as V128);
  if (to === BOOL) return i32x4.ne(integers, 0);
  if (to.size === 8) return toScalars(integers, from);
  if (to.kind !== "float") return narrow(integers, to);
  return narrow(f32x4[`convert_i32x4_${from.size === 4 ? signOf(from) : "s"}`](integers), to);
}

type Emitter<T extends "v128" | "i64"> = (...operands: Value<T>[]) => Value<T>;

const functions = new Map<string, unknown>();

/** `emit` as a function of its own, which each kernel holds once. */
function outlined<T extends "v128" | "i64">(
  operator: Operator,
  type: Type,
  register: T,
  emit: Emitter<T>,
): Emitter<T> {
  const name = `${operator.name}<${type}>`;
  const params = new Array<T>(operator.arity).fill(register);
  return getOrCreate(functions, name, () =>
    defineFunction(name, params, register, emit as never),
  ) as Emitter<T>;
}

function scalarEmitter(operator: Operator, type: Type): Emitter<"i64"> {
  const scalar = operator.scalar as NonNullable<Operator["scalar"]>;
  return (...operands) => scalar(type, ...operands);
}

function laneByLane(emit: Emitter<"i64">, operands: readonly Lanes[], types: readonly Type[]): I64[] {
  const scalars = operands.map((lanes, i) => toScalars(lanes, types[i]));
  return range(LANES).map((lane) => emit(...scalars.map((operand) => operand[lane])));
}

function vectorEmitter(operator: Operator, types: readonly Type[]): Emitter<"v128"> {
  const [type] = types;
  const { bool, float, vector } = operator;
  if (type.kind === "bool" || type.kind === "float") return (type === BOOL ? bool : float) as Emitter<"v128">;
  if (vector) return (...operands) => vector(type, ...operands);
  return (...operands) => toVector(laneByLane(scalarEmitter(operator, type), operands, types));
}

/** The operators that can take finite halves past even the largest float. */
const EXPONENTIAL = new Set(["EXPONENT", "EXPONENT_MINUS_ONE", "EXPONENT2", "POWER", "SINH", "COSH"]);

/** The lanes in which such an operator's exact result is finite. A power of 0 is infinite, if it is too large at all. */
function hasFinitePower(operands: readonly V128[]): V128 {
  return operands.reduce((lanes, x) => v128.and(lanes, half.finiteLanes(x)), f32x4.ne(operands[0], 0));
}

/** Applies `operator` to operands of the given `types`. `compact` trades speed for short code. */
export function emitOperator(
  operator: Operator,
  operands: readonly Lanes[],
  types: readonly Type[],
  compact: boolean,
): Lanes {
  const [type] = types;
  const isCalled = compact || operator.long;
  if (type.size === 8) {
    const emit = scalarEmitter(operator, type);
    const scalars = laneByLane(isCalled ? outlined(operator, type, "i64", emit) : emit, operands, types);
    return operator.result ? toVector(scalars) : scalars;
  }
  const emit = vectorEmitter(operator, types);
  const result = (isCalled ? outlined(operator, type, "v128", emit) : emit)(...(operands as V128[]));
  if (type === HALF && EXPONENTIAL.has(operator.name))
    return half.round(result, () => hasFinitePower(operands as V128[]));
  return operator.exact ? result : narrow(result, operator.result ?? type);
}
