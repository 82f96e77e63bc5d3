/** Keeps quantised weights narrow. The tiles widen each one in every run, just before it is read and where it is read. */
import { getOrCreate, largest, product, sum } from "@emu/poplar/internal";
import { FREE_ELEMENTS } from "../analyse/constants.js";
import { runTogether } from "../ir/model.js";
import {
  Dependence,
  isConstant,
  outputsOf,
  substitute,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../ir/typed.js";
import { isFloat, isQuantized } from "../tensors/data-type.js";
import { MIN_NARROW_ELEMENTS, narrowBytes, wideBytes } from "../tensors/stored-size.js";
import { weightFolder } from "./fold-constants.js";
import { isOnnx } from "./match.js";
import type { Patch } from "./patch.js";

/** Each reader widens a weight for itself. With more of them, as in an unrolled loop, that code outweighs the gain. */
const MAX_READERS = 32;

/** The views that keep every element once. */
const REARRANGING = ["Transpose", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"];

/** A tensor of floats that follows, element by element, from a quantised one. */
interface Widening {
  readonly node: TypedNode;
  readonly source: TypedTensor;
}

/** The widened forms of the quantised tensors that `isWeight` accepts. */
function findWidenings(patch: Patch, isWeight: (tensor: TypedTensor) => boolean): Map<TypedTensor, Widening> {
  const found = new Map<TypedTensor, Widening>();
  for (const node of patch.graph.nodes) {
    const [output] = node.outputs;
    if (!output || !isFloat(output.type) || isQuantized(output.type)) continue;
    const size = product(output.dims);
    if (size < MIN_NARROW_ELEMENTS || (node.form !== "expression" && !isOnnx(node, ...REARRANGING))) continue;
    const source = tensorsReadBy(node)
      .filter(({ dims }) => product(dims) === size)
      .map((input) => (isQuantized(input.type) && isWeight(input) ? input : found.get(input)?.source))
      .find((each) => each);
    if (source) found.set(output, { node, source });
  }
  return found;
}

/** Gives each node that reads a widened constant its own copy of the widening nodes, which no transform may fold. */
export function widenAtReaders(patch: Patch): void {
  const widenings = findWidenings(patch, (tensor) => isConstant(tensor) && !tensor.literal?.isUniform);
  const widenedFor = (node: TypedNode): TypedTensor[] =>
    tensorsReadBy(node).filter(
      (tensor) =>
        widenings.has(tensor) &&
        isConstant(tensor) &&
        patch.readersOf(tensor).length <= MAX_READERS &&
        !node.inputs.some((input) => input?.tensor === tensor && input.value),
    );
  const readers = patch.graph.nodes.filter((node) => !outputsOf(node).every(isConstant));
  const all = [...new Set(readers.flatMap(widenedFor))];
  const peak = largest(readers.map((node) => sum(widenedFor(node).map(wideBytes))));
  const saved = sum(
    all.map((wide) => wideBytes(wide) - narrowBytes((widenings.get(wide) as Widening).source)),
  );
  // Where one node reads nearly all the weights, both forms would be on the tiles at once.
  if (peak > Math.max(saved, 4 * FREE_ELEMENTS)) return;

  const folded = weightFolder(patch);
  for (const reader of readers) {
    const wanted = new Set(widenedFor(reader));
    if (wanted.size === 0) continue;
    const nodes: TypedNode[] = [];
    const copies = new Map<TypedTensor, TypedTensor>();
    const copyOf = (tensor: TypedTensor): TypedTensor => {
      const node = widenings.get(tensor)?.node;
      if (!node) return isQuantized(tensor.type) ? folded(tensor) : tensor;
      return getOrCreate(copies, tensor, () => {
        // Not `constants`, or foldWeights would widen the weight while compiling.
        const copy = { ...tensor, dependence: Dependence.sizes };
        nodes.push({ ...substitute(node, copyOf), outputs: [copy] });
        return copy;
      });
    };
    const edited = substitute(reader, (tensor) => (wanted.has(tensor) ? copyOf(tensor) : tensor));
    patch.spliceNodes(reader, [...nodes, edited]);
  }
}

/** Puts each widening on its reader's IPU, and leaves the widened weight's layout to a reader that wants one. */
export function deferWidenings(patch: Patch): void {
  const parameters = new Set(patch.isBody ? patch.graph.inputs : []);
  const widenings = findWidenings(patch, (tensor) => tensor.literal !== undefined || parameters.has(tensor));
  const lastReaders = new Map<TypedNode, TypedNode>();
  const deferredViews = new Set<TypedNode>();
  for (const [tensor, { node }] of [...widenings].reverse()) {
    const [{ node: reader, read }, another] = patch.readersOf(tensor);
    if (!reader || another) continue;
    const last = lastReaders.get(reader) ?? reader;
    lastReaders.set(node, last);
    const { ipu, stage, stageMark } = last.op;
    if (!runTogether(node.op, last.op)) patch.editNode(node, { op: { ...node.op, ipu, stage, stageMark } });
    if (read !== "weight" && !deferredViews.has(reader)) continue;
    patch.setStorage(tensor, "deferred");
    if (node.form !== "expression") deferredViews.add(node);
  }
}
