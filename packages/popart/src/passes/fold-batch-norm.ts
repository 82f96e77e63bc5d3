import type { ModelGraph, Node } from "../ir/model.js";
import { allNames, freshName, readersOf } from "../ir/walk.js";
import { isOnnxOp } from "../registry.js";
import { bytesOf, Literal } from "../tensors/literal.js";

const DEFAULT_EPSILON = 1e-5;

function numberAttribute(node: Node, name: string, fallback: number): number {
  return Number(node.attributes.get(name)?.value ?? fallback);
}

/** Whether the node only scales and shifts each channel, by its stored statistics. */
function isInferenceNorm(node: Node): boolean {
  return (
    node.type === "BatchNormalization" &&
    isOnnxOp(node) &&
    node.inputs.length === 5 &&
    node.outputs.length === 1 &&
    numberAttribute(node, "training_mode", 0) === 0 &&
    numberAttribute(node, "spatial", 1) === 1
  );
}

function scaleChannels(weights: Literal, factors: readonly number[]): Float32Array {
  const scaled = new Float32Array(weights.length);
  if (weights.isUniform) scaled.fill(weights.first() as number);
  else bytesOf(scaled).set(weights.bytes);
  const perChannel = (weights.length / factors.length) | 0;
  for (const [c, factor] of factors.entries()) multiply(scaled, c * perChannel, (c + 1) * perChannel, factor);
  return scaled;
}

/** A function of its own, so that it is optimised once and not again inside each convolution's loop. */
function multiply(values: Float32Array, begin: number, end: number, factor: number): void {
  for (let i = begin; i < end; i++) values[i] *= factor;
}

/** The weights and the bias of one convolution that does the work of both, if they are all float32 constants. */
function foldedParameters(
  conv: Node,
  norm: Node,
  constants: ModelGraph["initializers"],
): [Literal, Literal] | undefined {
  const weights = constants.get(conv.inputs[1]);
  if (weights?.type !== "float32" || weights.length === 0) return undefined;
  const channels = weights.dims[0];
  const bias = conv.inputs[2] ? constants.get(conv.inputs[2]) : Literal.of("float32", [channels], [0]);
  const vectors = [bias, ...norm.inputs.slice(1).map((name) => constants.get(name))];
  if (!vectors.every((vector): vector is Literal => vector?.type === "float32" && vector.length === channels))
    return undefined;
  const [convBias, scale, shift, mean, variance] = vectors.map((vector) => vector.numbers());
  const epsilon = numberAttribute(norm, "epsilon", DEFAULT_EPSILON);
  const factors = scale.map((value, c) => value / Math.sqrt(variance[c] + epsilon));
  if (!factors.every(Number.isFinite)) return undefined;

  const scaled = scaleChannels(weights, factors);
  const shifted = factors.map((factor, c) => (convBias[c] - mean[c]) * factor + shift[c]);
  return [new Literal("float32", weights.dims, bytesOf(scaled)), Literal.of("float32", [channels], shifted)];
}

/** Merges each batch normalisation into the convolution before it, where nothing else reads that. */
export function foldBatchNorm(graph: ModelGraph): ModelGraph {
  const readers = readersOf(graph);
  const taken = allNames(graph);
  const initializers = new Map(graph.initializers);
  const merged = new Set<Node>();
  const nodes = graph.nodes.flatMap((node): Node[] => {
    if (merged.has(node)) return [];
    const [norm, ...others] = readers.get(node.outputs[0]) ?? [];
    if (node.type !== "Conv" || !isOnnxOp(node) || others.length > 0) return [node];
    if (typeof norm !== "object" || !isInferenceNorm(norm)) return [node];
    const parameters = foldedParameters(node, norm, initializers);
    if (!parameters) return [node];
    const names = [node.inputs[1], norm.inputs[2]].map((name) => freshName(`${name}/folded`, taken));
    for (const [i, name] of names.entries()) initializers.set(name, parameters[i]);
    merged.add(norm);
    return [{ ...node, inputs: [node.inputs[0], ...names], outputs: norm.outputs }];
  });
  return { ...graph, initializers, nodes };
}
