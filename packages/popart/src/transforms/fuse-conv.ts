import { product, sameShape } from "@emu/poplar/internal";
import { EMU_DOMAIN, fusedWith, runTogether } from "../ir/model.js";
import type { TypedNode, TypedTensor } from "../ir/typed.js";
import { inputsOf } from "../ir/typed.js";
import { isChannelVector } from "../ops/linear/fused-conv.js";
import { isOnnx, soleReaderOf } from "./match.js";
import type { Patch } from "./patch.js";

/** What `add` adds to a convolution's result, if the vertices that finish the sums can add it. */
function addendOf(add: TypedNode, conv: TypedNode): TypedTensor | undefined {
  if (!isOnnx(add, "Add", "Sum") || add.inputs.length !== 2 || add.op.attributes.size > 0) return undefined;
  const result = conv.outputs[0] as TypedTensor;
  const addend = inputsOf(add).find((input) => input !== result);
  if (!addend) return undefined;
  const isBias = !conv.inputs[2] && isChannelVector(addend.dims, result.dims);
  return isBias || sameShape(addend.dims, result.dims) ? addend : undefined;
}

/** The constant limits that `clip` keeps `tensor` within, if the node does nothing else. */
function clampOf(clip: TypedNode, tensor: TypedTensor | undefined): number[] | undefined {
  const { attributes } = clip.op;
  if (isOnnx(clip, "Relu") && attributes.size === 0) return [0, Infinity];
  const [x, ...bounds] = inputsOf(clip);
  if (!isOnnx(clip, "Clip") || x !== tensor || bounds.length + attributes.size !== 2) return undefined;
  if (!sameShape(clip.outputs[0]?.dims ?? [], x?.dims ?? [])) return undefined;
  const limits = ["min", "max"].map((name, i) => {
    const bound = bounds[i];
    if (!bound) return attributes.get(name)?.value;
    return product(bound.dims) === 1 ? bound.literal?.first() : undefined;
  });
  return limits.every((limit): limit is number => typeof limit === "number") ? limits : undefined;
}

/**
 * Merges into a convolution the addition, and then the Relu or Clip, that alone read its result. That saves a pass
 * over the result, and a vertex on every tile.
 */
export function fuseConv(patch: Patch): void {
  const merged = new Set<TypedNode>();
  const nextAfter = (node: TypedNode): TypedNode | undefined => {
    const reader = soleReaderOf(node, patch);
    return reader && !merged.has(reader) && runTogether(reader.op, node.op) ? reader : undefined;
  };
  // Where two convolutions are added, the later one takes the addition.
  for (const conv of patch.graph.nodes.toReversed()) {
    if (!isOnnx(conv, "Conv")) continue;
    const add = nextAfter(conv);
    const addend = add && addendOf(add, conv);
    const sum = addend ? add : conv;
    const clip = nextAfter(sum);
    const clamp = clip && clampOf(clip, sum.outputs[0]);
    const last = clamp ? clip : sum;
    if (last === conv) continue;
    merged.add(sum).add(last);
    const attributes = new Map(conv.op.attributes);
    if (clamp) attributes.set("clamp", { kind: "floats", value: clamp });
    const [x, weights, bias] = inputsOf(conv);
    const absorbed = [...new Set([sum, last])].flatMap((node) => (node === conv ? [] : node.op));
    const op = {
      ...fusedWith(conv.op, absorbed),
      domain: EMU_DOMAIN,
      type: "FusedConv",
      opset: 1,
      attributes,
      isPinned: last.op.isPinned,
    };
    patch.replaceNode(last, op, [x, weights, bias, addend]);
  }
}
