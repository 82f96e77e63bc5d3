/** How operators check their inputs' types and shapes. */

import { PoplarError, type Tensor } from "@emu/poplar";
import { range, showShape } from "@emu/poplar/internal";
import type { NodeWriter } from "../opx/node-writer.js";
import type { Opx } from "../opx/opx.js";
import { castTo } from "../opx/shorthands.js";
import { type DataType, isFloat } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";

const KINDS = {
  floats: isFloat,
  integers: (type: DataType): boolean => !isFloat(type) && type !== "bool",
  numbers: (type: DataType): boolean => type !== "bool",
  bools: (type: DataType): boolean => type === "bool",
  "any type": (): boolean => true,
};

/** The types that an operator takes. */
export type Kind = keyof typeof KINDS;

export function givenInputs(opx: Opx<unknown>, among = range(opx.numInputs())): number[] {
  return among.filter((index) => opx.hasInput(index));
}

/** The one type that the inputs `indices` must share, which must be of `kind`. */
export function commonType(opx: Opx<unknown>, kind: Kind, indices = givenInputs(opx)): DataType {
  const type = opx.inType(indices[0] ?? 0);
  const other = indices.find((index) => opx.inType(index) !== type);
  if (other !== undefined)
    throw new PoplarError(
      "type-mismatch",
      `Its inputs ${indices[0]} and ${other} are ${type} and ${opx.inType(other)}, but must have one type.`,
    );
  if (KINDS[kind](type)) return type;
  throw new PoplarError("type-mismatch", `Its input ${indices[0]} is ${type}, but it takes ${kind}.`);
}

export function mismatch(message: string): PoplarError {
  return new PoplarError("shape-mismatch", message);
}

/** Throws unless input `index` has `shape`. A size that is `undefined` may be anything. */
export function checkInShape(
  opx: Opx<unknown>,
  index: number,
  name: string,
  shape: readonly (number | undefined)[],
): void {
  const given = opx.inShape(index);
  if (given.length !== shape.length || shape.some((size, axis) => (size ?? given[axis]) !== given[axis]))
    throw mismatch(
      `Its ${name} must have the shape [${shape.map((size) => size ?? "any").join(", ")}], not ${showShape(given)}.`,
    );
}

export function checkInRank(opx: Opx<unknown>, index: number, name: string, rank: number): void {
  checkInShape(opx, index, name, new Array(rank).fill(undefined));
}

/** Input `index`, which must hold integers. */
export function getIndices(opx: Opx<unknown>, index: number): Tensor {
  if (opx.inType(index).includes("int")) return opx.getInTensor(index);
  throw new PoplarError("type-mismatch", `Input ${index} must hold integers, but is ${opx.inType(index)}.`);
}

/** An input of labels or of lengths, in a signed type. */
export function integerInput(nodes: NodeWriter, index: number, name: string): ModelTensor {
  const t = nodes.input(index);
  if (t.type === "uint32") return castTo(nodes, t, "int32");
  if (t.type === "int32" || t.type === "int64") return t;
  throw new PoplarError("type-mismatch", `Its ${name} must be int32, uint32 or int64, but are ${t.type}.`);
}
