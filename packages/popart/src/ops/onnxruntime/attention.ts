/** onnxruntime's attention layers. Their masks lower a score by `mask_filter_value`, not to −∞. */

import { PoplarError } from "@emu/poplar";
import { show, showShape, sum } from "@emu/poplar/internal";
import { type AttributesOf, attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, counted, plus, reshaped, sliced } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import {
  type Attended,
  afterPast,
  attend,
  checkBroadcasts,
  checkPasts,
  distances,
  masked,
} from "../attention/dot-product.js";
import { mergeHeads, splitHeads } from "../attention/heads.js";
import { checkInRank, checkInShape, commonType, givenInputs, mismatch } from "../inputs.js";
import { integerProduct } from "./quantized-weights.js";

const attributes = {
  num_heads: attr.int().required(),
  mask_filter_value: attr.float(-10000),
  scale: attr.float(0),
  unidirectional: attr.int(0),
};
type LayerOpx = Opx<AttributesOf<typeof attributes>>;

/** A lower filter would leave no room in a half for the score that it is added to. */
const LOWEST_HALF_FILTER = -(2 ** 15);

export function refuse(feature: string): never {
  throw new PoplarError(
    "unsupported-operator",
    `Its ${feature} is not supported. Export the model without that fusion.`,
  );
}

/** Which keys `given` lets each query see, in any of onnxruntime's forms. */
function visibility(
  nodes: NodeWriter,
  given: ModelTensor,
  [batch, , queries, keys]: readonly number[],
): ModelTensor {
  const mask = castTo(nodes, given, "int32");
  const { dims } = mask;
  const isSet = (t: ModelTensor, rows: number): ModelTensor =>
    nodes.add("Greater", [reshaped(nodes, t, [batch, 1, rows, keys]), nodes.scalar("int32", 0)]);
  const bound = (comparison: string, first: number): ModelTensor =>
    nodes.add(comparison, [
      counted(nodes, "int32", keys),
      reshaped(nodes, sliced(nodes, mask, first, first + batch, 0), [batch, 1, 1, 1]),
    ]);
  const has = (...shape: number[]): boolean => `${dims}` === `${shape}`;
  // The longest form adds offsets that only packed kernels need.
  if (has(batch) || has(3 * batch + 2)) return bound("Less", 0);
  if (has(2 * batch)) return nodes.add("And", [bound("Less", 0), bound("GreaterOrEqual", batch)]);
  // One value for all the keys lowers every score alike, which changes nothing.
  if (has(batch, 1) || has(1, 1)) return nodes.scalar("bool", 1);
  if (has(batch, keys)) return isSet(mask, 1);
  if (has(batch, queries, keys)) return isSet(mask, queries);
  if (has(batch, 1, dims[2], dims[2]) && dims[2] >= keys && keys >= queries)
    return isSet(sliced(nodes, sliced(nodes, mask, keys - queries, keys, 2), 0, keys, 3), queries);
  const forms = [[batch], [2 * batch], [3 * batch + 2], [batch, keys], [batch, queries, keys]];
  throw mismatch(
    `Its mask is ${showShape(dims)}, but must be one of ${forms.map(showShape).join(", ")}, or [${batch}, 1, n, n] with n at least ${keys}.`,
  );
}

/** `past` of the keys come from earlier runs. */
function attendMasked(
  { attrs }: LayerOpx,
  nodes: NodeWriter,
  [q, k, v]: readonly ModelTensor[],
  { mask, bias, past = 0 }: { mask?: ModelTensor; bias?: ModelTensor; past?: number },
): Attended {
  const shape = q.dims.with(3, k.dims[2]);
  checkBroadcasts("attention_bias", bias, shape);
  const filter = Math.max(attrs.mask_filter_value, q.type === "float16" ? LOWEST_HALF_FILTER : -Infinity);
  let total = mask
    ? plus(nodes, masked(nodes, q.type, undefined, visibility(nodes, mask, shape), filter), bias)
    : bias;
  if (attrs.unidirectional && shape[2] > 1) {
    // No specification says where such queries stand among the keys.
    if (shape[3] > past + shape[2]) refuse("unidirectional, with more new keys than queries,");
    const distance = distances(nodes, shape[2], shape[3], nodes.scalar("int32", past));
    total = masked(nodes, q.type, total, nodes.add("LessOrEqual", [distance, nodes.scalar("int32", 0)]));
  }
  return attend(nodes, [q, k, v], { scale: attrs.scale || undefined, bias: total });
}

/** The output and the present of a layer whose queries, keys and values lie side by side in `projected`. */
function attendProjected(
  opx: LayerOpx,
  nodes: NodeWriter,
  projected: ModelTensor,
  widths: readonly number[],
  { mask, past, bias }: { mask?: ModelTensor; past?: ModelTensor; bias?: ModelTensor },
): (ModelTensor | undefined)[] {
  const [q, ...fresh] = nodes
    .addMany(3, "Split", [projected, nodes.ints(widths)], { axis: 2 })
    .map((t) => splitHeads(nodes, t, "num_heads", opx.attrs.num_heads));
  const present = fresh.map((t, i) =>
    afterPast(nodes, past && nodes.add("Gather", [past, nodes.scalar("int64", i)]), t),
  );
  const { output } = attendMasked(opx, nodes, [q, ...present], { mask, bias, past: past?.dims[3] });
  const layers = present.map((t) => reshaped(nodes, t, [1, ...t.dims]));
  return [mergeHeads(nodes, output), opx.hasOutput(1) ? nodes.add("Concat", layers, { axis: 0 }) : undefined];
}

