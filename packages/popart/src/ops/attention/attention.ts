import { type AttributesOf, attr, intAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, counted, reshaped } from "../../opx/shorthands.js";
import { fromOnnxCode } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { checkInRank, checkInShape, commonType } from "../inputs.js";
import { afterPast, attend, checkBroadcasts, checkPasts, distances, masked } from "./dot-product.js";
import { mergeHeads, splitHeads } from "./heads.js";

const attributes = {
  is_causal: attr.int(0),
  kv_num_heads: attr.int(),
  q_num_heads: attr.int(),
  qk_matmul_output_mode: attr.int(0),
  scale: attr.float(),
  softcap: attr.float(0),
  softmax_precision: attr.int(),
  left_window_size: attr.int(-1),
  right_window_size: attr.int(-1),
};
type AttentionOpx = Opx<AttributesOf<typeof attributes>>;

const [MASK, PAST_KEY, PAST_VALUE, LENGTHS] = [3, 4, 5, 6];

/** attn_mask as a bias for scores of `shape`. The keys that it is too short for are hidden. */
function givenBias(opx: AttentionOpx, nodes: NodeWriter, shape: readonly number[]): ModelTensor | undefined {
  const [mask, type] = [nodes.inputs[MASK], opx.inType(0)];
  if (!mask) return undefined;
  const bias = mask.type === "bool" ? masked(nodes, type, undefined, mask) : castTo(nodes, mask, type);
  const width = mask.dims.at(-1) ?? shape[3];
  const isShort = width < shape[3] && (width !== 1 || opx.opset >= 24);
  checkBroadcasts("attn_mask", mask, isShort ? shape.with(3, width) : shape);
  if (!isShort) return bias;
  return nodes.add("Pad", [
    bias,
    nodes.ints([0, shape[3] - width]),
    nodes.scalar(type, -Infinity),
    nodes.ints([-1]),
  ]);
}

/** The conditions on which a query sees a key: causality, the window, and the count of keys that are no padding. */
function visibilities(
  opx: AttentionOpx,
  nodes: NodeWriter,
  [batch, , queries, keys]: readonly number[],
): ModelTensor[] {
  const int = (value: number): ModelTensor => nodes.scalar("int32", value);
  const [left, right] = (["left_window_size", "right_window_size"] as const).map((name) =>
    Math.min(queries + keys, intAttribute(opx.attrs, name, -1, Infinity)),
  );
  const conditions: ModelTensor[] = [];
  let offset = int(nodes.inputs[PAST_KEY]?.dims[2] ?? 0);
  if (opx.hasInput(LENGTHS)) {
    checkInShape(opx, LENGTHS, "nonpad_kv_seqlen", [batch]);
    const lengths = reshaped(nodes, castTo(nodes, nodes.input(LENGTHS), "int32"), [batch, 1, 1, 1]);
    conditions.push(nodes.add("Less", [counted(nodes, "int32", keys), lengths]));
    if (!opx.hasInput(PAST_KEY)) offset = nodes.add("Sub", [lengths, int(queries)]);
  }
  const ahead = opx.attrs.is_causal ? 0 : right;
  if (ahead < 0 && left < 0) return conditions;
  const distance = distances(nodes, queries, keys, offset);
  if (ahead >= 0) conditions.push(nodes.add("LessOrEqual", [distance, int(ahead)]));
  if (left >= 0) conditions.push(nodes.add("GreaterOrEqual", [distance, int(-left)]));
  return conditions;
}

export const Attention = defineOp({
  since: 23,
  inputs: [3, 7],
  outputs: [1, 4],
  attributes,
  expand(opx, nodes) {
    const { attrs } = opx;
    const type = commonType(opx, "floats", [0, 1]);
    commonType(opx, "floats", [2]);
    checkPasts(opx, PAST_KEY, PAST_VALUE);
    const isPacked = opx.inShape(0).length === 3;
    const [q, newKeys, newValues] = ["Q", "K", "V"].map((name, i) => {
      checkInRank(opx, i, name, isPacked ? 3 : 4);
      const heads = i === 0 ? "q_num_heads" : "kv_num_heads";
      return isPacked ? splitHeads(nodes, nodes.input(i), heads, attrs[heads]) : nodes.input(i);
    });
    const k = afterPast(nodes, nodes.inputs[PAST_KEY], newKeys);
    const v = afterPast(nodes, nodes.inputs[PAST_VALUE], newValues);
    const shape = q.dims.with(3, k.dims[2]);
    const precision = attrs.softmax_precision;
    const { output, stages } = attend(nodes, [q, k, v], {
      scale: attrs.scale,
      softcap: attrs.softcap,
      softmaxType: precision === undefined ? type : fromOnnxCode("Its softmax_precision", precision),
      bias: visibilities(opx, nodes, shape).reduce<ModelTensor | undefined>(
        (bias, isVisible) => masked(nodes, type, bias, isVisible),
        givenBias(opx, nodes, shape),
      ),
      mayHideAll: opx.hasInput(MASK) || opx.hasInput(LENGTHS) || attrs.left_window_size >= 0,
    });
    const mode = intAttribute(attrs, "qk_matmul_output_mode", 0, 3);
    return [isPacked ? mergeHeads(nodes, output) : output, k, v, stages[mode]];
  },
});
