/** Products that onnxruntime has merged with their neighbours. The transforms merge again what pays on the tiles. */
import { range, show } from "@emu/poplar/internal";
import { attr, invalidAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { plus, scaled, transposed } from "../../opx/shorthands.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { convAttributes } from "../linear/conv.js";

/** Each activation's parameters, in the order of FusedConv's `activation_params`. */
const PARAMETERS = {
  "": [],
  Relu: [],
  Sigmoid: [],
  Tanh: [],
  Softplus: [],
  Softsign: [],
  HardSwish: [],
  Silu: [],
  Elu: ["alpha"],
  LeakyRelu: ["alpha"],
  ThresholdedRelu: ["alpha"],
  HardSigmoid: ["alpha", "beta"],
  Selu: ["alpha", "gamma"],
  ScaledTanh: ["alpha", "beta"],
  ParametricSoftplus: ["alpha", "beta"],
  Clip: ["min", "max"],
} as const;

type Activation = keyof typeof PARAMETERS;

const activation = attr.oneOf(...(Object.keys(PARAMETERS) as [Activation, ...Activation[]]));

function activated(
  nodes: NodeWriter,
  x: ModelTensor,
  name: Activation,
  values: readonly (number | undefined)[],
): ModelTensor {
  switch (name) {
    case "":
      return x;
    case "Silu":
      return nodes.add({ type: "Swish", opset: 24 }, [x]);
    case "Clip":
      return nodes.add(name, [
        x,
        ...values.map((limit) => (limit === undefined ? limit : nodes.scalar(x.type, limit))),
      ]);
    case "ScaledTanh":
    case "ParametricSoftplus": {
      const [alpha = 1, beta = 1] = values;
      return scaled(
        nodes,
        nodes.add(name === "ScaledTanh" ? "Tanh" : "Softplus", [scaled(nodes, x, beta)]),
        alpha,
      );
    }
    default:
      return nodes.add(name, [x], Object.fromEntries(PARAMETERS[name].map((key, i) => [key, values[i]])));
  }
}

/** With `movesFirst`, `t` is [rows, ...batch, columns], and is put in the usual order before it is transposed. */
function operandOf(nodes: NodeWriter, t: ModelTensor, movesFirst: number, transposes: number): ModelTensor {
  if (t.dims.length < 2) return t;
  const axes = range(t.dims.length);
  const moved = movesFirst ? axes.slice(1).toSpliced(-1, 0, 0) : axes;
  return transposed(nodes, t, transposes ? [...moved.slice(0, -2), ...moved.slice(-2).reverse()] : moved);
}

export const fusedProductOps = {
  FusedConv: defineOp({
    inputs: [2, 4],
    attributes: { ...convAttributes, activation, activation_params: attr.floats([]) },
    expand({ attrs }, nodes) {
      const names = PARAMETERS[attrs.activation];
      if (attrs.activation_params.length < names.length)
        throw invalidAttribute(
          "activation_params",
          `must hold ${attrs.activation}'s ${names.join(" and ")}, but is ${show(attrs.activation_params)}.`,
        );
      const sums = nodes.add("Conv", nodes.inputs.slice(0, 3), nodes.own(...Object.keys(convAttributes)));
      const values = attrs.activation_params.slice(0, names.length);
      return [activated(nodes, plus(nodes, sums, nodes.inputs[3]), attrs.activation, values)];
    },
  }),

  FusedGemm: defineOp({
    inputs: [2, 3],
    attributes: {
      alpha: attr.float(),
      beta: attr.float(),
      transA: attr.int(),
      transB: attr.int(),
      activation,
      activation_alpha: attr.float(),
      activation_beta: attr.float(),
      activation_gamma: attr.float(),
    },
    expand({ attrs }, nodes) {
      const product = nodes.add("Gemm", nodes.inputs, nodes.own("alpha", "beta", "transA", "transB"));
      const second = attrs.activation === "Selu" ? attrs.activation_gamma : attrs.activation_beta;
      return [activated(nodes, product, attrs.activation, [attrs.activation_alpha, second])];
    },
  }),

  FusedMatMul: defineOp({
    inputs: 2,
    attributes: {
      alpha: attr.float(1),
      transA: attr.int(0),
      transB: attr.int(0),
      transBatchA: attr.int(0),
      transBatchB: attr.int(0),
    },
    expand({ attrs }, nodes) {
      const a = operandOf(nodes, nodes.input(0), attrs.transBatchA, attrs.transA);
      const b = operandOf(nodes, nodes.input(1), attrs.transBatchB, attrs.transB);
      // A product of halves may fit only once it is scaled down.
      const early = a.type === "float16" && Math.abs(attrs.alpha) < 1;
      const product = nodes.add("MatMul", [early ? scaled(nodes, a, attrs.alpha) : a, b]);
      return [early ? product : scaled(nodes, product, attrs.alpha)];
    },
  }),
};
