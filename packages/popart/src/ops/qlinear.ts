/**
 * The operators that onnxruntime's quantiser puts between QLinearConv and QLinearMatMul. Each is defined as one of
 * ONNX's between DequantizeLinear and QuantizeLinear, and is grown as just that.
 */
import { range } from "@emu/poplar/internal";
import { type Attribute, type Node, ONNX_DOMAIN, undeclared } from "../ir/model.js";
import { attr } from "../opx/attributes.js";
import { defineOp, type OpDefinition } from "../opx/definition.js";
import type { Opx } from "../opx/opx.js";
import { onnxCode } from "../tensors/data-type.js";
import { givenInputs } from "./elementwise/declare.js";
import { autoPad } from "./sliding.js";

/** The first opset in which QuantizeLinear can be told its type. */
const OPSET = 21;

type Attributes = Readonly<Record<string, Attribute | undefined>>;

const int = (value: number): Attribute => ({ kind: "int", value: BigInt(value) });

/** The nodes that one stands for. They name its inputs and each other's outputs. */
class Expansion {
  readonly #nodes: Node[] = [];
  readonly #node: Node;

  constructor(private readonly opx: Opx<unknown>) {
    this.#node = opx.devicex.node;
  }

  input(index: number): string {
    return this.opx.hasInput(index) ? `${this.#node.origin}/input${index}` : "";
  }

  /** Those of the node's own attributes that have these names. */
  own(...names: string[]): Attributes {
    return Object.fromEntries(names.map((name) => [name, this.#node.attributes.get(name)]));
  }

  add(type: string, inputs: string[], given: Attributes = {}, opset = OPSET): string {
    const output = `${this.#node.origin}/${this.#nodes.length}`;
    const attributes = new Map(
      Object.entries(given).filter((entry): entry is [string, Attribute] => entry[1] !== undefined),
    );
    this.#nodes.push({
      ...this.#node,
      domain: ONNX_DOMAIN,
      type,
      opset,
      inputs,
      outputs: [output],
      attributes,
    });
    return output;
  }

  /** Input `index` as floats. Its scale and its zero point follow it. */
  dequantized(index: number, attributes?: Attributes): string {
    return this.add(
      "DequantizeLinear",
      range(3).map((i) => this.input(index + i)),
      attributes,
    );
  }

  /** `floats` in the type of input `like`, by the scale at input `scale` and the zero point after it. */
  quantized(floats: string, scale: number, like: number): string {
    const type = this.opx.inType(this.opx.hasInput(scale + 1) ? scale + 1 : like);
    return this.add("QuantizeLinear", [floats, this.input(scale), this.input(scale + 1)], {
      output_dtype: int(onnxCode(type)),
    });
  }

  /** Grows the nodes, and makes `result` the operator's output. */
  grow(result: string): void {
    const { opx } = this;
    const given = givenInputs(opx);
    const graph = {
      name: this.#node.name,
      inputs: given.map((index) => undeclared(this.input(index))),
      outputs: [undeclared(result)],
      initializers: new Map(),
      nodes: this.#nodes,
    };
    opx.devicex.setOutput(
      0,
      opx.devicex.inlineGraph(
        graph,
        given.map((index) => opx.input(index)),
      )[0],
    );
  }
}

/** For the usual order of inputs: `count` quantised operands, then the result's scale and zero point. */
function growQuantized(
  opx: Opx<unknown>,
  count: number,
  apply: (nodes: Expansion, operands: string[]) => string,
): void {
  const nodes = new Expansion(opx);
  const operands = range(count).map((i) => nodes.dequantized(3 * i));
  nodes.grow(nodes.quantized(apply(nodes, operands), 3 * count, 0));
}

/** ONNX's operator `type` of `count` operands, with the same attributes. */
function plain(type: string, count: number, attributes = {}): OpDefinition {
  return defineOp({
    inputs: [3 * count + 1, 3 * count + 2],
    attributes,
    grow: (opx) =>
      growQuantized(opx, count, (nodes, operands) =>
        nodes.add(type, operands, nodes.own(...Object.keys(attributes))),
      ),
  });
}

/** The same for a pool, whose channels may come last. */
function pool(type: string, attributes = {}): OpDefinition {
  return defineOp({
    inputs: [4, 5],
    attributes: { ...attributes, channels_last: attr.int(0) },
    grow: (opx) =>
      growQuantized(opx, 1, (nodes, [x]) => {
        const axes = range(opx.inShape(0).length);
        const moved = (t: string, from: number, to: number): string => {
          const order = axes.toSpliced(from, 1).toSpliced(to, 0, from);
          return opx.attrs.channels_last
            ? nodes.add("Transpose", [t], { perm: { kind: "ints", value: order.map(BigInt) } })
            : t;
        };
        const last = axes.length - 1;
        return moved(nodes.add(type, [moved(x, last, 1)], nodes.own(...Object.keys(attributes))), 1, last);
      }),
  });
}

export const qLinearOps = {
  QLinearAdd: plain("Add", 2),
  QLinearMul: plain("Mul", 2),
  QLinearSigmoid: plain("Sigmoid", 1),
  QLinearLeakyRelu: plain("LeakyRelu", 1, { alpha: attr.float() }),
  QLinearGlobalAveragePool: pool("GlobalAveragePool"),
  QLinearAveragePool: pool("AveragePool", {
    auto_pad: autoPad,
    ceil_mode: attr.int(),
    count_include_pad: attr.int(),
    kernel_shape: attr.ints().required(),
    pads: attr.ints(),
    strides: attr.ints(),
  }),

  QLinearSoftmax: defineOp({
    inputs: [4, 5],
    attributes: { axis: attr.int(-1), opset: attr.int().required() },
    grow: (opx) =>
      growQuantized(opx, 1, (nodes, x) =>
        nodes.add("Softmax", x, { axis: int(opx.attrs.axis) }, Math.max(1, opx.attrs.opset)),
      ),
  }),

  QLinearConcat: defineOp({
    inputs: [5, Infinity],
    attributes: { axis: attr.int().required() },
    grow(opx) {
      const nodes = new Expansion(opx);
      const parts = range(Math.ceil((opx.numInputs() - 2) / 3)).map((i) =>
        nodes.quantized(nodes.dequantized(2 + 3 * i), 0, 2),
      );
      nodes.grow(nodes.add("Concat", parts, nodes.own("axis")));
    },
  }),

  QLinearWhere: defineOp({
    inputs: 9,
    grow(opx) {
      const nodes = new Expansion(opx);
      const chosen = nodes.add("Where", [nodes.input(0), nodes.dequantized(1), nodes.dequantized(4)]);
      nodes.grow(nodes.quantized(chosen, 7, 1));
    },
  }),

  QGemm: defineOp({
    inputs: [6, 9],
    attributes: { alpha: attr.float(), transA: attr.int(), transB: attr.int() },
    grow(opx) {
      const nodes = new Expansion(opx);
      const operands = [nodes.dequantized(0), nodes.dequantized(3, { axis: int(opx.attrs.transB ? 0 : 1) })];
      if (opx.hasInput(6)) {
        // C counts in the product's steps.
        const step = nodes.add("Mul", [nodes.input(1), nodes.input(4)]);
        operands.push(nodes.add("Mul", [nodes.add("CastLike", [nodes.input(6), step]), step]));
      }
      const attributes = nodes.own("alpha", "transA", "transB");
      const y = nodes.add("Gemm", operands, { ...attributes, beta: attributes.alpha });
      nodes.grow(opx.hasInput(7) ? nodes.quantized(y, 7, 0) : y);
    },
  }),
};
