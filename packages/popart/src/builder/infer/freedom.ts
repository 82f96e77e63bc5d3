import type { TypedTensor } from "../../ir/typed.js";

/** What may differ in a tensor when the model's symbolic dims do. */
export interface Freedom {
  readonly axes: readonly boolean[];
  readonly rank: boolean;
  /** For a tensor that is computed from shapes: each element, or all at once. */
  readonly elements: readonly boolean[] | boolean;
}

/** A tensor that a node reads. */
export interface Sample {
  /** The tensor in each trial of the whole model that the node accepts. */
  readonly trials: readonly TypedTensor[];
  readonly freedom: Freedom;
}

export const FIXED: Freedom = { axes: [], rank: false, elements: false };

export function hasFreeElements({ elements }: Freedom): boolean {
  return typeof elements === "boolean" ? elements : elements.includes(true);
}

export function isFree(freedom: Freedom): boolean {
  return freedom.rank || freedom.axes.includes(true) || hasFreeElements(freedom);
}

/** A tensor of one element broadcasts to any index. */
export function isFreeElement({ elements }: Freedom, index: number): boolean {
  return typeof elements === "boolean" ? elements : elements[index % elements.length];
}
