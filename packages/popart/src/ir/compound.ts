/**
 * Values of a model that are more than one tensor of a fixed shape. The analysis takes them apart into such tensors,
 * so no typed node reads or makes one.
 */
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { Dependence, type TypedTensor } from "./typed.js";

/** An integer that the tiles compute, between two limits that are known while compiling. */
export interface Measure {
  /** An int32 scalar. */
  readonly tensor: ModelTensor;
  readonly least: number;
  readonly most: number;
  /** Measures of one id are equal in every run. */
  readonly id: string;
}

/** A size that is known only at run time. It is kept as a product, so that a Reshape can cancel its factors. */
export interface Length {
  readonly factor: number;
  /** In the order of their ids. */
  readonly counts: readonly Measure[];
}

export type Size = number | Length;

/** Its `dims` are bounds. The elements are the first entries of each axis of `padded`, and the rest is padding. */
export interface BoundedTensor extends TypedTensor {
  readonly padded: ModelTensor;
  readonly sizes: readonly Size[];
}

/** A sequence, or an optional, which has at most one item. Its own `type` and `dims` mean nothing. */
export interface Container extends TypedTensor {
  readonly kind: "sequence" | "optional";
  readonly items: readonly ModelTensor[];
}

export function isBounded(value: ModelTensor | undefined): value is BoundedTensor {
  return value !== undefined && "padded" in value;
}

export function isContainer(value: ModelTensor | undefined): value is Container {
  return value !== undefined && "items" in value;
}

export function isCompound(value: ModelTensor | undefined): value is BoundedTensor | Container {
  return isBounded(value) || isContainer(value);
}

export function containerOf(kind: Container["kind"], name: string, items: readonly ModelTensor[]): Container {
  return { kind, name, items, type: "bool", dims: [], dependence: Dependence.data };
}

/** `a sequence` or `an optional`. */
export function describeKind({ kind }: Container): string {
  return kind === "sequence" ? "a sequence" : "an optional";
}

export function checkIsTensor(name: string, value: ModelTensor): void {
  if (!isContainer(value)) return;
  const advice = value.kind === "sequence" ? "SequenceAt or ConcatFromSequence" : "OptionalGetElement";
  throw new PoplarError(
    "unsupported-type",
    `${show(name)} is ${describeKind(value)}, where a tensor is needed. Make one with ${advice}.`,
  );
}

/** The error for a bounded axis that a node cannot take. `reason` ends a sentence. */
export function refusal(tensor: ModelTensor, reason: string, axis = boundedAxesOf(tensor)[0]): PoplarError {
  return new PoplarError(
    "data-dependent-shape",
    `The size of axis ${axis} of ${show((tensor as TypedTensor).name)} is known only at run time, ${reason}. ` +
      "Apply the operator before the selection, scatter the selected entries into a tensor of a fixed shape, or select with Where or TopK.",
  );
}

export function boundedAxesOf(tensor: ModelTensor): number[] {
  return sizesOf(tensor).flatMap((size, axis) => (typeof size === "number" ? [] : [axis]));
}

export function sizesOf(tensor: ModelTensor): readonly Size[] {
  return isBounded(tensor) ? tensor.sizes : tensor.dims;
}

export function paddedOf(tensor: ModelTensor): ModelTensor {
  return isBounded(tensor) ? tensor.padded : tensor;
}

/** For the ordinary tensors that are computed from a bounded tensor's shape: each element, as a size. */
export const SIZE_LISTS = new WeakMap<ModelTensor, readonly Size[]>();

/** Whether only the rules of `bounded` and of the sequence operators understand `value`. */
export function needsRules(value: ModelTensor | undefined): boolean {
  return value !== undefined && (isCompound(value) || SIZE_LISTS.has(value));
}
