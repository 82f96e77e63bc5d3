/** Makes nodes from what users pass. */
import {
  BOOL,
  FLOAT,
  HALF,
  type HostValue,
  INT,
  LONGLONG,
  PoplarError,
  QUARTER,
  QUARTER_METADATA,
  Type,
  UNSIGNED_LONGLONG,
} from "@emu/poplar";
import {
  checkInstance,
  checkInteger,
  integerRange,
  isHostValue,
  show,
  wrapInteger,
} from "@emu/poplar/internal";
import type { Operator } from "./operators/operator.js";
import { CastExpr, ConstExpr, displayName, Expr, OperatorExpr, PlaceHolderExpr } from "./tree.js";

/** An expression, or a value that stands for its `Const`. */
export type ExprLike = Expr | HostValue;

export function toExpr(what: string, value: unknown): Expr {
  if (value instanceof Expr) return value;
  if (isHostValue(value)) return Const(value);
  throw new PoplarError(
    "invalid-argument",
    `${what} must be an expression, but is ${show(value)}. Tensors appear in one as _1, _2 and so on.`,
  );
}

/** `value` as a constant of `type` holds it. An integer type must hold it exactly. */
export function constantValue(what: string, value: HostValue, type: Type): number | bigint {
  if (type === FLOAT || type === HALF) return Math.fround(Number(value));
  const [min, max] = integerRange(type);
  if (Number.isInteger(Number(value)) && BigInt(value) >= min && BigInt(value) <= max) return BigInt(value);
  throw new PoplarError(
    "value-out-of-range",
    `${what}: the constant ${value} does not fit ${type}, which holds integers from ${min} to ${max}.`,
  );
}

/** `value` converted to `type` as in C: a fraction is cut off, and an integer wraps. */
export function convertedValue(what: string, value: number | bigint, type: Type): number | bigint {
  if (type === BOOL) return Number(value) === 0 ? 0n : 1n;
  if (type.isFloatingPoint() || !Number.isFinite(Number(value))) return constantValue(what, value, type);
  return wrapInteger(type, value);
}

function naturalType(value: HostValue): Type {
  if (typeof value === "boolean") return BOOL;
  if (typeof value === "bigint") return value < 2n ** 63n ? LONGLONG : UNSIGNED_LONGLONG;
  if (Object.is(value, value | 0)) return INT;
  return Number.isSafeInteger(value) && value !== 0 ? LONGLONG : FLOAT;
}

/**
 * A constant. With no type it is INT for an integer (LONGLONG if that is too small), FLOAT for another number,
 * BOOL for a boolean and LONGLONG for a bigint (UNSIGNED_LONGLONG if that is too small). `map` gives it
 * the type of the operand beside it.
 */
export function Const(value: HostValue, type?: Type): ConstExpr {
  if (!isHostValue(value))
    throw new PoplarError("invalid-argument", `Const takes a number, bigint or boolean, not ${show(value)}.`);
  const own = type === undefined ? naturalType(value) : checkInstance("Const's type", type, Type);
  if (own === QUARTER || own === QUARTER_METADATA)
    throw new PoplarError("unsupported-type", `A Const cannot be ${own}. Use HALF, and cast the result.`);
  return new ConstExpr(constantValue("Const", value, own), own, type !== undefined);
}

/** A constant of type HALF. */
export function ConstHalf(value: number): ConstExpr {
  return Const(value, HALF);
}

/** The `index`th tensor that `map` is given, counting from 1. */
export function PlaceHolder(index: number): Expr {
  return new PlaceHolderExpr(
    checkInteger("A PlaceHolder's index", index, 1, Number.MAX_SAFE_INTEGER, "invalid-index"),
  );
}

/** `operand` as another type. Floats truncate and saturate to integers; integers wrap. */
export function Cast(operand: ExprLike, type: Type): Expr {
  return new CastExpr(toExpr("Cast's operand", operand), checkInstance("Cast's type", type, Type));
}

/** Whether two expressions are built alike, with constants of the same types and bits. */
export function deepEquals(a: Expr, b: Expr): boolean {
  return checkInstance("deepEquals' argument", a, Expr).deepEquals(b);
}

export function applyOperator(operator: Operator, operands: readonly unknown[]): Expr {
  const name = displayName(operator);
  if (operands.length !== operator.arity)
    throw new PoplarError(
      "argument-count",
      `${name} has ${operator.arity} operand${operator.arity > 1 ? "s" : ""}, but was given ${operands.length}.`,
    );
  return new OperatorExpr(
    operator,
    operands.map((operand) => toExpr(`${name}'s operand`, operand)),
  );
}

export type UnaryFunction = (a: ExprLike) => Expr;
export type BinaryFunction = (a: ExprLike, b: ExprLike) => Expr;
export type TernaryFunction = (a: ExprLike, b: ExprLike, c: ExprLike) => Expr;

/** For each operator of a table, the function that applies it. */
export function functionsOf<K extends string>(
  table: Readonly<Record<K, Operator>>,
): Record<K, (...operands: ExprLike[]) => Expr> {
  return Object.fromEntries(
    Object.entries<Operator>(table).map(([key, operator]) => [
      key,
      (...operands: ExprLike[]) => applyOperator(operator, operands),
    ]),
  ) as Record<K, (...operands: ExprLike[]) => Expr>;
}
