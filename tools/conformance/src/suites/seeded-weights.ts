import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { product } from "@emu/poplar/internal";
import { type GraphProto, ModelProtoSchema, TensorProto_DataType, ValueInfoProtoSchema } from "onnx-buf";
import type { Tensors } from "../reference.js";
import { Seeded } from "../seeded.js";
import { tensorProto } from "../write-model.js";

/** The shape of every weight: the float initializers, and the outputs of ConstantOfShape. */
function weightShapes(graph: GraphProto): Map<string, number[]> {
  const floats = graph.initializer.filter((tensor) => tensor.dataType === TensorProto_DataType.FLOAT);
  const shapes = new Map(floats.map((tensor) => [tensor.name, tensor.dims.map(Number)]));
  for (const node of graph.node.filter(({ opType }) => opType === "ConstantOfShape")) {
    const shape = graph.initializer.find(({ name }) => name === node.input[0]);
    if (!shape) continue;
    const sizes = shape.int64Data.length
      ? shape.int64Data
      : new BigInt64Array(new Uint8Array(shape.rawData).buffer);
    shapes.set(node.output[0], Array.from(sizes, Number));
  }
  return shapes;
}

/** The range of a weight's values, chosen by its use so that activations neither vanish nor explode. */
function rangeOf(graph: GraphProto, name: string, dims: number[]): [number, number] {
  const reader = graph.node.find(({ input }) => input.includes(name));
  if (reader?.opType === "Unsqueeze" || reader?.opType === "Reshape")
    return rangeOf(graph, reader.output[0], dims);
  const use = `${reader?.opType}.${reader?.input.indexOf(name)}`;
  if (use === "Conv.1" || use === "Gemm.1") {
    // He's initialisation: a variance of 2 / fan-in.
    const bound = Math.sqrt(6 / (use === "Conv.1" ? product(dims.slice(1)) : dims[dims.length - 1]));
    return [-bound, bound];
  }
  if (use === "BatchNormalization.1") {
    // A residual branch is damped, or every block would double the variance.
    const isResidual = graph.node.some(
      ({ opType, input }) => opType === "Sum" && input.includes(reader?.output[0] ?? ""),
    );
    return isResidual ? [0.2, 0.4] : [0.8, 1.2];
  }
  return use === "BatchNormalization.4" || reader?.opType === "Mul" ? [0.8, 1.2] : [-0.1, 0.1];
}

/**
 * One of ONNX's light networks with random weights in place of its equal ones, and a random image for it. The
 * scores before a final softmax become an output too, since a softmax hides errors in all but the largest.
 */
export function withSeededWeights(bytes: Uint8Array): { model: Uint8Array; feeds: Tensors } {
  const model = fromBinary(ModelProtoSchema, bytes);
  const graph = model.graph as GraphProto;
  const random = new Seeded(1);
  const floats = (dims: number[], low: number, high: number): Tensors[string] => ({
    type: "float32",
    data: random.floats(product(dims), low, high),
    dims,
  });
  const shapes = weightShapes(graph);
  const initialized = new Set(graph.initializer.map(({ name }) => name));
  graph.node = graph.node.filter(({ output }) => !shapes.has(output[0]));
  graph.input = graph.input.filter(({ name }) => !initialized.has(name));
  const read = new Set(graph.node.flatMap(({ input }) => input));
  graph.initializer = [
    ...graph.initializer.filter(({ name }) => read.has(name) && !shapes.has(name)),
    ...[...shapes].map(([name, dims]) => tensorProto(name, floats(dims, ...rangeOf(graph, name, dims)))),
  ];
  // From this version on, an initializer need not be an input.
  model.irVersion = 4n;
  const last = graph.node[graph.node.length - 1];
  if (last.opType === "Softmax")
    graph.output.push(create(ValueInfoProtoSchema, { name: last.input[0], type: graph.output[0].type }));
  const feeds = { [graph.input[0].name]: floats([1, 3, 224, 224], -1, 1) };
  return { model: toBinary(ModelProtoSchema, model), feeds };
}
