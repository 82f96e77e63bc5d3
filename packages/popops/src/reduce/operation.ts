import { FLOAT, PoplarError, Tensor, type Type } from "@emu/poplar";
import { checkEnum, checkInstance } from "@emu/poplar/internal";
import { checkFlags, checkOneElement } from "@emu/poputil/internal";

/** What a reduction computes. */
export const Operation = {
  ADD: "ADD",
  MUL: "MUL",
  /** Passes over NaNs. */
  MIN: "MIN",
  /** Passes over NaNs. */
  MAX: "MAX",
  LOGICAL_AND: "LOGICAL_AND",
  LOGICAL_OR: "LOGICAL_OR",
  /** The sum of the squares. */
  SQUARE_ADD: "SQUARE_ADD",
  /** The logarithm of the sum of the exponentials, without overflow. */
  LOG_ADD: "LOG_ADD",
} as const;
/** One of `Operation`'s values. */
export type Operation = (typeof Operation)[keyof typeof Operation];

const SUMS: readonly Operation[] = [Operation.ADD, Operation.SQUARE_ADD, Operation.LOG_ADD];

/** An operation and, for the three that add, what becomes of its result. */
export class ReduceParams {
  constructor(
    readonly op: Operation = Operation.ADD,
    /** Whether the result is added to what the output holds. */
    readonly update = false,
    /** One float that multiplies the result. For `LOG_ADD` it is a logarithm too, so it is added. */
    readonly scale?: Tensor,
  ) {
    checkEnum("ReduceParams", "Operation", Operation, op);
    checkFlags("ReduceParams", { update });
    if ((update || scale) && !SUMS.includes(op)) {
      const message = `ReduceParams: update and scale go with ${SUMS.join(", ")}, not with ${op}.`;
      throw new PoplarError("invalid-argument", message);
    }
    if (scale === undefined) return;
    if (checkInstance("ReduceParams' scale", scale, Tensor).elementType() !== FLOAT)
      throw new PoplarError("type-mismatch", `ReduceParams: scale is ${scale}, but must be float.`);
    checkOneElement("ReduceParams", "scale", scale);
  }
}

/** One of the reductions of `reduceMany`. */
export class SingleReduceOp {
  /** By default, that of the output if one is given, and otherwise the input's. */
  readonly outputType?: Type | undefined;
  /** Names this reduction's variables in the profile. */
  readonly debugName: string;

  constructor(
    input: Tensor,
    dims: readonly number[],
    params: ReduceParams | Operation,
    outputType?: Type,
    debugName?: string,
  );
  constructor(input: Tensor, dims: readonly number[], params: ReduceParams | Operation, debugName: string);
  constructor(
    readonly input: Tensor,
    readonly dims: readonly number[],
    readonly params: ReduceParams | Operation,
    typeOrName?: Type | string,
    debugName = "",
  ) {
    this.outputType = typeof typeOrName === "string" ? undefined : typeOrName;
    this.debugName = typeof typeOrName === "string" ? typeOrName : String(debugName);
  }
}
