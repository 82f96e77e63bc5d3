/**
 * Analyses one node again with other sizes, to see which of its output sizes move. Doing that for each node matters:
 * six pools turn 64 and 96 alike into 1, so trials of a whole model would take the 1 for fixed.
 */
import { PoplarError } from "@emu/poplar";
import { largest, sameShape } from "@emu/poplar/internal";
import type { Analysis } from "../../analyse/analysis.js";
import { MAX_SHAPE_ELEMENTS } from "../../analyse/dependence.js";
import { type BoundedTensor, isBounded, isContainer, SIZE_LISTS } from "../../ir/compound.js";
import type { Node } from "../../ir/model.js";
import { Dependence, type TypedNode, type TypedTensor } from "../../ir/typed.js";
import { subgraphsOf } from "../../ir/walk.js";
import { mostOf } from "../../padding/arithmetic.js";
import { findDefinition } from "../../registry.js";
import { isFloat } from "../../tensors/data-type.js";
import { Literal } from "../../tensors/literal.js";
import { isFree, isFreeElement, type Sample } from "./freedom.js";

/** One analysis of the node that succeeded. */
export interface Variation {
  readonly reads: ReadonlyMap<string, TypedTensor>;
  readonly outputs: readonly (TypedTensor | undefined)[];
  /** Whether the free elements were changed too, and not only one axis. */
  readonly changesAll: boolean;
}

/** Gives another size for a free axis, which `name` and `axis` identify, or another value for a free element. */
type Change = (quantity: number, name?: string, axis?: number) => number;

/** A subgraph or a user's operator may hide any stride. */
const HIDDEN_REACH = 2 ** 16;
/** A larger number is a sentinel, such as a Slice's "to the end": no tensor gets that long. */
const MAX_REACH = 2 ** 28;
/** Past this reach, only small other axes leave a stretched tensor within the limit on its size. */
const FAR_REACH = 2 ** 8;
/** The axes that are changed one by one. Only a long Concat or Sum has more. */
const MAX_CHANGED_AXES = 16;

const tripled = (quantity: number): number => 3 * (quantity || 1);
const CHANGES_TO_ALL: readonly Change[] = [() => 0, () => 1, tripled];

/** The node's largest stride, offset or divisor. A shorter axis may not show in the output's sizes. */
function reachOf(op: Node, analysed: readonly TypedNode[]): number {
  if (subgraphsOf(op).length > 0 || findDefinition(op)?.custom) return HIDDEN_REACH;
  const attributes = [...op.attributes.values()].flatMap(({ kind, value }) => {
    if (kind === "floats") return value.map((scale) => 1 / scale);
    return kind === "int" || kind === "ints" ? [value].flat().map(Number) : [];
  });
  const values = analysed
    .flatMap(({ inputs }) => inputs.flatMap((input) => input?.value ?? []))
    .filter(({ length }) => length <= MAX_SHAPE_ELEMENTS)
    .flatMap((literal) => literal.numbers().map((value) => (isFloat(literal.type) ? 1 / value : value)));
  return Math.ceil(largest([...attributes, ...values].map(Math.abs).filter((number) => number <= MAX_REACH)));
}

function changesToOneAxis(reads: ReadonlyMap<string, Sample>, reach: number): Change[] {
  const axes = [...reads].flatMap(([name, { freedom }]) =>
    freedom.axes.flatMap((free, axis) => (free ? [{ name, axis }] : [])),
  );
  const ofOthers: Change[] = reach < FAR_REACH ? [(quantity) => quantity] : [(quantity) => quantity, () => 1];
  return axes.slice(0, MAX_CHANGED_AXES).flatMap((chosen) =>
    ofOthers.map(
      (other): Change =>
        (quantity, name, axis) =>
          name === chosen.name && axis === chosen.axis
            ? Math.max(tripled(quantity), 2 * reach + 2)
            : other(quantity),
    ),
  );
}

function changed(
  name: string,
  { trials: [tensor], freedom }: Sample,
  change: Change,
  analysis: Analysis,
): TypedTensor {
  if (!isFree(freedom) || isContainer(tensor) || SIZE_LISTS.has(tensor)) return tensor;
  const { type } = tensor;
  if (isBounded(tensor)) {
    const sizes = tensor.sizes.map((size, axis) =>
      typeof size === "number" && freedom.axes[axis] ? change(size, name, axis) : size,
    );
    const dims = sizes.map(mostOf);
    const resized: BoundedTensor = { ...tensor, dims, sizes, padded: { ...tensor.padded, dims } };
    return resized;
  }
  const dims = tensor.dims.map((size, axis) => (freedom.axes[axis] ? change(size, name, axis) : size));
  const isResized = !sameShape(dims, tensor.dims);
  const elements = (): Literal => {
    if (isResized) throw new PoplarError("data-dependent-shape", "A resized tensor has no elements.");
    const values = Array.from(analysis.constants.valueOf(tensor).values(), (value, i) =>
      isFreeElement(freedom, i) ? change(Number(value)) : value,
    );
    return Literal.of(type, dims, values);
  };
  return analysis.declare({ name, type, dims, elements }, isResized ? Dependence.data : tensor.dependence);
}

/** `analysed` is what the node became in its first trial. */
export function variationsOf(
  op: Node,
  samples: ReadonlyMap<string, Sample>,
  analysed: readonly TypedNode[],
  analysis: Analysis,
): Variation[] {
  return [...CHANGES_TO_ALL, ...changesToOneAxis(samples, reachOf(op, analysed))].flatMap((change) => {
    try {
      const reads = new Map(
        [...samples].map(([name, sample]) => [name, changed(name, sample, change, analysis)]),
      );
      const scope = (name: string): TypedTensor | undefined => reads.get(name);
      const { outputs } = analysis.analyseNode(op, op.inputs.map(scope), scope);
      return [{ reads, outputs, changesAll: CHANGES_TO_ALL.includes(change) }];
    } catch {
      // A node need not take every size: an image may have to be larger than a kernel.
      return [];
    }
  });
}
