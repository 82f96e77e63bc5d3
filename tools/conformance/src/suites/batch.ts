import { fromBinary, toBinary } from "@bufbuild/protobuf";
import { type GraphProto, ModelProtoSchema } from "onnx-buf";
import { tensorProto } from "../write-model.js";

/** A classifier that was saved for one image, for `batch` of them. Its Reshapes must only flatten each image. */
export function withBatch(bytes: Uint8Array, batch: number): Uint8Array {
  const model = fromBinary(ModelProtoSchema, bytes);
  const graph = model.graph as GraphProto;
  for (const { type } of [...graph.input, ...graph.output]) {
    const first = type?.value.case === "tensorType" ? type.value.value.shape?.dim[0] : undefined;
    if (first) first.value = { case: "dimValue", value: BigInt(batch) };
  }
  const shapes = graph.node.filter(({ opType }) => opType === "Reshape").map(({ input }) => input[1]);
  const flat = { type: "int64", data: BigInt64Array.of(BigInt(batch), -1n), dims: [2] } as const;
  graph.initializer = graph.initializer.map((tensor) =>
    shapes.includes(tensor.name) ? tensorProto(tensor.name, flat) : tensor,
  );
  return toBinary(ModelProtoSchema, model);
}
