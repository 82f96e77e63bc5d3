import { EMU_DOMAIN, type Node } from "../ir/model.js";

/** An operator of the domain ai.emu, for a `NodeWriter`. */
export function emuOperator(type: string): Pick<Node, "domain" | "type" | "opset"> {
  return { domain: EMU_DOMAIN, type, opset: 1 };
}
