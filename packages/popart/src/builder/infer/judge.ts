/** Says what is free in a node's output. Without evidence that a size stays put, the size is free. */
import { product } from "@emu/poplar/internal";
import type { Constants } from "../../analyse/constants.js";
import { MAX_SHAPE_ELEMENTS } from "../../analyse/dependence.js";
import { boundedAxesOf, isContainer, needsRules, SIZE_LISTS } from "../../ir/compound.js";
import type { Node } from "../../ir/model.js";
import { Dependence, type TypedTensor } from "../../ir/typed.js";
import { allNodes, capturesOf, subgraphsOf } from "../../ir/walk.js";
import { findDefinition, isOnnxOp } from "../../registry.js";
import { FIXED, type Freedom, hasFreeElements, isFree, isFreeElement, type Sample } from "./freedom.js";
import type { Variation } from "./variations.js";

/** What is known of one of a node's outputs. */
export interface Evidence {
  readonly op: Node;
  readonly reads: ReadonlyMap<string, Sample>;
  /** The output in each trial of the whole model that the node accepts. */
  readonly trials: readonly TypedTensor[];
  /** Whether the node refused a trial that its inputs had survived. */
  readonly lostTrial: boolean;
  readonly variations: readonly Variation[];
  /** The output in each of `variations`. */
  readonly varied: readonly TypedTensor[];
}

function differs(tensors: readonly TypedTensor[], axis: number): boolean {
  const [{ dims }] = tensors;
  return tensors.some((other) => other.dims.length === dims.length && other.dims[axis] !== dims[axis]);
}

/** Whether the node was seen to accept two sizes for each free axis that it reads, and two values for the elements. */
function isEverythingTried({ reads, trials, variations }: Evidence): boolean {
  const valuesTried = trials.length > 1 || variations.some(({ changesAll }) => changesAll);
  return [...reads].every(([name, { trials: own, freedom }]) => {
    const seen = [...own, ...variations.map((variation) => variation.reads.get(name) as TypedTensor)];
    return (
      freedom.axes.every(
        (free, axis) => !free || differs(seen, axis) || boundedAxesOf(own[0]).includes(axis),
      ) &&
      (valuesTried || !hasFreeElements(freedom))
    );
  });
}

/** Reshape's −1 is a quotient of sizes that move together, so changing one of them alone would mislead. */
function reshapedAxes({ op, reads, trials, lostTrial }: Evidence, constants: Constants): boolean[] {
  const [data, shape] = op.inputs.map((name) => reads.get(name)) as [Sample, Sample | undefined];
  const attribute = op.attributes.get("shape");
  const lists = shape?.trials.map((tensor) => constants.valueOf(tensor).numbers()) ?? [
    attribute?.kind === "ints" ? attribute.value.map(Number) : [],
  ];
  const isGivenFree = (axis: number): boolean => shape !== undefined && isFreeElement(shape.freedom, axis);
  // A free size that is equal in all the trials could not show whether it cancels.
  const isHidden =
    data.freedom.axes.some((free, axis) => free && !differs(data.trials, axis)) ||
    lists[0].some((size, axis) => isGivenFree(axis) && lists.every((list) => list[axis] === size));
  return lists[0].map((size, axis) => {
    if (isGivenFree(axis) || differs(trials, axis)) return true;
    return size === 0 ? data.freedom.axes[axis] === true : size < 0 && (isHidden || lostTrial);
  });
}

/** Whether a subgraph can compute with a free size, where no trial could see all that comes of the arithmetic. */
function hidesArithmetic({ op, reads }: Evidence): boolean {
  const inner = subgraphsOf(op).flatMap(allNodes);
  // An If's condition and a Loop's count are tried at 0 and 1, and are not the subgraph's to compute with.
  const given = [...op.inputs.slice(["If", "Loop"].includes(op.type) ? 1 : 0), ...capturesOf(op)];
  const isGivenSize = given.some((name) => hasFreeElements(reads.get(name)?.freedom ?? FIXED));
  return inner.length > 0 && (isGivenSize || inner.some(({ type }) => type === "Shape" || type === "Size"));
}

function freeAxes(evidence: Evidence, constants: Constants): boolean[] {
  const { op, reads, trials, varied } = evidence;
  const inputs = [...reads.values()].map(({ trials: [input] }) => input);
  // No variation reaches a container's items.
  if (inputs.some(isContainer)) return trials[0].dims.map(() => true);
  if (op.type === "Reshape" && isOnnxOp(op) && !inputs.some(needsRules))
    return reshapedAxes(evidence, constants);
  const isTried = isEverythingTried(evidence) && !hidesArithmetic(evidence);
  return trials[0].dims.map((_, axis) => !isTried || differs([...trials, ...varied], axis));
}

/** Arithmetic can hide a dim from any trial, as `n == 77` does, so only views are judged by their results. */
function freeElements(evidence: Evidence, constants: Constants): Freedom["elements"] {
  const { op, reads, trials, varied } = evidence;
  const length = product(trials[0].dims);
  const definition = findDefinition(op);
  if (length > MAX_SHAPE_ELEMENTS) return true;
  if (definition?.view) {
    const isCheap = trials.every((tensor) => constants.hostValueOf(tensor));
    if (!isCheap || !evidence.variations.some(({ changesAll }) => changesAll)) return true;
    const lists = [...trials, ...varied].map((tensor) => constants.hostValueOf(tensor)?.values());
    return Array.from(lists[0] ?? [], (value, i) => lists.some((list) => !Object.is(list?.[i], value)));
  }
  const operands = [...reads.values()].filter(({ freedom }) => isFree(freedom));
  const linesUp = ({ trials: [tensor], freedom }: Sample): boolean =>
    !freedom.axes.includes(true) && [1, length].includes(product(tensor.dims));
  if (!definition?.elementwise || !operands.every(linesUp)) return true;
  return Array.from({ length }, (_, i) => operands.some(({ freedom }) => isFreeElement(freedom, i)));
}

export function judge(evidence: Evidence, constants: Constants): Freedom {
  const { reads, trials, varied } = evidence;
  const [{ dims, dependence }] = trials;
  const hasOtherRank = (other: TypedTensor): boolean => other.dims.length !== dims.length;
  const rank =
    [...reads.values()].some(({ freedom }) => freedom.rank) || [...trials, ...varied].some(hasOtherRank);
  if (isContainer(trials[0])) return { axes: [], rank, elements: true };
  // Axes are compared by position, which means nothing where even ordinary sizes change the rank.
  const axes = trials.some(hasOtherRank) ? dims.map(() => true) : freeAxes(evidence, constants);
  // A list of sizes decides shapes, although the data decides some of its elements.
  if (SIZE_LISTS.has(trials[0])) return { axes, rank, elements: true };
  const mayDecideShapes = dependence !== Dependence.data;
  return {
    axes,
    rank,
    elements: mayDecideShapes && (rank || axes.includes(true) || freeElements(evidence, constants)),
  };
}
