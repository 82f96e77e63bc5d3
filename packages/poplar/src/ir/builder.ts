/**
 * Kernels are recorded by tracing: calling `i32.add(a, b)` appends the instruction to the function that is being
 * built, and returns a fresh local that holds the result. So code runs in the order in which it is written, and
 * using a value twice never computes it twice. The host's optimiser removes the locals.
 */
import {
  type Instruction,
  NARROW_LANES,
  NO_RESULT,
  type Signature,
  type Source,
  type ValueType,
} from "./code.js";

/** A constant or a local of the function being built. */
export class Value<T extends ValueType = ValueType> {
  constructor(
    readonly type: T,
    readonly source: Source,
  ) {}
}

export type I32 = Value<"i32">;
export type I64 = Value<"i64">;

export type V128 = Value<"v128">;

/** A value, or a number that stands for a constant. For a vector, the constant fills every lane. */
export type Operand<T extends ValueType> = Value<T> | number | bigint;

/** A local that can be assigned again. An instruction that is given it reads what it holds at that point. */
export class Mutable<T extends ValueType = ValueType> extends Value<T> {
  set(value: Operand<T>): void {
    currentFunction().record("copy", [this.type], [value], this.source as number);
  }
}

/** Something that can be called: a function with a body, or one that the host supplies under `name`. */
export interface Callee extends Signature {
  readonly body?: (...params: Value[]) => unknown;
}

/** A constant with the bits of `array`. */
export function constantOf<T extends ValueType>(type: T, array: ArrayBufferView): Value<T> {
  return new Value(type, { type, words: Array.from(new Int32Array(array.buffer)) });
}

export function scalarConstant<T extends ValueType>(type: T, value: number | bigint): Value<T> {
  if (type === "i32")
    return new Value(type, {
      type,
      words: [typeof value === "bigint" ? Number(BigInt.asIntN(32, value)) : value | 0],
    });
  if (type === "i64") return constantOf(type, BigInt64Array.of(BigInt(value)));
  if (type === "f32") return constantOf(type, Float32Array.of(Number(value)));
  if (type === "f64") return constantOf(type, Float64Array.of(Number(value)));
  throw new TypeError("A vector constant needs a lane type: write f32x4.const(…), for example.");
}

/** What was recorded with wide vectors means something only with four lanes. */
export class NotLanewise extends TypeError {}

/** The instructions that treat every 32-bit lane alike, however many there are. */
const LANEWISE =
  /^(copy|select|v128\.\w+|[if]32x4\.(?!shuffle|\w+_lane|extend|demote)\w+|load\.(v128|16x4_.|32_splat)|store\.(v128|16x4))$/;

const NO_IMMEDIATES: readonly number[] = [];

export class FunctionBuilder {
  readonly code: Instruction[] = [];
  readonly locals: (ValueType | "wide")[];
  /** Open blocks, which branches count outward. */
  depth = 0;
  /** The lanes of the vectors that are recorded now. */
  lanes = NARROW_LANES;

  constructor(
    params: readonly ValueType[],
    /** The most lanes that the back end takes. */
    readonly widest: number,
    /** The index of a function in the kernel. */
    readonly indexOf: (callee: Callee) => number,
  ) {
    this.locals = [...params];
  }

  newLocal(type: ValueType): number {
    return this.locals.push(type === "v128" && this.lanes > NARROW_LANES ? "wide" : type) - 1;
  }

  record(
    op: string,
    types: readonly ValueType[],
    operands: readonly Operand<ValueType>[],
    result = NO_RESULT,
    immediates = NO_IMMEDIATES,
  ): void {
    const args = types.map((type, i) => {
      const operand = operands[i];
      const value = operand instanceof Value ? operand : scalarConstant(type, operand);
      if (value.type !== type) throw new TypeError(`Expected ${type}, but got ${value.type}.`);
      return value.source;
    });
    const isWide = this.lanes > NARROW_LANES && (types.includes("v128") || this.locals[result] === "wide");
    if (isWide && !(LANEWISE.test(op) && this.locals[result] !== "v128" && args.every(isUniform)))
      throw new NotLanewise(`${op} cannot be recorded with wide vectors.`);
    this.code.push({ op, args, result, immediates, isWide });
  }
}

function isUniform(source: Source): boolean {
  return (
    typeof source === "number" ||
    source.type !== "v128" ||
    source.words.every((word) => word === source.words[0])
  );
}

let current: FunctionBuilder | undefined;

export function currentFunction(): FunctionBuilder {
  if (!current) throw new TypeError("Instructions can be emitted only while a function's body runs.");
  return current;
}

/** Runs `callee`'s body, which records its instructions in `fn`. */
export function trace(callee: Callee, fn: FunctionBuilder): void {
  const outer = current;
  current = fn;
  try {
    const result = callee.body?.(...callee.params.map((type, i) => new Value(type, i)));
    if (callee.result) fn.record("return", [callee.result], [result as Value]);
  } finally {
    current = outer;
  }
}

/** Emits one instruction that has a result. */
export function instruction<R extends ValueType>(
  op: string,
  types: readonly ValueType[],
  operands: readonly Operand<ValueType>[],
  result: R,
  immediates?: readonly number[],
): Value<R> {
  const fn = currentFunction();
  const local = fn.newLocal(result);
  fn.record(op, types, operands, local, immediates);
  return new Value(result, local);
}

/** Emits one instruction that has none. */
export function statement(
  op: string,
  types: readonly ValueType[] = [],
  operands: readonly Operand<ValueType>[] = [],
  immediates?: readonly number[],
): void {
  currentFunction().record(op, types, operands, NO_RESULT, immediates);
}

/** A local that starts as `initial`. */
export function mutable<T extends ValueType>(initial: Value<T>): Mutable<T> {
  return new Mutable(initial.type, instruction("copy", [initial.type], [initial], initial.type).source);
}

/** The makers of the instructions `shape.name`, by name. */
export function named<const N extends string, F>(
  shape: string,
  names: readonly N[],
  make: (op: string) => F,
): Record<N, F> {
  return Object.fromEntries(names.map((name) => [name, make(`${shape}.${name}`)])) as Record<N, F>;
}
