/**
 * The emitter works like a tracer: calling `i32.add(a, b)` appends the instruction to the function that
 * is being built, and returns a fresh local that holds the result. So code runs in the order in which it is
 * written, and using a value twice never computes it twice. The host's optimiser removes the locals.
 */
import { bytesOf, signedLeb, TYPE_CODES, unsignedLeb, type ValueType } from "./encoding.js";

/** A constant or a local of the function being built. */
export class Value<T extends ValueType = ValueType> {
  constructor(
    readonly type: T,
    /** The instruction that pushes it. */
    readonly code: readonly number[],
  ) {}
}

export type I32 = Value<"i32">;
export type I64 = Value<"i64">;
export type F32 = Value<"f32">;
export type F64 = Value<"f64">;
export type V128 = Value<"v128">;

/** A value, or a number that stands for a constant. For a vector, the constant fills every lane. */
export type Operand<T extends ValueType> = Value<T> | number | bigint;

/** A local that can be assigned again. An instruction that is given it reads what it holds at that point. */
export class Mutable<T extends ValueType = ValueType> extends Value<T> {
  set(value: Operand<T>): void {
    const fn = currentFunction();
    fn.push(this.type, value);
    fn.emit([0x21, ...this.code.slice(1)]);
  }
}

export interface Signature {
  readonly params: readonly ValueType[];
  readonly result: ValueType | undefined;
}

/** Something that can be called: a function with a body, or one that the host supplies under `name`. */
export interface Callee extends Signature {
  readonly name: string;
  readonly body?: (...params: Value[]) => unknown;
}

export function scalarConstant<T extends ValueType>(type: T, value: number | bigint): Value<T> {
  if (type === "i32") return new Value(type, [0x41, ...signedLeb(BigInt.asIntN(32, BigInt(value)))]);
  if (type === "i64") return new Value(type, [0x42, ...signedLeb(BigInt.asIntN(64, BigInt(value)))]);
  if (type === "f32") return new Value(type, [0x43, ...bytesOf(Float32Array.of(Number(value)))]);
  if (type === "f64") return new Value(type, [0x44, ...bytesOf(Float64Array.of(Number(value)))]);
  throw new TypeError("A vector constant needs a lane type: write f32x4.const(…), for example.");
}

export class FunctionBuilder {
  readonly code: number[] = [];
  readonly locals: ValueType[] = [];
  /** Where in `code` each call's function index goes, once the module has numbered its functions. */
  readonly calls: { at: number; callee: Callee }[] = [];
  /** Open blocks, which branches count outward. */
  depth = 0;

  constructor(readonly callee: Callee) {}

  emit(bytes: readonly number[]): void {
    for (const byte of bytes) this.code.push(byte);
  }

  push(type: ValueType, operand: Operand<ValueType>): void {
    const value = operand instanceof Value ? operand : scalarConstant(type, operand);
    if (value.type !== type) throw new TypeError(`Expected ${type}, but got ${value.type}.`);
    this.emit(value.code);
  }

  /** Moves the top of the stack into a new local. */
  pop<T extends ValueType>(type: T): Mutable<T> {
    const index = unsignedLeb(this.callee.params.length + this.locals.length);
    this.locals.push(type);
    this.emit([0x21, ...index]);
    return new Mutable(type, [0x20, ...index]);
  }

  encodeLocals(): number[][] {
    return this.locals.map((type) => [1, TYPE_CODES[type]]);
  }
}

let current: FunctionBuilder | undefined;

export function currentFunction(): FunctionBuilder {
  if (!current) throw new TypeError("Instructions can be emitted only while a function's body runs.");
  return current;
}

/** Runs `callee`'s body, and returns the instructions that it emitted. */
export function trace(callee: Callee): FunctionBuilder {
  const outer = current;
  const fn = new FunctionBuilder(callee);
  current = fn;
  try {
    const result = callee.body?.(
      ...callee.params.map((type, i) => new Value(type, [0x20, ...unsignedLeb(i)])),
    );
    if (callee.result) fn.push(callee.result, result as Value);
  } finally {
    current = outer;
  }
  return fn;
}

/** Emits one instruction that has a result. */
export function instruction<R extends ValueType>(
  opcode: readonly number[],
  types: readonly ValueType[],
  operands: readonly Operand<ValueType>[],
  result: R,
): Value<R> {
  statement(opcode, types, operands);
  return new Value(result, currentFunction().pop(result).code);
}

/** Emits one instruction that has none. */
export function statement(
  opcode: readonly number[],
  types: readonly ValueType[],
  operands: readonly Operand<ValueType>[],
): void {
  const fn = currentFunction();
  for (const [i, type] of types.entries()) fn.push(type, operands[i]);
  fn.emit(opcode);
}

/** A local that starts as `initial`. */
export function mutable<T extends ValueType>(initial: Value<T>): Mutable<T> {
  const fn = currentFunction();
  fn.emit(initial.code);
  return fn.pop(initial.type);
}
