import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { halfToNumber, numberToHalf, product } from "@emu/poplar/internal";
import { type GraphProto, ModelProtoSchema, type TensorProto, TensorProto_DataType } from "onnx-buf";
import { Seeded } from "../seeded.js";
import { tensorProto } from "../write-model.js";

const { FLOAT, FLOAT16 } = TensorProto_DataType;

/** The range of a weight's values, chosen by its use so that activations neither vanish nor explode. */
function rangeOf(graph: GraphProto, name: string, dims: number[]): [number, number] {
  const reader = graph.node.find(({ input }) => input.includes(name));
  const use = `${reader?.opType}.${reader?.input.indexOf(name)}`;
  // A variance of 1 / fan-in.
  if (use === "MatMul.1") return [-Math.sqrt(3 / dims[0]), Math.sqrt(3 / dims[0])];
  return use === "LayerNormalization.1" ? [0.8, 1.2] : [-0.1, 0.1];
}

function widened(tensor: TensorProto): TensorProto {
  if (tensor.dataType !== FLOAT16) return tensor;
  const bits = new Uint16Array(new Uint8Array(tensor.rawData).buffer);
  const data = new Float32Array(bits).map(halfToNumber);
  return tensorProto(tensor.name, { type: "float32", data, dims: tensor.dims.map(Number) });
}

/** A float16 transformer with random weights in place of its sparse ones, and the same model and values in float32. */
export function withDenseWeights(bytes: Uint8Array): Record<"half" | "float", Uint8Array> {
  const model = fromBinary(ModelProtoSchema, bytes);
  const graph = model.graph as GraphProto;
  const random = new Seeded(1);
  for (const sparse of graph.sparseInitializer.splice(0)) {
    const [name, dims] = [sparse.values?.name ?? "", sparse.dims.map(Number)];
    const floats = random.floats(product(dims), ...rangeOf(graph, name, dims));
    const data = new Uint16Array(floats.length).map((_, i) => numberToHalf(floats[i]));
    graph.initializer.push(tensorProto(name, { type: "float16", data, dims }));
  }
  const half = toBinary(ModelProtoSchema, model);
  graph.initializer = graph.initializer.map(widened);
  for (const { type } of [...graph.input, ...graph.output])
    if (type?.value.case === "tensorType" && type.value.value.elemType === FLOAT16)
      type.value.value.elemType = FLOAT;
  return { half, float: toBinary(ModelProtoSchema, model) };
}
