import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fromBinary } from "@bufbuild/protobuf";
import { decodeTensorProto, onnxCode } from "@emu/popart/internal";
import { type GraphProto, ModelProtoSchema, type ValueInfoProto } from "onnx-buf";
import type { Tensors } from "../reference.js";

/** A model, with inputs and the outputs that they should give. */
export interface TestData {
  model: Uint8Array;
  dataSets: { feeds: Tensors; expected: Tensors }[];
}

function readTensors(folder: string, prefix: string, declared: ValueInfoProto[]): Tensors {
  const entries = declared.map(({ name, type: declaredType }, k) => {
    const { type, data, dims } = decodeTensorProto(readFileSync(join(folder, `${prefix}_${k}.pb`)));
    // ONNX's tests store bfloat16 as uint16.
    const kind = declaredType?.value;
    const isBfloat16 = kind?.case === "tensorType" && kind.value.elemType === onnxCode("bfloat16");
    return [name, { type: isBfloat16 ? "bfloat16" : type, data, dims }];
  });
  return Object.fromEntries(entries);
}

/** Reads a folder in ONNX's layout: `model.onnx`, and `test_data_set_N/{input,output}_K.pb`. */
export function readTestFolder(folder: string, { outputs = true } = {}): TestData {
  const model = readFileSync(join(folder, "model.onnx"));
  const graph = fromBinary(ModelProtoSchema, model).graph as GraphProto;
  const inputs = graph.input.filter(({ name }) => !graph.initializer.some((tensor) => tensor.name === name));
  const sets = readdirSync(folder).filter((name) => name.startsWith("test_data_set_"));
  return {
    model,
    dataSets: sets.map((set) => ({
      feeds: readTensors(join(folder, set), "input", inputs),
      expected: outputs ? readTensors(join(folder, set), "output", graph.output) : {},
    })),
  };
}
