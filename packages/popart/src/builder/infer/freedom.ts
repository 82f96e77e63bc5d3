/**
 * Finds which of a node's output sizes follow a symbolic dim. No operator has a shape rule, so the node is analysed
 * again with other sizes. Doing that for each node matters: six pools turn 64 and 96 alike into 1, so trials of a
 * whole model would take the 1 for fixed.
 */
import { PoplarError } from "@emu/poplar";
import { largest, product, sameShape } from "@emu/poplar/internal";
import type { Analysis } from "../../analyse/analysis.js";
import { MAX_SHAPE_ELEMENTS } from "../../analyse/dependence.js";
import type { Node } from "../../ir/model.js";
import { Dependence, type TypedTensor } from "../../ir/typed.js";
import { subgraphsOf } from "../../ir/walk.js";
import { findDefinition, isOnnxOp } from "../../registry.js";
import { isFloat } from "../../tensors/data-type.js";
import { Literal } from "../../tensors/literal.js";

/** What may differ in a tensor when the symbolic dims do. */
export interface Freedom {
  readonly axes: readonly boolean[];
  readonly rank: boolean;
  /** For a tensor that is computed from shapes: each element, or all at once. */
  readonly elements: readonly boolean[] | boolean;
}

/** A tensor in one trial of the whole model. */
export interface Sample {
  readonly tensor: TypedTensor;
  readonly freedom: Freedom;
}

/** Another size or value for each free one. */
type Variation = (quantity: number, name?: string, axis?: number) => number;

/** A subgraph or a user's operator may hide any stride. */
const HIDDEN_REACH = 2 ** 16;
/** A larger number is a sentinel, such as a Slice's "to the end": no tensor gets that long. */
const MAX_REACH = 2 ** 28;
/** The axes that are varied one by one. Only a long Concat or Sum has more. */
const MAX_VARIED_AXES = 16;

export function isFree({ axes, rank, elements }: Freedom): boolean {
  return rank || axes.includes(true) || elements === true || (elements !== false && elements.includes(true));
}

function isFreeElement({ elements }: Freedom, index: number): boolean {
  return typeof elements === "boolean" ? elements : elements[index % elements.length];
}

/** The largest stride, offset or divisor that the node has. Below that, a size may not show in the output's. */
function reachOf(op: Node, reads: Iterable<Sample>, analysis: Analysis): number {
  if (subgraphsOf(op).length > 0 || findDefinition(op)?.custom) return HIDDEN_REACH;
  const numbers = [...op.attributes.values()].flatMap(({ kind, value }) => {
    if (kind === "floats") return value.map((scale) => 1 / scale);
    return kind === "int" || kind === "ints" ? [value].flat().map(Number) : [];
  });
  if (findDefinition(op)?.elementwise) return 0;
  for (const { tensor } of reads) {
    if (tensor.dependence !== Dependence.constants || tensor.dims.length > 1) continue;
    if (product(tensor.dims) > MAX_SHAPE_ELEMENTS) continue;
    for (const value of analysis.constants.valueOf(tensor).numbers())
      numbers.push(isFloat(tensor.type) ? 1 / value : value);
  }
  return Math.ceil(largest(numbers.map(Math.abs).filter((number) => number <= MAX_REACH)));
}

function variationsOf(reads: ReadonlyMap<string, Sample>, reach: number): Variation[] {
  const axes = [...reads].flatMap(([name, { freedom }]) =>
    freedom.axes.flatMap((free, axis) => (free ? [{ name, axis }] : [])),
  );
  const tripled = (quantity: number): number => 3 * (quantity || 1);
  const alone = axes.slice(0, MAX_VARIED_AXES).flatMap((varied) => {
    const stretched =
      (others: Variation): Variation =>
      (quantity, name, axis) =>
        name === varied.name && axis === varied.axis
          ? Math.max(tripled(quantity), 2 * reach + 2)
          : others(quantity);
    // With a far reach, only small other axes leave the tensor within the limit.
    return [stretched((quantity) => quantity), ...(reach >= 2 ** 8 ? [stretched(() => 1)] : [])];
  });
  return [() => 0, () => 1, tripled, ...alone];
}

function varied(name: string, { tensor, freedom }: Sample, vary: Variation, analysis: Analysis): TypedTensor {
  if (!isFree(freedom)) return tensor;
  const { type } = tensor;
  const dims = tensor.dims.map((size, axis) => (freedom.axes[axis] ? vary(size, name, axis) : size));
  const isResized = !sameShape(dims, tensor.dims);
  const elements = (): Literal => {
    if (isResized) throw new PoplarError("data-dependent-shape", "A resized tensor has no elements.");
    const values = Array.from(analysis.constants.valueOf(tensor).values());
    return Literal.of(
      type,
      dims,
      values.map((value, i) => (isFreeElement(freedom, i) ? vary(Number(value)) : value)),
    );
  };
  return analysis.declare({ name, type, dims, elements }, isResized ? Dependence.data : tensor.dependence);
}

