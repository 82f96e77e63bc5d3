import type { Type } from "@emu/poplar";
import type { I64, V128 } from "@emu/poplar/internal/kernel";

/** The suffix of the instructions for a signed or an unsigned type. */
export type Sign = "s" | "u";

/** Worker cycles for one element. A 64-bit integer with no figure of its own costs as two 32-bit ones. */
export type Cycles = readonly [float: number, half: number, integer: number, longInteger?: number];

/** An operator: its name, its cost, and its code for each kind of operand that it is defined for. */
export interface Operator {
  /** As in PopLibs' enums. */
  readonly name: string;
  readonly arity: 1 | 2 | 3;
  /** What PopLibs' kernel for this operator alone takes, with its loads and stores. */
  readonly cycles: Cycles;
  /** The same for the kernel that overwrites its operand, where that differs. */
  readonly cyclesInPlace?: Cycles;
  /** The same for the kernel with one operand held in a register, where that differs. */
  readonly cyclesWithScalar?: Cycles;
  /** One instruction does a whole vector of floats or halves, so most of `cycles` is loads and stores. */
  readonly isOneInstruction?: boolean;
  /** The type of the result, if it is not that of the operands. */
  readonly result?: Type;
  /** Its last operand is a bool, whatever the others are. */
  readonly hasCondition?: boolean;
  readonly signedOnly?: boolean;
  /** Its result is always a value of the type, so there is nothing to round or to wrap. */
  readonly exact?: boolean;
  /** Its code is long, so kernels call it rather than hold copies. */
  readonly long?: boolean;
  /** Four floats, or four halves as floats. */
  float?(...operands: V128[]): V128;
  /** Four bools, as masks. */
  bool?(...operands: V128[]): V128;
  /** Four integers of at most 32 bits, each extended to 32. */
  vector?(type: Type, ...operands: V128[]): V128;
  /** One integer of any type, extended to 64 bits. It also serves where there is no `vector`. A bool is a mask. */
  scalar?(type: Type, ...operands: I64[]): I64;
}

export function signOf(type: Type): Sign {
  return type.kind === "signed" ? "s" : "u";
}

export function isDefinedFor(operator: Operator, type: Type): boolean {
  if (type.kind === "bool") return operator.bool !== undefined;
  if (type.kind === "float") return operator.float !== undefined;
  if (operator.signedOnly && type.kind !== "signed") return false;
  return operator.scalar !== undefined || (operator.vector !== undefined && type.size <= 4);
}

/** An operator on floats and halves that calls a long maths function. */
export function transcendental(
  name: string,
  float: (...operands: V128[]) => V128,
  floatCycles: number,
  halfCycles: number,
): Operator {
  return { name, arity: float.length as 1 | 2, cycles: [floatCycles, halfCycles, 0], long: true, float };
}
