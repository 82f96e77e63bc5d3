/** The contract between a gradient rule and autodiff. */
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { Arithmetic } from "./arithmetic.js";
import type { Attributes } from "./attributes.js";
import type { NodeWriter } from "./node-writer.js";
import type { Opx } from "./opx.js";

/** One node, as its gradient rule sees it. What the rule adds joins the backward pass. */
export interface GradientContext<A = Attributes>
  extends Pick<NodeWriter, "input" | "own" | "add" | "addMany" | "constant" | "scalar"> {
  /** The node's attributes, with their defaults. */
  readonly attrs: A;
  hasInput(index: number): boolean;
  /** An output of the forward node. Reading one keeps it for the backward pass. */
  output(index: number): ModelTensor;
  /** Whether the loss depends on an output. */
  hasOutputGradient(index: number): boolean;
  /** The gradient of the loss by an output: zeros, if the loss does not depend on the output. */
  outputGradient(index: number): ModelTensor;
  /** Whether an input's gradient is wanted. One that is not wanted may still be returned, and costs nothing in a run. */
  needs(index: number): boolean;
}

/**
 * For each input, its gradient; or nothing, where none passes. A gradient of another shape is summed over the axes that
 * the input was broadcast along, or is broadcast itself, and one of another type is cast.
 */
export type Gradients = readonly (ModelTensor | false | undefined)[];

/** Writes the nodes that take the gradients of a node's outputs to those of its inputs. */
export type GradientRule<A = Attributes> = (node: GradientContext<A>) => Gradients;

/** What our own rules see. Its functions can be destructured. */
export interface Backward<A = Attributes> extends GradientContext<A>, Arithmetic {
  readonly opx: Opx<A>;
  readonly nodes: NodeWriter;
  /** The first input, the first output, and the first output's gradient. */
  readonly x: ModelTensor;
  readonly y: ModelTensor;
  readonly dy: ModelTensor;
}

export type OwnGradientRule<A> = (node: Backward<A>) => Gradients;

/** In place of a rule: the outputs count as constants, as Detach's do. Outputs that are not floats always do. */
export const DETACHED = "detached";

/** The rule of an operator whose output is constant between jumps, such as Floor. */
export const flat = ({ x, scalar }: Backward<unknown>): Gradients => [scalar(x.type, 0)];

/** The rule of an operator that passes its first input on: as it is, broadcast, or in another type. */
export const unchanged = ({ dy }: Backward<unknown>): Gradients => [dy];
