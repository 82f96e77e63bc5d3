import { PrintTensor, PrintTensorFmt } from "@emu/poplar";
import { checkInteger } from "@emu/poplar/internal";
import { type AttributesOf, attr } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import type { Opx } from "../../opx/opx.js";
import { emuOperator } from "../emu-operator.js";

/** The last three are the codes of characters. */
const attributes = {
  print_gradient: attr.int(1),
  title: attr.string(""),
  summariseThreshold: attr.int(1000),
  edgeItems: attr.int(3),
  maxLineWidth: attr.int(75),
  digits: attr.int(8),
  floatFormat: attr.int(0),
  separator: attr.int(" ".charCodeAt(0)),
  openBracket: attr.int("[".charCodeAt(0)),
  closeBracket: attr.int("]".charCodeAt(0)),
};

const FLOAT_FORMATS = ["Auto", "Fixed", "Scientific", "None"] as const;

/** Prints its input in every run. Nothing reads its output, so no shape is ever computed through it. */
export const Print = defineOp({
  attributes,
  grow(opx, prog) {
    const { title, summariseThreshold, edgeItems, maxLineWidth, digits, floatFormat } = opx.attrs;
    const [separator, open, close] = (["separator", "openBracket", "closeBracket"] as const).map((name) =>
      String.fromCharCode(opx.attrs[name] & 0xff),
    );
    const style = FLOAT_FORMATS[checkInteger("Its floatFormat", floatFormat, 0, 3, "invalid-attribute")];
    const format = new PrintTensorFmt(
      summariseThreshold,
      edgeItems,
      maxLineWidth,
      digits,
      style,
      separator,
      open,
      close,
    );
    const x = opx.getInTensor(0);
    prog.add(new PrintTensor(title, x, format, opx.debugContext()));
    return x;
  },
});

/** Passes its input on, and prints the gradient on its way back. */
export const PrintGradient = defineOp({
  attributes,
  elementwise: true,
  view: true,
  grow: (opx) => opx.getInTensor(0),
  gradient({ attrs, dy, add }) {
    add(emuOperator("Print"), [dy], attrs);
    return [dy];
  },
});

/** Writes the node that prints the input, and returns its title. */
function printInput(opx: Opx<AttributesOf<typeof attributes>>, nodes: NodeWriter): string {
  const title = opx.attrs.title || opx.devicex.node.inputs[0];
  nodes.add(emuOperator("Print"), nodes.inputs, { ...opx.attrs, title });
  return title;
}

export const printOps = {
  PrintTensor: defineOp({
    signature: { parameters: ["print_gradient", "debugContext", ...Object.keys(attributes).slice(1)] },
    attributes,
    expand(opx, nodes) {
      printInput(opx, nodes);
      return [nodes.add("Identity", nodes.inputs)];
    },
    inTraining(opx, nodes) {
      if (!opx.attrs.print_gradient) return undefined;
      const title = `${printInput(opx, nodes)}_gradient`;
      return [nodes.add(emuOperator("PrintGradient"), nodes.inputs, { ...opx.attrs, title })];
    },
  }),
};
