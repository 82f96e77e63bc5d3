/** The layers of the decoders that onnxruntime-genai builds. */

import { checkInteger, product } from "@emu/poplar/internal";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, counted, plus, reshaped, sliced, zeros } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { attend, checkBroadcasts, checkPasts, distances, masked } from "../attention/dot-product.js";
import { headSize, mergeHeads, splitHeads } from "../attention/heads.js";
import { checkInRank, checkInShape, commonType, givenInputs, mismatch } from "../inputs.js";
import { refuse } from "./attention.js";

const ONNX_ROTARY = { type: "RotaryEmbedding", opset: 23 };

/** The positions of `length` tokens that follow one another from each of `starts`, as [starts, length]. */
function positionsFrom(nodes: NodeWriter, starts: ModelTensor, length: number): ModelTensor {
  return plus(nodes, reshaped(nodes, starts, [product(starts.dims), 1]), counted(nodes, starts.type, length));
}

export const RotaryEmbedding = defineOp({
  inputs: 4,
  attributes: {
    interleaved: attr.int(0),
    is_packed_batching: attr.int(0),
    num_heads: attr.int(0),
    rotary_embedding_dim: attr.int(0),
    /** onnxruntime reads this, and does nothing with it. */
    scale: attr.float(1),
  },
  expand(opx, nodes) {
    const { interleaved, num_heads, rotary_embedding_dim } = opx.attrs;
    if (opx.inShape(0).length !== 4) checkInRank(opx, 0, "input", 3);
    checkInRank(opx, 2, "cos_cache", 2);
    const [x, ids, cos, sin] = [0, 1, 2, 3].map((index) => nodes.input(index));
    const isStart = ids.dims.length < 2 && product(ids.dims) === 1;
    const positions = isStart ? positionsFrom(nodes, ids, x.dims[x.dims.length - 2]) : ids;
    return [
      nodes.add(ONNX_ROTARY, [x, cos, sin, positions], {
        interleaved,
        rotary_embedding_dim,
        num_heads: num_heads || Math.floor(x.dims[2] / (2 * cos.dims[1] || 1)),
      }),
    ];
  },
});

const IN = {
  past: 3,
  lasts: 5,
  total: 6,
  cos: 7,
  sin: 8,
  positions: 9,
  bias: 10,
  sink: 11,
  norms: 14,
} as const;

const attributes = {
  num_heads: attr.int().required(),
  kv_num_heads: attr.int().required(),
  causal: attr.int(1),
  local_window_size: attr.int(-1),
  do_rotary: attr.int(0),
  rotary_interleaved: attr.int(0),
  scale: attr.float(0),
  softcap: attr.float(0),
  smooth_softmax: attr.int(0),
  qk_output: attr.int(0),
  qk_norm_epsilon: attr.float(1e-6),
  sliding_window_cache: attr.int(0),
  k_quant_type: attr.string("NONE"),
  v_quant_type: attr.string("NONE"),
  kv_cache_bit_width: attr.int(),
};
type GroupOpx = Opx<AttributesOf<typeof attributes>>;

/** The new queries, keys and values, split into heads. The first input may hold all three. */
function newHeads(opx: GroupOpx, nodes: NodeWriter): ModelTensor[] {
  const names = ["num_heads", "kv_num_heads", "kv_num_heads"] as const;
  const counts = names.map((name) => opx.attrs[name]);
  checkInRank(opx, 0, "query", 3);
  const [batch, length, width] = opx.inShape(0);
  let parts: ModelTensor[];
  if (opx.hasInput(1)) {
    for (const index of [1, 2])
      checkInShape(opx, index, index === 1 ? "key" : "value", [batch, length, undefined]);
    parts = [0, 1, 2].map((index) => nodes.input(index));
  } else {
    const size = headSize(width, "num_heads", counts[0] + 2 * counts[1]);
    parts = nodes.addMany(3, "Split", [nodes.input(0), nodes.ints(counts.map((n) => n * size))], { axis: 2 });
  }
  return parts.map((part, i) => {
    const heads = splitHeads(nodes, part, names[i], counts[i]);
    const gain = i < 2 && nodes.inputs[IN.norms + i];
    const epsilon = opx.attrs.qk_norm_epsilon;
    return gain ? nodes.add({ type: "RMSNormalization", opset: 23 }, [heads, gain], { epsilon }) : heads;
  });
}

