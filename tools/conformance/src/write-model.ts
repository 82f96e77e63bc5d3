import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import type { HostTensor } from "@emu/popart";
import { onnxCode } from "@emu/popart/internal";
import {
  type AttributeProtoSchema,
  AttributeProto_AttributeType as Kind,
  ModelProtoSchema,
  type TensorProto,
  TensorProtoSchema,
  type ValueInfoProtoSchema,
} from "onnx-buf";
import type { Tensors } from "./reference.js";

/** A number is an integer attribute; floats say so. */
export type Attribute = number | string | number[] | string[] | { float: number } | { floats: number[] };

/** One node. An input named "" is left out, and so is an undefined attribute. */
export interface NodeSpec {
  /** Outside ONNX's domain, with the domain in front: `com.microsoft.Gelu`. */
  op: string;
  inputs: string[];
  outputs: string[];
  attributes?: Record<string, Attribute | undefined>;
}

/** A graph whose inputs have the types and shapes of `feeds`. */
export interface ModelSpec {
  opset: number;
  nodes: NodeSpec[];
  feeds: Tensors;
  weights: Tensors;
  outputs: string[];
}

/** A host tensor as an initializer. */
export function tensorProto(name: string, { type, data, dims }: HostTensor): TensorProto {
  const rawData = new Uint8Array(data.buffer as ArrayBuffer, data.byteOffset, data.byteLength);
  return create(TensorProtoSchema, { name, dataType: onnxCode(type), dims: dims.map(BigInt), rawData });
}

function attribute(name: string, value: Attribute): MessageInitShape<typeof AttributeProtoSchema> {
  const encode = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);
  if (typeof value === "number") return { name, type: Kind.INT, i: BigInt(value) };
  if (typeof value === "string") return { name, type: Kind.STRING, s: encode(value) };
  if ("float" in value) return { name, type: Kind.FLOAT, f: value.float };
  if ("floats" in value) return { name, type: Kind.FLOATS, floats: value.floats };
  if (typeof value[0] === "string")
    return { name, type: Kind.STRINGS, strings: (value as string[]).map(encode) };
  return { name, type: Kind.INTS, ints: value.map(BigInt) };
}

function valueInfo(name: string, { type, dims }: HostTensor): MessageInitShape<typeof ValueInfoProtoSchema> {
  const dim = dims.map((size) => ({ value: { case: "dimValue" as const, value: BigInt(size) } }));
  return {
    name,
    type: { value: { case: "tensorType", value: { elemType: onnxCode(type), shape: { dim } } } },
  };
}

/** ONNX bytes, written without the Builder: what tests PopART does not depend on it. */
export function writeModel({ opset, nodes, feeds, weights, outputs }: ModelSpec): Uint8Array {
  const domainOf = (op: string): string => op.split(".").slice(0, -1).join(".");
  const domains = new Set(["", ...nodes.map(({ op }) => domainOf(op))]);
  const model = create(ModelProtoSchema, {
    irVersion: 8n,
    opsetImport: [...domains].map((domain) => ({ domain, version: BigInt(domain ? 1 : opset) })),
    graph: {
      name: "generated",
      node: nodes.map(({ op, inputs, outputs, attributes = {} }) => ({
        domain: domainOf(op),
        opType: op.split(".").at(-1),
        input: inputs,
        output: outputs,
        attribute: Object.entries(attributes).flatMap(([name, value]) =>
          value === undefined ? [] : [attribute(name, value)],
        ),
      })),
      input: Object.entries(feeds).map(([name, feed]) => valueInfo(name, feed)),
      initializer: Object.entries(weights).map(([name, weight]) => tensorProto(name, weight)),
      output: outputs.map((name) => ({ name })),
    },
  });
  return toBinary(ModelProtoSchema, model);
}
