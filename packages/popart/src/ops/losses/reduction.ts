/** What ai.graphcore's losses share. Each works in float32, and rounds once. */

import { product } from "@emu/poplar/internal";
import { attr } from "../../opx/attributes.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { castTo } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { commonType } from "../inputs.js";

export const reduction = attr.oneOf("Mean", "Sum", "None");

/** The first input, which must hold floats, in float32. */
export function floatInput(opx: Opx<unknown>, nodes: NodeWriter): ModelTensor {
  commonType(opx, "floats", [0]);
  return castTo(nodes, nodes.input(0), "float32");
}

/** `losses`, reduced as `how` says. A mean divides by `count`. */
export function reduced(
  nodes: NodeWriter,
  losses: ModelTensor,
  how: (typeof reduction)["fallback"],
  count = nodes.scalar("float32", product(losses.dims)),
): ModelTensor {
  if (how === "None") return losses;
  const total = nodes.add("ReduceSum", [losses], { keepdims: 0 });
  return how === "Sum" ? total : nodes.add("Div", [total, count]);
}
