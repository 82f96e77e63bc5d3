import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import {
  type AttributeProto,
  type FunctionProto,
  type GraphProto,
  AttributeProto_AttributeType as Kind,
  ModelProtoSchema,
  type NodeProto,
  type OperatorSetIdProto,
  type TensorShapeProto_Dimension,
  type ValueInfoProto,
} from "onnx-buf";
import {
  type Attribute,
  type Dim,
  type Model,
  type ModelFunction,
  type ModelGraph,
  type Node,
  ONNX_DOMAIN,
  undeclared,
  type ValueInfo,
} from "../ir/model.js";
import { sortNodes } from "../ir/sort-nodes.js";
import { checkSupported } from "../registry.js";
import { functionKey, inlineFunctions } from "./inline-functions.js";
import { retagPackedFloats } from "./packed-floats.js";
import { decode, type ExternalReader, openModel } from "./source.js";
import { readSparseTensor, readTensor } from "./tensor-proto.js";

/** The attribute in which PopART records `virtualGraph`. */
export const IPU_ATTRIBUTE = "__ipu_number";

const CONTAINERS: unknown[] = ["sequenceType", "optionalType"];

interface Context {
  readonly opsets: ReadonlyMap<string, number>;
  readonly external: ExternalReader | undefined;
  /** Types that the IPU lacks. They usually come with operators that it lacks, which are the better thing to report. */
  readonly unsupported: PoplarError[];
}

/** What `read` gives for each item, leaving out those of an unsupported type. */
function readSupported<I, T>(items: readonly I[], context: Context, read: (item: I) => T): T[] {
  return items.flatMap((item) => {
    try {
      return [read(item)];
    } catch (error) {
      if ((error as PoplarError).code !== "unsupported-type") throw error;
      context.unsupported.push(error as PoplarError);
      return [];
    }
  });
}

function domainOf({ domain }: { readonly domain: string }): string {
  return domain || ONNX_DOMAIN;
}

function readOpsets(imports: readonly OperatorSetIdProto[]): [string, number][] {
  return imports.map((entry) => [domainOf(entry), Number(entry.version)]);
}

/** The first files did not say of what kind an attribute is. */
function kindOf(proto: AttributeProto): Kind {
  if (proto.type !== Kind.UNDEFINED) return proto.type;
  const present: [unknown, Kind][] = [
    [proto.t, Kind.TENSOR],
    [proto.g, Kind.GRAPH],
    [proto.ints.length, Kind.INTS],
    [proto.floats.length, Kind.FLOATS],
    [proto.strings.length, Kind.STRINGS],
    [proto.s.length, Kind.STRING],
    [proto.f, Kind.FLOAT],
  ];
  return present.find(([field]) => field)?.[1] ?? Kind.INT;
}

function readAttribute(owner: string, proto: AttributeProto, context: Context): Attribute {
  const what = `The attribute ${show(proto.name)} of ${show(owner)}`;
  const text = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
  const kind = kindOf(proto);
  if (proto.refAttrName) return { kind: "reference", value: proto.refAttrName };
  if (kind === Kind.INT) return { kind: "int", value: proto.i };
  if (kind === Kind.FLOAT) return { kind: "float", value: proto.f };
  if (kind === Kind.STRING) return { kind: "string", value: text(proto.s) };
  if (kind === Kind.INTS) return { kind: "ints", value: proto.ints };
  if (kind === Kind.FLOATS) return { kind: "floats", value: proto.floats };
  if (kind === Kind.STRINGS) return { kind: "strings", value: proto.strings.map(text) };
  if (kind === Kind.GRAPH && proto.g) return { kind: "graph", value: readSubgraph(proto.g, context) };
  if (kind === Kind.TENSOR && proto.t)
    return { kind: "tensor", value: readTensor(what, proto.t, context.external) };
  if (kind === Kind.SPARSE_TENSOR && proto.sparseTensor)
    return { kind: "tensor", value: readSparseTensor(what, proto.sparseTensor, context.external) };
  throw new PoplarError(
    "unsupported-type",
    `${what} is empty, or of a kind that no operator here takes (${Kind[kind] ?? kind}).`,
  );
}

function readAttributes(
  owner: string,
  protos: readonly AttributeProto[],
  context: Context,
): Map<string, Attribute> {
  return new Map(
    readSupported(protos, context, (proto) => [proto.name, readAttribute(owner, proto, context)] as const),
  );
}