/** The node's outputs under each variation that the node accepts. */
export function varyNode(
  op: Node,
  reads: ReadonlyMap<string, Sample>,
  analysis: Analysis,
): (readonly (TypedTensor | undefined)[])[] {
  return variationsOf(reads, reachOf(op, reads.values(), analysis)).flatMap((vary) => {
    try {
      const tensors = new Map([...reads].map(([name, read]) => [name, varied(name, read, vary, analysis)]));
      const scope = (name: string): TypedTensor | undefined => tensors.get(name);
      return [analysis.analyseNode(op, op.inputs.map(scope), scope).outputs];
    } catch {
      // A node need not take every size: an image may have to be larger than a kernel.
      return [];
    }
  });
}

/** What is known of one of a node's outputs. */
export interface Evidence {
  readonly op: Node;
  readonly reads: ReadonlyMap<string, Sample>;
  /** The output in each trial of the whole model. `reads` is from the first. */
  readonly trials: readonly TypedTensor[];
  /** The output in each of `varyNode`'s variations. */
  readonly variations: readonly TypedTensor[];
  /** Whether some free size or value that the node reads is the same in every trial. */
  readonly readsSaturated: boolean;
}

function freeAxes(
  { op, reads, trials, variations, readsSaturated }: Evidence,
  analysis: Analysis,
): boolean[] {
  const { dims } = trials[0];
  const differs = (others: readonly TypedTensor[], axis: number): boolean =>
    others.some((other) => other.dims.length === dims.length && other.dims[axis] !== dims[axis]);
  if (op.type !== "Reshape" || !isOnnxOp(op))
    return dims.map((_, axis) => variations.length === 0 || differs([...trials, ...variations], axis));
  // Reshape's −1 divides its input's sizes by its shape's, so only sizes that go together say anything about it.
  const shape = reads.get(op.inputs[1]);
  const written = shape ? analysis.constants.valueOf(shape.tensor).numbers() : [];
  const isWritten = (axis: number): boolean =>
    written[axis] > 0 && !(shape && isFreeElement(shape.freedom, axis));
  return dims.map((_, axis) => differs(trials, axis) || (readsSaturated && !isWritten(axis)));
}

/** Arithmetic can hide a dim from any trial, as `n == 77` does, so only views are judged by their results. */
function freeElements({ op, reads, trials, variations }: Evidence, analysis: Analysis): Freedom["elements"] {
  const [output] = trials;
  const length = product(output.dims);
  const definition = findDefinition(op);
  if (length > MAX_SHAPE_ELEMENTS) return true;
  if (definition?.view) {
    const [first, ...others] = [...trials, ...variations];
    const isComparable = others.every((other) => other.dependence === Dependence.constants);
    if (variations.length === 0 || !isComparable) return true;
    const values = others.map((other) => analysis.constants.valueOf(other).values());
    return Array.from(analysis.constants.valueOf(first).values(), (value, i) =>
      values.some((other) => !Object.is(other[i], value)),
    );
  }
  const operands = [...reads.values()].filter(({ freedom }) => isFree(freedom));
  const linesUp = ({ tensor, freedom }: Sample): boolean =>
    !freedom.axes.includes(true) && [1, length].includes(product(tensor.dims));
  if (!definition?.elementwise || !operands.every(linesUp)) return true;
  return Array.from({ length }, (_, i) => operands.some(({ freedom }) => isFreeElement(freedom, i)));
}

export function freedomOf(evidence: Evidence, analysis: Analysis): Freedom {
  const { reads, trials, variations } = evidence;
  const [{ dims, dependence }] = trials;
  const hasOtherRank = (other: TypedTensor): boolean => other.dims.length !== dims.length;
  const rank =
    [...reads.values()].some(({ freedom }) => freedom.rank) || [...trials, ...variations].some(hasOtherRank);
  // Axes are compared by position, which means nothing where even ordinary sizes change the rank.
  const axes = trials.some(hasOtherRank) ? dims.map(() => true) : freeAxes(evidence, analysis);
  const isComputed = dependence === Dependence.constants;
  return {
    axes,
    rank,
    elements: isComputed && (rank || axes.includes(true) || freeElements(evidence, analysis)),
  };
}
