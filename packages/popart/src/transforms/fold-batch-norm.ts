import { fusedWith } from "../ir/model.js";
import { constantTensor, inputsOf, type TypedNode } from "../ir/typed.js";
import { Literal } from "../tensors/literal.js";
import { scaled } from "../tensors/scaled.js";
import { isOnnx, numberAttribute, soleReaderOf } from "./match.js";
import type { Patch } from "./patch.js";

const DEFAULT_EPSILON = 1e-5;

/** Whether the node only scales and shifts each channel, by its stored statistics. */
function isInferenceNorm(node: TypedNode): boolean {
  return (
    isOnnx(node, "BatchNormalization") &&
    node.inputs.length === 5 &&
    numberAttribute(node, "training_mode", 0) === 0 &&
    numberAttribute(node, "spatial", 1) === 1
  );
}

/** The weights and the bias of one convolution that does the work of both, if they are all float32 constants. */
function foldedParameters(conv: TypedNode, norm: TypedNode): [Literal, Literal] | undefined {
  const [, weights, given] = inputsOf(conv).map((input) => input?.literal);
  if (weights?.type !== "float32" || weights.length === 0) return undefined;
  const channels = weights.dims[0];
  const bias = conv.inputs[2] ? given : Literal.of("float32", [channels], [0]);
  const vectors = [bias, ...norm.inputs.slice(1).map((input) => input?.tensor.literal)];
  if (!vectors.every((vector): vector is Literal => vector?.type === "float32" && vector.length === channels))
    return undefined;
  const [convBias, scale, shift, mean, variance] = vectors.map((vector) => vector.numbers());
  const epsilon = numberAttribute(norm, "epsilon", DEFAULT_EPSILON);
  const factors = scale.map((value, c) => value / Math.sqrt(variance[c] + epsilon));
  if (!factors.every(Number.isFinite)) return undefined;

  const bytes = scaled(weights.length, { source: weights.bytes, factors: Float64Array.from(factors) });
  const shifted = factors.map((factor, c) => (convBias[c] - mean[c]) * factor + shift[c]);
  return [new Literal("float32", weights.dims, bytes), Literal.of("float32", [channels], shifted)];
}

/** Merges each batch normalisation into the convolution before, where nothing else reads the convolution's result. */
export function foldBatchNorm(patch: Patch): void {
  for (const conv of patch.graph.nodes) {
    const norm = isOnnx(conv, "Conv") ? soleReaderOf(conv, patch) : undefined;
    const parameters = norm && isInferenceNorm(norm) && foldedParameters(conv, norm);
    if (!parameters) continue;
    const names = [conv.op.inputs[1], norm.op.inputs[2]];
    const folded = parameters.map((literal, i) => constantTensor(`${names[i]}/folded`, literal));
    patch.replaceNode(norm, fusedWith(conv.op, [norm.op]), [inputsOf(conv)[0], ...folded]);
  }
}
