/** A recurrence over a state of [batch, heads, key size, value size], which is kept in float32 from token to token. */

import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { type AttributesOf, attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo, reshaped, scaled, transposed, zeros } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { scanItself } from "../control/scan-itself.js";
import { checkInRank, checkInShape, commonType, givenInputs } from "../inputs.js";
import { headSize } from "./heads.js";

const attributes = {
  q_num_heads: attr.int().required(),
  kv_num_heads: attr.int().required(),
  scale: attr.float(0),
  update_rule: attr.oneOf("gated_delta", "linear", "gated", "delta"),
  /** A hint for other implementations, which changes no result. */
  chunk_size: attr.int(),
};
type LinearOpx = Opx<AttributesOf<typeof attributes>>;

const [STATE, DECAY, BETA] = [3, 4, 5];

/** Checks the inputs, and returns the state's shape. */
function stateShapeOf(opx: LinearOpx): number[] {
  const { q_num_heads, kv_num_heads: heads, update_rule: rule } = opx.attrs;
  commonType(
    opx,
    "floats",
    givenInputs(opx).filter((index) => index !== STATE),
  );
  checkInRank(opx, 0, "query", 3);
  const [batch, length, width] = opx.inShape(0);
  checkInShape(opx, 2, "value", [batch, length, undefined]);
  const keySize = headSize(width, "q_num_heads", q_num_heads);
  const shape = [batch, heads, keySize, headSize(opx.inShape(2)[2], "kv_num_heads", heads)];
  if (q_num_heads % heads !== 0)
    throw invalidAttribute("kv_num_heads", `must divide q_num_heads, ${q_num_heads}, but is ${heads}.`);
  checkInShape(opx, 1, "key", [batch, length, heads * keySize]);
  if (opx.hasInput(STATE)) checkInShape(opx, STATE, "past_state", shape);
  for (const [index, name, isNeeded, otherWidth] of [
    [DECAY, "decay", rule.includes("gated"), heads * keySize],
    [BETA, "beta", rule.includes("delta"), 1],
  ] as const) {
    if (opx.hasInput(index) !== isNeeded)
      throw new PoplarError(
        "argument-count",
        `The update_rule ${show(rule)} ${isNeeded ? "needs the" : "takes no"} input ${name}.`,
      );
    if (isNeeded)
      checkInShape(opx, index, name, [
        batch,
        length,
        opx.inShape(index)[2] === otherWidth ? otherWidth : heads,
      ]);
  }
  return shape;
}

/** The state after one token, and that token's output. */
function oneToken(
  opx: LinearOpx,
  nodes: NodeWriter,
  inputs: readonly (ModelTensor | undefined)[],
): ModelTensor[] {
  const [q, k, v, past] = inputs as ModelTensor[];
  const [decay, beta] = inputs.slice(DECAY);
  const [batch, heads, keySize, valueSize] = past.dims;
  const group = opx.attrs.q_num_heads / heads;
  const as = (t: ModelTensor, ...dims: number[]): ModelTensor => reshaped(nodes, t, [batch, ...dims]);
  const kept = decay
    ? nodes.add("Mul", [past, nodes.add("Exp", [as(decay, heads, decay.dims[2] / heads, 1)])])
    : past;
  let written = as(v, heads, 1, valueSize);
  if (beta) {
    const recalled = nodes.add("MatMul", [as(k, heads, 1, keySize), kept]);
    written = nodes.add("Mul", [nodes.add("Sub", [written, recalled]), as(beta, beta.dims[2], 1, 1)]);
  }
  const state = nodes.add("Add", [kept, nodes.add("Mul", [as(k, heads, keySize, 1), written])]);
  const read = nodes.add("MatMul", [as(q, heads, group, keySize), state]);
  return [state, as(scaled(nodes, read, opx.attrs.scale || keySize ** -0.5), 1, heads * group * valueSize)];
}

function everyToken(
  opx: LinearOpx,
  nodes: NodeWriter,
  inputs: readonly (ModelTensor | undefined)[],
): ModelTensor[] {
  const [batch, length] = opx.inShape(0);
  const byToken = inputs.map((t, i) =>
    t && i !== STATE ? reshaped(nodes, transposed(nodes, t, [1, 0, 2]), [length, batch, 1, t.dims[2]]) : t,
  );
  const [state, outputs] = scanItself(opx, nodes, byToken, { state: STATE, advances: true });
  return [state, transposed(nodes, reshaped(nodes, outputs, outputs.dims.toSpliced(2, 1)), [1, 0, 2])];
}

export const LinearAttention = defineOp({
  since: 27,
  inputs: [3, 6],
  outputs: [1, 2],
  attributes,
  countOutputs: () => 2,
  expand(opx, nodes) {
    const shape = stateShapeOf(opx);
    const inputs = nodes.inputs.map((t) => t && castTo(nodes, t, "float32"));
    inputs[STATE] ??= zeros(nodes, "float32", shape);
    const [state, output] = (opx.inShape(0)[1] === 1 ? oneToken : everyToken)(opx, nodes, inputs);
    return [
      castTo(nodes, output, opx.inType(0)),
      castTo(nodes, state, opx.inType(opx.hasInput(STATE) ? STATE : 0)),
    ];
  },
});
