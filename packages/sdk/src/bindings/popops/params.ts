/** The records and enums of reductions and sorts. */
import { PoplarError, type Tensor, type Type } from "@emu/poplar";
import { Operation, ReduceParams, SingleReduceOp, type SortOrder, type TopKParams } from "@emu/popops";
import type { Bindings } from "../../common/bindings.js";

interface ReduceFields {
  readonly op: Operation;
  readonly update: boolean;
  readonly useScale: boolean;
  readonly scale: Tensor | undefined;
}

interface SingleReduceFields {
  readonly in: Tensor;
  readonly dims: number[];
  readonly params: ReduceParams;
  readonly useOutType: boolean;
  readonly outType: Type;
  readonly debugName: string;
}

function operationNamed(name: string): string {
  if (Object.hasOwn(Operation, name)) return name;
  throw new PoplarError(
    "invalid-argument",
    `There is no operation "${name}". Use one of ${Object.keys(Operation).join(", ")}.`,
  );
}

export const PARAMS: Bindings = {
  types: {
    "popops::ReduceParams": ({ op, update, useScale, scale }: ReduceFields) =>
      new ReduceParams(op, update, useScale ? scale : undefined),
    "popops::SingleReduceOp": ({
      in: input,
      dims,
      params,
      useOutType,
      outType,
      debugName,
    }: SingleReduceFields) =>
      new SingleReduceOp(input, dims, params, useOutType ? outType : undefined, debugName),
  },
  calls: {
    "popops::detail::enumeratorName": (name: string) => name,
    "popops::detail::operationNamed": operationNamed,
    "popops::detail::sortOrderName": (order: SortOrder) => order.toLowerCase(),
    "popops::detail::describe": ({ k, largest, sortOrder, stableSort }: TopKParams) =>
      `{k=${k}, largest=${largest}, sortOrder=${sortOrder.toLowerCase()}, stableSort=${stableSort}}`,
  },
};