/** A cache of at least `total` entries. For each of the batch: `starts` entries of the past, `fresh`, and zeros. */
function appended(
  nodes: NodeWriter,
  past: ModelTensor | undefined,
  fresh: ModelTensor,
  starts: ModelTensor,
  total: number,
): ModelTensor {
  const cache = past ?? zeros(nodes, fresh.type, fresh.dims.with(2, 0));
  const added = Math.max(0, total - cache.dims[2]);
  const roomy = nodes.add("Pad", [cache, nodes.ints([0, 0, 0, 0, 0, 0, added, 0])]);
  const isPast = nodes.add("Less", [counted(nodes, "int32", roomy.dims[2], 1), starts]);
  return nodes.add({ type: "TensorScatter", opset: 24 }, [
    masked(nodes, fresh.type, roomy, isPast, 0),
    fresh,
    reshaped(nodes, starts, [fresh.dims[0]]),
  ]);
}

export const GroupQueryAttention = defineOp({
  inputs: [7, 16],
  outputs: [1, 4],
  attributes,
  expand(opx, nodes) {
    const { attrs } = opx;
    // onnxruntime leaves the scores of hidden keys unset.
    if (opx.hasOutput(3)) refuse("output_qk");
    if (attrs.sliding_window_cache) refuse("sliding_window_cache");
    if (attrs.k_quant_type !== "NONE" || attrs.v_quant_type !== "NONE") refuse("quantised cache");
    checkPasts(opx, IN.past, IN.past + 1);
    const floats = givenInputs(opx, [0, 1, 2, IN.past, IN.past + 1, IN.bias, IN.sink]);
    const type = commonType(opx, "floats", floats);
    const int = (value: number): ModelTensor => nodes.scalar("int32", value);
    const fresh = newHeads(opx, nodes);
    const [batch, heads, length] = fresh[0].dims;
    const total = checkInteger(
      "Its total_sequence_length",
      opx.getInInts(IN.total)[0],
      length,
      Infinity,
      "shape-mismatch",
    );
    if (product(opx.inShape(IN.lasts)) !== batch)
      throw mismatch(`Its seqlens_k must have a number for each of the batch of ${batch}.`);
    const lasts = reshaped(nodes, castTo(nodes, nodes.input(IN.lasts), "int32"), [batch, 1, 1, 1]);
    // A first prompt starts at 0, and may be padded at its end. Later tokens end at the last position.
    const starts =
      total === length ? zeros(nodes, "int32", lasts.dims) : nodes.add("Sub", [lasts, int(length - 1)]);

    if (attrs.do_rotary) {
      checkInRank(opx, IN.cos, "cos_cache", 2);
      const given = nodes.inputs[IN.positions];
      if (given) checkInRank(opx, IN.positions, "position_ids", 2);
      // Of a first prompt's position_ids, only the first counts.
      const first = given ? sliced(nodes, sliced(nodes, given, 0, 1, 0), 0, 1, 1) : starts;
      const positions = given && total > length ? given : positionsFrom(nodes, first, length);
      const tables = [nodes.input(IN.cos), nodes.input(IN.sin), positions];
      const turn = { interleaved: attrs.rotary_interleaved, rotary_embedding_dim: 2 * tables[0].dims[1] };
      for (const i of [0, 1]) fresh[i] = nodes.add(ONNX_ROTARY, [fresh[i], ...tables], turn);
    }
    const present = fresh.slice(1).map((t, i) => {
      const index = IN.past + i;
      if (opx.hasInput(index)) checkInShape(opx, index, "past", [batch, t.dims[1], undefined, t.dims[3]]);
      return appended(nodes, nodes.inputs[index], t, starts, total);
    });

    const distance = distances(nodes, length, total, starts);
    const conditions = [nodes.add("LessOrEqual", [counted(nodes, "int32", total), lasts])];
    if (attrs.causal) conditions.push(nodes.add("LessOrEqual", [distance, int(0)]));
    if (attrs.local_window_size >= 0)
      conditions.push(nodes.add("Greater", [distance, int(-Math.min(total, attrs.local_window_size))]));
    const [bias, sinks] = [nodes.inputs[IN.bias], nodes.inputs[IN.sink]];
    checkBroadcasts("attention_bias", bias, [batch, heads, length, total]);
    if (sinks) checkInShape(opx, IN.sink, "head_sink", [heads]);
    const smooth = attrs.smooth_softmax === 1 ? nodes.scalar(type, 0) : undefined;
    const { output } = attend(nodes, [fresh[0], ...present.map((t) => sliced(nodes, t, 0, total, 2))], {
      scale: attrs.scale || undefined,
      softcap: attrs.softcap,
      bias: masked(
        nodes,
        type,
        bias,
        conditions.reduce((a, b) => nodes.add("And", [a, b])),
      ),
      mayHideAll: attrs.local_window_size >= 0,
      sink: sinks ? reshaped(nodes, sinks, [heads, 1, 1]) : smooth,
    });
    return [mergeHeads(nodes, output), ...present];
  },
});
