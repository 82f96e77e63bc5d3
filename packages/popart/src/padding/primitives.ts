/** The operators that bounded tensors are made of, beyond ONNX's own. Each has fixed shapes. */
import { expr, iota, map } from "@emu/popops";
import { suppressOverlaps, truePositions } from "@emu/popops/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { EMU_DOMAIN } from "../ir/model.js";
import { attr } from "../opx/attributes.js";
import { defineOp } from "../opx/definition.js";
import type { OperatorName } from "../opx/node-writer.js";

export const primitiveOps = {
  /** 0, 1, 2… as int32. Range would store them for good. */
  Iota: defineOp({
    inputs: 0,
    attributes: { length: attr.int().required() },
    grow(opx, prog) {
      const counts = opx.addVariable("int32", [opx.attrs.length]);
      iota(opx.graph(), counts, 0, prog, opx.debugContext());
      return counts;
    },
  }),

  /** Where, in a step of its own. The floating-point checks then see an infinite third input as given, and not as made. */
  Mask: defineOp({
    inputs: 3,
    grow(opx, prog) {
      const { _1, _2, _3, Select } = expr;
      const masked = map(opx.graph(), Select(_2, _3, _1), opx.getInTensors(), prog, opx.debugContext());
      opx.setOutTensor(0, masked, opx.inType(1));
    },
    gradient: ({ where, x, dy }) => [undefined, where(x, dy, 0), where(x, 0, dy)],
  }),

  TruePositions: defineOp({
    outputs: 2,
    attributes: { most: attr.int().required() },
    grow(opx, prog) {
      const [flags, { most }] = [opx.getInTensor(0), opx.attrs];
      const debug = new PoplibsOpDebugInfo(opx.graph(), opx.debugContext(), "truePositions", { flags, most });
      return truePositions(opx.graph(), flags, most, prog, debug);
    },
  }),

  SuppressOverlaps: defineOp({
    inputs: 4,
    grow(opx, prog) {
      const [boxes, candidates, threshold, most] = opx.getInTensors();
      const operands = { boxes, candidates, threshold, most };
      const debug = new PoplibsOpDebugInfo(opx.graph(), opx.debugContext(), "suppressOverlaps", operands);
      return suppressOverlaps(opx.graph(), operands, prog, debug);
    },
  }),
};

/** One of `primitiveOps`, for a `NodeWriter`. */
export function primitive(type: keyof typeof primitiveOps): OperatorName {
  return { type, domain: EMU_DOMAIN, opset: 1 };
}