function readNode(proto: NodeProto, context: Context): Node {
  // Nothing needs the type of what an empty Optional does not hold.
  const given = proto.attribute.filter(({ name }) => proto.opType !== "Optional" || name !== "type");
  const attributes = readAttributes(proto.name || proto.opType, given, context);
  const ipu = attributes.get(IPU_ATTRIBUTE);
  attributes.delete(IPU_ATTRIBUTE);
  return {
    name: proto.name,
    domain: domainOf(proto),
    type: proto.opType,
    opset: context.opsets.get(domainOf(proto)) ?? 1,
    inputs: proto.input,
    outputs: proto.output,
    attributes,
    ipu: ipu?.kind === "int" ? Number(ipu.value) : undefined,
    origin: proto.output.find((name) => name !== "") ?? "",
    overload: proto.overload,
  };
}

function readDim({ value: dim }: TensorShapeProto_Dimension): Dim {
  // Exporters also write "any size" as −1 and as "?".
  if (dim.case === "dimValue") return dim.value < 0n ? undefined : Number(dim.value);
  return dim.value === "" || dim.value === "?" ? undefined : dim.value;
}

function readValueInfo({ name, type }: ValueInfoProto): ValueInfo {
  if (type?.value.case === undefined) return undeclared(name);
  if (type.value.case === "tensorType") {
    const { elemType, shape } = type.value.value;
    return { name, typeCode: elemType, dims: shape?.dim.map(readDim) };
  }
  throw new PoplarError(
    "unsupported-type",
    `${show(name)} is a ${type.value.case.replace("Type", "")}. A model's inputs and outputs must be tensors.`,
  );
}

function readGraph(proto: GraphProto, context: Context): ModelGraph {
  const what = (name: string): string => `The initializer ${show(name)}`;
  return {
    name: proto.name,
    inputs: readSupported(proto.input, context, readValueInfo),
    outputs: readSupported(proto.output, context, readValueInfo),
    initializers: new Map([
      ...readSupported(
        proto.initializer,
        context,
        (each) => [each.name, readTensor(what(each.name), each, context.external)] as const,
      ),
      ...readSupported(proto.sparseInitializer, context, (each) => {
        const name = each.values?.name ?? "";
        return [name, readSparseTensor(what(name), each, context.external)] as const;
      }),
    ]),
    nodes: proto.node.map((node) => readNode(node, context)),
  };
}

/** Old files list the initializers among the inputs, but nothing can feed those of a subgraph. */
function readSubgraph(proto: GraphProto, context: Context): ModelGraph {
  // The analysis finds what a subgraph's sequences and optionals hold.
  const [input, output] = [proto.input, proto.output].map((ends) =>
    ends.map((end) => (CONTAINERS.includes(end.type?.value.case) ? { ...end, type: undefined } : end)),
  );
  const graph = readGraph({ ...proto, input, output }, context);
  return { ...graph, inputs: graph.inputs.filter(({ name }) => !graph.initializers.has(name)) };
}

function readFunction(proto: FunctionProto, outer: Context): [string, ModelFunction] {
  const context = { ...outer, opsets: new Map([...outer.opsets, ...readOpsets(proto.opsetImport)]) };
  const body = {
    name: proto.name,
    inputs: proto.input.map(undeclared),
    outputs: proto.output.map(undeclared),
    initializers: new Map(),
    nodes: proto.node.map((node) => readNode(node, context)),
  };
  const defaults = readAttributes(proto.name, proto.attributeProto, context);
  return [functionKey(domainOf(proto), proto.name, proto.overload), { body, defaults }];
}

/** Reads ONNX bytes or a file, with its functions inlined and its nodes in order. Weights stay where they lie in the bytes. */
export function readModel(source: unknown): Model {
  const { what, bytes, external } = openModel(source);
  retagPackedFloats(bytes);
  const proto = decode(what, ModelProtoSchema, bytes, "invalid-model");
  if (!proto.graph)
    throw new PoplarError("invalid-model", `${what} has no graph: it is truncated, or is not an ONNX model.`);
  if (proto.opsetImport.length === 0 && proto.irVersion >= 3n)
    throw new PoplarError(
      "invalid-model",
      `${what} imports no opset: it is truncated or damaged. Fetch or export it again.`,
    );
  const context: Context = { opsets: new Map(readOpsets(proto.opsetImport)), external, unsupported: [] };
  const functions = new Map(proto.functions.map((each) => readFunction(each, context)));
  const graph = inlineFunctions(readGraph(proto.graph, context), functions);
  if (context.unsupported.length > 0) {
    checkSupported(graph);
    throw context.unsupported[0];
  }
  return {
    graph: sortNodes(graph),
    opsets: context.opsets,
    metadata: new Map(proto.metadataProps.map(({ key, value }) => [key, value])),
  };
}
