import { EMU_DOMAIN } from "../ir/model.js";
import type { OperatorName } from "../opx/node-writer.js";

/** An operator of the domain ai.emu, for a `NodeWriter`. */
export function emuOperator(type: string): OperatorName {
  return { domain: EMU_DOMAIN, type, opset: 1 };
}
