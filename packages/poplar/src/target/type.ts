import { checkInstance, PoplarError, show } from "../base/errors.js";

/** How a type's bits are read. */
export type TypeKind = "bool" | "signed" | "unsigned" | "float";

/** An element type, such as `FLOAT`. Types compare with `===`. `V` is how one element looks in TypeScript. */
export class Type<V extends number | bigint = number | bigint> {
  /** Never set: it only carries `V`. */
  declare readonly element?: V;

  /** @internal */
  constructor(
    /** The C++ spelling, such as `unsigned int`. */
    readonly name: string,
    /** Bytes per element. */
    readonly size: number,
    readonly kind: TypeKind,
  ) {}

  /** Whether this is float, half or quarter. */
  isFloatingPoint(): boolean {
    return this.kind === "float";
  }

  /** Whether a tensor of this type needs a metadata tensor, as quarter does. */
  requiresMetadata(): boolean {
    return this.kind === "float" && this.size === 1;
  }

  toString(): string {
    return this.name;
  }
}

/** One byte, 0 or 1. */
export const BOOL = new Type<number>("bool", 1, "bool");
/** A signed 8-bit integer. */
export const CHAR = new Type<number>("char", 1, "signed");
/** A signed 8-bit integer. */
export const SIGNED_CHAR = new Type<number>("signed char", 1, "signed");
/** An unsigned 8-bit integer. */
export const UNSIGNED_CHAR = new Type<number>("unsigned char", 1, "unsigned");
/** A signed 16-bit integer. */
export const SHORT = new Type<number>("short", 2, "signed");
/** An unsigned 16-bit integer. */
export const UNSIGNED_SHORT = new Type<number>("unsigned short", 2, "unsigned");
/** A signed 32-bit integer. */
export const INT = new Type<number>("int", 4, "signed");
/** An unsigned 32-bit integer. */
export const UNSIGNED_INT = new Type<number>("unsigned int", 4, "unsigned");
/** A signed 64-bit integer. */
export const LONGLONG = new Type<bigint>("long long", 8, "signed");
/** An unsigned 64-bit integer. */
export const UNSIGNED_LONGLONG = new Type<bigint>("unsigned long long", 8, "unsigned");
/** The host's `long`. An expression's constant may have it; a tensor may not. */
export const LONG = new Type<bigint>("long", 8, "signed");
/** The host's `unsigned long`. An expression's constant may have it; a tensor may not. */
export const UNSIGNED_LONG = new Type<bigint>("unsigned long", 8, "unsigned");
/** An 8-bit float, whose format and scale are in the tensor's metadata. The host and vertices see its bits. */
export const QUARTER = new Type<number>("quarter", 1, "float");
/** The byte that holds a quarter tensor's format and scale. */
export const QUARTER_METADATA = new Type<number>("quarter_metadata", 1, "unsigned");
/** An IEEE 16-bit float. */
export const HALF = new Type<number>("half", 2, "float");
/** An IEEE 32-bit float. */
export const FLOAT = new Type<number>("float", 4, "float");

/** The types that a tensor can have. */
export const DEVICE_TYPES: readonly Type[] = [
  BOOL,
  CHAR,
  SIGNED_CHAR,
  UNSIGNED_CHAR,
  SHORT,
  UNSIGNED_SHORT,
  INT,
  UNSIGNED_INT,
  LONGLONG,
  UNSIGNED_LONGLONG,
  QUARTER,
  QUARTER_METADATA,
  HALF,
  FLOAT,
];

export function checkDeviceType(what: string, value: unknown): Type {
  if (DEVICE_TYPES.includes(value as Type)) return value as Type;
  const type = checkInstance(what, value, Type);
  throw new PoplarError(
    "unsupported-type",
    `${what} is ${type}, which the IPU lacks. Use LONGLONG or UNSIGNED_LONGLONG.`,
  );
}

/** The least and the greatest value of a bool or integer type. */
export function integerRange(type: Type): [bigint, bigint] {
  if (type.kind === "bool") return [0n, 1n];
  const bits = BigInt(type.size * 8);
  return type.kind === "signed" ? [-(1n << (bits - 1n)), (1n << (bits - 1n)) - 1n] : [0n, (1n << bits) - 1n];
}

/** A finite `value` as C converts to an integer type: the fraction is cut off, and the rest wraps. */
export function wrapInteger(type: Type, value: number | bigint | boolean): bigint {
  const whole = BigInt(typeof value === "number" ? Math.trunc(value) : value);
  return (type.kind === "signed" ? BigInt.asIntN : BigInt.asUintN)(type.size * 8, whole);
}

/** The device type that plain data calls `name`. */
export function typeNamed(name: string): Type {
  const type = DEVICE_TYPES.find((candidate) => candidate.name === name);
  if (type) return type;
  throw new TypeError(`There is no device type called ${show(name)}.`);
}

/** The largest finite float. */
export const FLOAT_MAX = (2 - 2 ** -23) * 2 ** 127;
