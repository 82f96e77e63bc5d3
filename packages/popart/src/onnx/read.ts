import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import {
  type AttributeProto,
  type FunctionProto,
  type GraphProto,
  AttributeProto_AttributeType as Kind,
  ModelProtoSchema,
  type NodeProto,
  type SparseTensorProto,
  type TensorProto,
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
import { fromAllAttributes } from "../ir/placing.js";
import { sortNodes } from "../ir/sort-nodes.js";
import { checkSupported } from "../registry.js";
import { functionKey, inlineFunctions } from "./inline-functions.js";
import { domainOf, type ImportRule, readOpsets, rivalImports, unknownVersions } from "./opsets.js";
import { retagPackedFloats } from "./packed-floats.js";
import { decode, type ExternalReader, type OnBytes, type OpenModel, openModel } from "./source.js";
import { readSparseTensor, readTensor } from "./tensor-proto.js";

interface Context {
  readonly opsets: ReadonlyMap<string, number>;
  readonly rule: ImportRule;
  readonly external: ExternalReader | undefined;
  /** Gets the domains of the nodes for which no version is imported. */
  readonly unimported: Set<string>;
}

/** What `read` gives for each item; and apart, each item of a type that the IPU lacks, with its error. */
function readSupported<I, T>(items: readonly I[], read: (item: I) => T): [T[], [I, PoplarError][]] {
  const unsupported: [I, PoplarError][] = [];
  const values = items.flatMap((item) => {
    try {
      return [read(item)];
    } catch (error) {
      if ((error as PoplarError).code !== "unsupported-type") throw error;
      unsupported.push([item, error as PoplarError]);
      return [];
    }
  });
  return [values, unsupported];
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
): { attributes: Map<string, Attribute>; unreadable: PoplarError | undefined } {
  const [entries, unsupported] = readSupported(
    protos,
    (proto) => [proto.name, readAttribute(owner, proto, context)] as const,
  );
  return { attributes: new Map(entries), unreadable: unsupported[0]?.[1] };
}

/** An old BatchNormalization trains if it has several outputs, so those that it leaves out must not count. */
function readOutputs({ opType, output }: NodeProto): string[] {
  return opType === "BatchNormalization"
    ? output.slice(0, Math.max(1, output.findLastIndex(Boolean) + 1))
    : output;
}

function readNode(proto: NodeProto, context: Context): Node {
  // Nothing needs the type of what an empty Optional does not hold.
  const given = proto.attribute.filter(({ name }) => proto.opType !== "Optional" || name !== "type");
  const { attributes, unreadable } = readAttributes(proto.name || proto.opType, given, context);
  if (!context.opsets.has(domainOf(proto))) context.unimported.add(domainOf(proto));
  return {
    name: proto.name,
    domain: domainOf(proto),
    type: proto.opType,
    opset: context.opsets.get(domainOf(proto)) ?? 1,
    inputs: proto.input,
    outputs: readOutputs(proto),
    ...fromAllAttributes(attributes),
    origin: proto.output.find((name) => name !== "") ?? "",
    overload: proto.overload,
    unreadable,
  };
}

function readDim({ value: dim }: TensorShapeProto_Dimension): Dim {
  // Exporters also write "any size" as −1 and as "?".
  if (dim.case === "dimValue") return dim.value < 0n ? undefined : Number(dim.value);
  return dim.value === "" || dim.value === "?" ? undefined : dim.value;
}

/** The analysis finds what a subgraph's sequences and optionals hold, so only a tensor's type is kept. */
function readValueInfo({ name, type }: ValueInfoProto): ValueInfo {
  if (type?.value.case !== "tensorType") return undeclared(name);
  const { elemType, shape } = type.value.value;
  return { name, typeCode: elemType, dims: shape?.dim.map(readDim) };
}

/** An initializer of an unsupported type stands as a node, which is dropped like any other if no output needs it. */
function unreadableConstant(name: string, unreadable: PoplarError): Node {
  const operator = { domain: ONNX_DOMAIN, type: "Constant", opset: 1 };
  return { name, ...operator, inputs: [], outputs: [name], attributes: new Map(), origin: name, unreadable };
}

function readGraph(proto: GraphProto, context: Context): ModelGraph {
  const nameOf = (each: TensorProto | SparseTensorProto): string =>
    "name" in each ? each.name : (each.values?.name ?? "");
  const [initializers, unsupported] = readSupported(
    [...proto.initializer, ...proto.sparseInitializer],
    (each) => {
      const what = `The initializer ${show(nameOf(each))}`;
      const literal =
        "name" in each
          ? readTensor(what, each, context.external)
          : readSparseTensor(what, each, context.external);
      return [nameOf(each), literal] as const;
    },
  );
  const standIns = new Map(
    unsupported.map(([each, error]) => [nameOf(each), unreadableConstant(nameOf(each), error)]),
  );
  return {
    name: proto.name,
    inputs: proto.input.filter(({ name }) => !standIns.has(name)).map(readValueInfo),
    outputs: proto.output.map(readValueInfo),
    initializers: new Map(initializers),
    nodes: [...standIns.values(), ...proto.node.map((node) => readNode(node, context))],
  };
}

/** Old files list the initializers among the inputs, but nothing can feed those of a subgraph. */
function readSubgraph(proto: GraphProto, context: Context): ModelGraph {
  const graph = readGraph(proto, context);
  return { ...graph, inputs: graph.inputs.filter(({ name }) => !graph.initializers.has(name)) };
}

function readFunction(proto: FunctionProto, outer: Context): [string, ModelFunction] {
  const context = {
    ...outer,
    opsets: new Map([...outer.opsets, ...readOpsets(proto.opsetImport, outer.rule)]),
  };
  const { attributes: defaults, unreadable } = readAttributes(proto.name, proto.attributeProto, context);
  const body = {
    name: proto.name,
    inputs: proto.input.map(undeclared),
    outputs: proto.output.map(undeclared),
    initializers: new Map(),
    nodes: proto.node
      .map((node) => readNode(node, context))
      .map((node) => ({ ...node, unreadable: node.unreadable ?? unreadable })),
  };
  return [functionKey(domainOf(proto), proto.name, proto.overload), { body, defaults }];
}

function checkEndsAreTensors({ input, output }: GraphProto, graph: ModelGraph): void {
  for (const { name, type } of [...input, ...output]) {
    const kind = type?.value.case ?? "tensorType";
    if (kind === "tensorType") continue;
    // Such a type usually comes with operators that the IPU lacks, which are the better thing to report.
    checkSupported(graph);
    throw new PoplarError(
      "unsupported-type",
      `${show(name)} is a ${kind.replace("Type", "")}. A model's inputs and outputs must be tensors.`,
    );
  }
}

/** A model as it is read, with what is suspect in its file. */
export interface ReadModel extends Model {
  readonly file: OpenModel;
  readonly warnings: readonly string[];
  /** The graph at the last opset that each domain is imported at, if any of those is not the highest. */
  readonly atLastImports: ModelGraph | undefined;
}

/**
 * Reads ONNX bytes or a file, with its functions inlined and its nodes in order. Weights stay where they lie in the
 * bytes. `onBytes` is shown all that is read: the model, then each external tensor.
 */
export function readModel(source: unknown, onBytes?: OnBytes): ReadModel {
  const file = openModel(source, onBytes);
  const { what, bytes, external } = file;
  onBytes?.(bytes);
  const retagged = retagPackedFloats(bytes);
  const proto = decode(what, ModelProtoSchema, bytes, "invalid-model");
  const { graph: main, opsetImport } = proto;
  if (!main)
    throw new PoplarError("invalid-model", `${what} has no graph: it is truncated, or is not an ONNX model.`);
  if (opsetImport.length === 0 && proto.irVersion >= 3n)
    throw new PoplarError(
      "invalid-model",
      `${what} imports no opset: it is truncated or damaged. Fetch or export it again.`,
    );
  const unimported = new Set<string>();
  const read = (rule: ImportRule): ModelGraph => {
    const context = { opsets: readOpsets(opsetImport, rule), rule, external, unimported };
    const functions = new Map(proto.functions.map((each) => readFunction(each, context)));
    const graph = inlineFunctions(readGraph(main, context), functions);
    checkEndsAreTensors(main, graph);
    return sortNodes(graph);
  };
  const graph = read("highest");
  const rivals = rivalImports(proto);
  // The first files had no imports, and meant opset 1.
  if (opsetImport.length === 0) unimported.delete(ONNX_DOMAIN);
  const missing = [...unimported].map(
    (domain) =>
      `The model has nodes of the domain ${show(domain)}, which it does not import. They run as opset 1.`,
  );
  return {
    file: { ...file, retagged },
    graph,
    opsets: readOpsets(opsetImport, "highest"),
    metadata: new Map(proto.metadataProps.map(({ key, value }) => [key, value])),
    warnings: [...missing, ...rivals, ...unknownVersions(proto)],
    atLastImports: rivals.length > 0 ? read("last") : undefined,
  };
}
