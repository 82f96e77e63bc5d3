/** Turns what only constants decide into constants. */
import { getOrCreate, product } from "@emu/poplar/internal";
import { FREE_ELEMENTS } from "../analyse/constants.js";
import {
  constantTensor,
  Dependence,
  outputsOf,
  type TypedNode,
  type TypedTensor,
  tensorsReadBy,
} from "../ir/typed.js";
import { Literal } from "../tensors/literal.js";
import type { Patch } from "./patch.js";

/** In elements. The engine that computes a weight has a single tile. */
const MAX_COMPUTED_WEIGHT = 2 ** 25;

/** Transposing a large weight that has other readers, such as a tied embedding, would store the weight twice. */
function wouldStoreTwice(node: TypedNode, patch: Patch): boolean {
  const isLargeAndShared = (tensor: TypedTensor): boolean =>
    product(tensor.dims) > FREE_ELEMENTS && (patch.isBody || patch.readersOf(tensor).length > 1);
  return node.op.type === "Transpose" && tensorsReadBy(node).some(isLargeAndShared);
}

/** Folds the nodes that the host can compute from constants alone, and the model's outputs that have no elements. */
export function foldConstants(patch: Patch): void {
  for (const output of patch.isBody ? [] : patch.graph.outputs) {
    const { name, type, dims } = output;
    if (dims.includes(0)) patch.replaceTensor(output, constantTensor(name, Literal.of(type, dims, [])));
  }
  for (const node of patch.graph.nodes) {
    if (!tensorsReadBy(node).every((tensor) => patch.current(tensor).literal) || wouldStoreTwice(node, patch))
      continue;
    for (const output of outputsOf(node)) {
      const literal = patch.constants.hostValueOf(output);
      if (literal) patch.replaceTensor(output, constantTensor(output.name, literal));
    }
  }
}

/** Gives the constant for a tensor that constant nodes make, computed once; and any other tensor as it is. */
export function weightFolder(patch: Patch): (tensor: TypedTensor) => TypedTensor {
  const weights = new Map<TypedTensor, TypedTensor>();
  return (tensor) => {
    const { name, dependence, literal, dims } = tensor;
    if (dependence !== Dependence.constants || literal || product(dims) > MAX_COMPUTED_WEIGHT) return tensor;
    return getOrCreate(weights, tensor, () => constantTensor(name, patch.constants.valueOf(tensor)));
  };
}

/**
 * Computes each weight that constant nodes make, such as a normalised weight, now and not in every run. That saves
 * work but takes room, so a session does without this transform if the model does not fit.
 */
export function foldWeights(patch: Patch): void {
  const folded = weightFolder(patch);
  for (const node of patch.graph.nodes) {
    const inputs = node.inputs.map((input) =>
      input?.read === "weight" ? { ...input, tensor: folded(input.tensor) } : input,
    );
    if (inputs.some((input, i) => input?.tensor !== node.inputs[i]?.tensor)) patch.editNode(node, { inputs });
  }
}
