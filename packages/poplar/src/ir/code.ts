/**
 * A kernel as plain data, which one printer turns into WebAssembly and another into C. The instructions are
 * WebAssembly's, under their specified names, on numbered locals in place of a stack.
 */

export type ValueType = "i32" | "i64" | "f32" | "f64" | "v128";

/** The 32-bit lanes of a `v128`, and of a wide vector, which a printer spreads over the host's registers. */
export const NARROW_LANES = 4;
export const WIDE_LANES = 16;

export interface Constant {
  readonly type: ValueType;
  /** The bits, lowest first. */
  readonly words: readonly number[];
}

/** The number of a local, or a constant. The parameters are the first locals. */
export type Source = number | Constant;

export const NO_RESULT = -1;

export interface Instruction {
  readonly op: string;
  readonly args: readonly Source[];
  /** The local that is assigned, or `NO_RESULT`. */
  readonly result: number;
  /** An offset, lanes, the depth of a branch, or the index of a function. */
  readonly immediates: readonly number[];
  /** Whether the instruction's vectors are wide. A `v128` among the arguments then has one value in every lane. */
  readonly isWide: boolean;
}

export interface Signature {
  readonly name: string;
  readonly params: readonly ValueType[];
  readonly result?: ValueType | undefined;
}

export interface FunctionCode extends Signature {
  readonly locals: readonly (ValueType | "wide")[];
  /** Absent for a function that the host supplies. */
  readonly code?: readonly Instruction[] | undefined;
}

/** The first function is the entry, and reaches all the others. */
export type KernelCode = readonly FunctionCode[];
