import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import {
  type AttributeProtoSchema,
  type GraphProtoSchema,
  AttributeProto_AttributeType as Kind,
  ModelProtoSchema,
  type NodeProtoSchema,
  type TensorShapeProto_DimensionSchema,
  type ValueInfoProtoSchema,
} from "onnx-buf";
import {
  type Attribute,
  type Dim,
  type Model,
  type ModelGraph,
  type Node,
  ONNX_DOMAIN,
  type ValueInfo,
} from "../ir/model.js";
import { allAttributesOf } from "../ir/placing.js";
import { type ExternalPlace, referTo } from "./external.js";
import { writeTensor } from "./tensor-proto.js";

/** The opsets that came with new types, and so with the IR versions from 10 on. */
const TYPE_OPSETS = [21, 23, 24, 25];

function writeDomain(domain: string): string {
  return domain === ONNX_DOMAIN ? "" : domain;
}

function writeAttribute([name, { kind, value }]: readonly [string, Attribute]): MessageInitShape<
  typeof AttributeProtoSchema
> {
  const utf8 = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);
  switch (kind) {
    case "int":
      return { name, type: Kind.INT, i: value };
    case "float":
      return { name, type: Kind.FLOAT, f: value };
    case "string":
      return { name, type: Kind.STRING, s: utf8(value) };
    case "ints":
      return { name, type: Kind.INTS, ints: [...value] };
    case "floats":
      return { name, type: Kind.FLOATS, floats: [...value] };
    case "strings":
      return { name, type: Kind.STRINGS, strings: value.map(utf8) };
    case "tensor":
      return { name, type: Kind.TENSOR, t: writeTensor("", value) };
    case "graph":
      return { name, type: Kind.GRAPH, g: writeGraph(value) };
    case "reference":
      return { name, refAttrName: value };
  }
}

function writeNode(node: Node): MessageInitShape<typeof NodeProtoSchema> {
  return {
    name: node.name,
    domain: writeDomain(node.domain),
    opType: node.type,
    input: [...node.inputs],
    output: [...node.outputs],
    attribute: [...allAttributesOf(node)].map(writeAttribute),
  };
}

function writeDim(dim: Dim): MessageInitShape<typeof TensorShapeProto_DimensionSchema> {
  if (dim === undefined) return {};
  return {
    value:
      typeof dim === "string" ? { case: "dimParam", value: dim } : { case: "dimValue", value: BigInt(dim) },
  };
}

export function writeValueInfo({
  name,
  typeCode,
  dims,
}: ValueInfo): MessageInitShape<typeof ValueInfoProtoSchema> {
  if (typeCode === 0) return { name };
  const value = { elemType: typeCode, shape: dims && { dim: dims.map(writeDim) } };
  return { name, type: { value: { case: "tensorType", value } } };
}

function writeGraph(
  graph: ModelGraph,
  external?: ReadonlyMap<string, ExternalPlace>,
): MessageInitShape<typeof GraphProtoSchema> {
  return {
    name: graph.name,
    input: graph.inputs.map(writeValueInfo),
    output: graph.outputs.map(writeValueInfo),
    initializer: [...graph.initializers].map(([name, literal]) =>
      referTo(writeTensor(name, literal), external?.get(name)),
    ),
    node: graph.nodes.map(writeNode),
  };
}

/** A low one that has the opset's types, so that older readers take the file. Opset 11 and IR version 6 came together. */
function irVersionOf(opset: number): number {
  return opset <= 11 ? 6 : 9 + TYPE_OPSETS.filter((since) => since <= opset).length;
}

/** The model as ONNX bytes. */
export function writeModel(
  { graph, opsets, metadata }: Model,
  external?: ReadonlyMap<string, ExternalPlace>,
): Uint8Array {
  const proto = create(ModelProtoSchema, {
    irVersion: BigInt(irVersionOf(opsets.get(ONNX_DOMAIN) ?? 0)),
    producerName: "emu",
    opsetImport: [...opsets].map(([domain, version]) => ({
      domain: writeDomain(domain),
      version: BigInt(version),
    })),
    metadataProps: [...metadata].map(([key, value]) => ({ key, value })),
    graph: writeGraph(graph, external),
  });
  return toBinary(ModelProtoSchema, proto);
}
