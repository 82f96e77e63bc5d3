/** The contract between an optimiser and the step that applies it to a weight. */
import type { Arithmetic, Term } from "../../opx/arithmetic.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { DataType } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

/** A number that follows from a weight's hyperparameters. `value` gives one of those, by its key. */
export type Formula<K extends string> = (value: (key: K | "lossScaling") => number) => number;

/** A variable that an update reads and writes. */
export interface Slot {
  /** The elements as they now are, in float32. */
  get(): ModelTensor;
  /** Stores `value`, and returns what `get` then does. */
  set(value: ModelTensor): ModelTensor;
}

/** One weight's update, as it is written. All its arithmetic is in float32. */
export interface Update<K extends string> extends Arithmetic {
  readonly nodes: NodeWriter;
  readonly weight: Slot;
  /** The gradient, without the loss scale, with any L2 term, and clipped. Each call writes its nodes anew. */
  gradient(): ModelTensor;
  /** A plain number if `formula` reads only const values, and otherwise a scalar that the host can change. */
  coefficient(name: string, formula: Formula<K>): Term;
  /** State that is like the weight, with `null` in type too. It starts as zeros, or as the weight times `start`. */
  accumulator(prefix: string, type: DataType | null, start?: Formula<K>): Slot;
  /** A scalar of state, which starts at 0. */
  counter(prefix: string): Slot;
  /** The sum of each coefficient times its term. A term whose coefficient is the number 0 is not written. */
  combine(...terms: (readonly [Term, () => ModelTensor])[]): ModelTensor;
}
