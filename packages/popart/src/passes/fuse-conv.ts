import type { ModelGraph, Node } from "../ir/model.js";
import { readersOf } from "../ir/walk.js";
import { EMU_DOMAIN } from "../ops/index.js";
import { isOnnxOp } from "../registry.js";

/** What a node adds to `name`, if that is all that it does. */
function addendOf(node: Node, name: string): string | undefined {
  const adds = ["Add", "Sum"].includes(node.type) && node.inputs.length === 2 && node.attributes.size === 0;
  return (adds && node.inputs.find((input) => input !== name)) || undefined;
}

/** The constant limits that a node keeps `name` within, if that is all that it does. */
function clampOf(node: Node, name: string, constants: ModelGraph["initializers"]): number[] | undefined {
  const { type, inputs, attributes } = node;
  if (type === "Relu" && inputs.length === 1 && attributes.size === 0) return [0, Infinity];
  if (type !== "Clip" || inputs[0] !== name || inputs.length + attributes.size !== 3) return undefined;
  const limits = ["min", "max"].map((attribute, i) => {
    const literal = constants.get(inputs[i + 1]);
    return literal?.length === 1 ? literal.first() : attributes.get(attribute)?.value;
  });
  return limits.every((limit): limit is number => typeof limit === "number") ? limits : undefined;
}

/**
 * Merges into a convolution the addition, and then the Relu or Clip, that alone read it. That saves a pass over
 * its result, and a vertex on every tile.
 */
export function fuseConv(graph: ModelGraph): ModelGraph {
  const readers = readersOf(graph);
  /** What stands in the place of each node that was merged: the whole for the last, and nothing for the others. */
  const merged = new Map<Node, Node[]>();
  const soleReader = (node: Node): Node | undefined => {
    const [reader, ...others] = readers.get(node.outputs[0]) ?? [];
    if (typeof reader !== "object" || others.length > 0 || merged.has(reader)) return undefined;
    return isOnnxOp(reader) && reader.ipu === node.ipu && reader.outputs.length === 1 ? reader : undefined;
  };
  // Where two convolutions are added, the later one takes the addition.
  for (const conv of graph.nodes.toReversed()) {
    if (conv.type !== "Conv" || !isOnnxOp(conv) || conv.inputs.length > 3 || conv.outputs.length !== 1)
      continue;
    const add = soleReader(conv);
    const addend = add && addendOf(add, conv.outputs[0]);
    const sum = addend ? add : conv;
    const clip = soleReader(sum);
    const clamp = clip && clampOf(clip, sum.outputs[0], graph.initializers);
    const last = clamp ? clip : sum;
    if (last === conv) continue;
    const [x = "", w = "", bias = ""] = conv.inputs;
    const attributes = new Map(conv.attributes);
    if (clamp) attributes.set("clamp", { kind: "floats", value: clamp });
    const inputs = [x, w, bias, addend ?? ""];
    const fused = {
      ...conv,
      domain: EMU_DOMAIN,
      type: "FusedConv",
      opset: 1,
      inputs,
      outputs: last.outputs,
      attributes,
    };
    merged.set(conv, []).set(sum, []).set(last, [fused]);
  }
  return { ...graph, nodes: graph.nodes.flatMap((node) => merged.get(node) ?? [node]) };
}