export const Attention = defineOp({
  inputs: [2, 7],
  outputs: [1, 2],
  attributes: {
    ...attributes,
    qkv_hidden_sizes: attr.ints(),
    do_rotary: attr.int(0),
    rotary_embedding_dim: attr.int(),
    past_present_share_buffer: attr.int(0),
  },
  expand(opx, nodes) {
    for (const name of ["do_rotary", "past_present_share_buffer"] as const) if (opx.attrs[name]) refuse(name);
    commonType(opx, "floats", givenInputs(opx, [0, 1, 2, 4, 5]));
    checkInRank(opx, 0, "input", 3);
    const [batch, length, features] = opx.inShape(0);
    checkInShape(opx, 1, "weights", [features, undefined]);
    const width = opx.inShape(1)[1];
    const widths = opx.attrs.qkv_hidden_sizes ?? new Array<number>(3).fill(Math.floor(width / 3));
    if (widths.length !== 3 || sum(widths) !== width)
      throw invalidAttribute(
        "qkv_hidden_sizes",
        `must be three sizes that add up to the weights' ${width} columns, but is ${show(widths)}.`,
      );
    if (opx.hasInput(2)) checkInShape(opx, 2, "bias", [width]);
    if (opx.hasInput(4)) checkInShape(opx, 4, "past", [2, undefined, undefined, undefined, undefined]);

    const [, weights, offsets, mask, past, bias] = nodes.inputs;
    const rows = reshaped(nodes, nodes.input(0), [batch * length, features]);
    const projected = reshaped(nodes, nodes.add("Gemm", [rows, weights, offsets]), [batch, length, width]);
    return attendProjected(opx, nodes, projected, widths, { mask, past, bias });
  },
});

export const QAttention = defineOp({
  inputs: [5, 9],
  outputs: [1, 2],
  attributes: { ...attributes, do_rotary: attr.int(0), past_present_share_buffer: attr.int(0) },
  expand(opx, nodes) {
    for (const name of ["do_rotary", "past_present_share_buffer"] as const) if (opx.attrs[name]) refuse(name);
    checkInRank(opx, 0, "input", 3);
    const width = Math.floor((opx.inShape(1).at(-1) ?? 0) / 3);
    checkInShape(opx, 1, "weight", [opx.inShape(0)[2], 3 * width]);
    if (opx.hasInput(8)) checkInShape(opx, 8, "past", [2, undefined, undefined, undefined, undefined]);
    const [x, weights, offsets, xScale, weightScale, mask, xZero, weightZero, past] = nodes.inputs;
    const [projected] = integerProduct(
      nodes,
      [x, xScale, xZero],
      [weights, weightScale, weightZero, offsets],
    );
    return attendProjected(opx, nodes, projected, [width, width, width], { mask, past });
  },
});

/** MultiHeadAttention's queries, keys and values. The first or the second input may hold the later ones too. */
function unpacked(opx: LayerOpx, nodes: NodeWriter): ModelTensor[] {
  const first = [0, 1].find((index) => nodes.inputs[index]?.dims.length === 5) ?? 3;
  return ["query", "key", "value"].map((name, i) => {
    if (i < first) {
      const isSplit = i > 0 && opx.inShape(i).length === 4;
      if (!isSplit) checkInRank(opx, i, name, 3);
      return nodes.input(i);
    }
    checkInShape(opx, first, "packed input", [
      undefined,
      undefined,
      opx.attrs.num_heads,
      3 - first,
      undefined,
    ]);
    const [batch, length, heads, , size] = opx.inShape(first);
    return reshaped(nodes, sliced(nodes, nodes.input(first), i - first, i - first + 1, 3), [
      batch,
      length,
      heads * size,
    ]);
  });
}

export const MultiHeadAttention = defineOp({
  inputs: [1, 10],
  outputs: [1, 4],
  attributes,
  expand(opx, nodes) {
    if (opx.hasInput(8)) refuse("past_sequence_length");
    if (opx.hasInput(9)) refuse("cache_indirection");
    checkPasts(opx, 6, 7);
    commonType(opx, "floats", givenInputs(opx, [0, 1, 2, 3, 5, 6, 7]));
    const [offsets, mask, bias, ...pasts] = nodes.inputs.slice(3);
    const parts = unpacked(opx, nodes);
    const widths = parts.map(({ dims }) => (dims.length === 4 ? dims[1] * dims[3] : dims[2]));
    if (offsets) checkInShape(opx, 3, "bias", [sum(widths)]);
    const shares = offsets ? nodes.addMany(3, "Split", [offsets, nodes.ints(widths)]) : [];
    // Keys and values that come split into heads are an encoder's, and have had their bias.
    const [q, ...fresh] = parts.map((t, i) =>
      t.dims.length === 4
        ? t
        : splitHeads(nodes, plus(nodes, t, shares[i]), "num_heads", opx.attrs.num_heads),
    );
    const present = fresh.map((t, i) => afterPast(nodes, pasts[i], t));
    const { output, stages } = attendMasked(opx, nodes, [q, ...present], {
      mask,
      bias,
      past: pasts[0]?.dims[2],
    });
    return [mergeHeads(nodes, output), ...present, stages[2]];
  },
});
