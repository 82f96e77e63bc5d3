/** A checkpoint is the model's own file, with other values in its initializers, and more of them. */
import { create, toBinary } from "@bufbuild/protobuf";
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import {
  type AttributeProto,
  type GraphProto,
  ModelProtoSchema,
  type NodeProto,
  StringStringEntryProtoSchema,
  type TensorProto,
  TensorProto_DataLocation,
  ValueInfoProtoSchema,
} from "onnx-buf";
import { onnxCode } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import { withFloatData } from "./packed-floats.js";
import { decode, MAX_FILE_BYTES, type OpenModel } from "./source.js";
import { readTensor, writeTensor } from "./tensor-proto.js";
import { writeValueInfo } from "./write.js";

const KEY = "emu.checkpoint";
const VERSION = 1;
/** Before this IR version, every initializer must be an input too. */
const LONE_INITIALIZERS = 4n;

/** What a checkpoint says of the state in its initializers. */
export interface CheckpointNotes {
  /** The kind of optimiser that the state is for. */
  readonly optimizer: string;
}

export function readCheckpointNotes(metadata: ReadonlyMap<string, string>): CheckpointNotes | undefined {
  const text = metadata.get(KEY);
  if (text === undefined) return undefined;
  let notes: Partial<CheckpointNotes> & { readonly version?: unknown };
  try {
    notes = Object(JSON.parse(text));
  } catch {
    notes = {};
  }
  if (notes.version === VERSION && typeof notes.optimizer === "string") return { optimizer: notes.optimizer };
  const isLater = typeof notes.version === "number" && notes.version > VERSION;
  throw new PoplarError(
    isLater ? "unsupported-version" : "invalid-checkpoint",
    isLater
      ? `The checkpoint is of version ${notes.version}, but this release reads up to ${VERSION}. Upgrade emu.`
      : `The model's metadata ${KEY} is damaged: ${show(text)}. Remove it, to take the state as it is.`,
  );
}

function tensorsOfAttribute({ t, sparseTensor, g }: AttributeProto): (TensorProto | undefined)[] {
  return [t, sparseTensor?.values, sparseTensor?.indices, ...(g ? tensorsOf(g) : [])];
}

function tensorsOfNodes(nodes: readonly NodeProto[]): (TensorProto | undefined)[] {
  return nodes.flatMap(({ attribute }) => attribute.flatMap(tensorsOfAttribute));
}

function tensorsOf({ initializer, sparseInitializer, node }: GraphProto): (TensorProto | undefined)[] {
  return [
    ...initializer,
    ...sparseInitializer.flatMap(({ values, indices }) => [values, indices]),
    ...tensorsOfNodes(node),
  ];
}

/** `file` with the initializers in `values`, and without those in `dropped`. The result needs no other file. */
export function writeCheckpoint(
  file: OpenModel,
  values: ReadonlyMap<string, Literal>,
  dropped: ReadonlySet<string>,
  notes?: CheckpointNotes,
): Uint8Array {
  const proto = decode(file.what, ModelProtoSchema, file.bytes, "invalid-model");
  const graph = proto.graph as GraphProto;
  const listed = graph.initializer.flatMap(({ name, floatData }) => (floatData.length > 0 ? [name] : []));
  const inFloatData = new Set([...listed, ...(file.retagged ?? [])]);
  const written = new Map(Array.from(values, ([name, literal]) => [name, writeTensor(name, literal)]));
  const kept = graph.initializer.filter(({ name }) => !dropped.has(name));
  graph.initializer = [...new Map([...kept.map((each) => [each.name, each] as const), ...written]).values()];
  graph.sparseInitializer = graph.sparseInitializer.filter((each) => !values.has(each.values?.name ?? ""));
  graph.input = graph.input.filter(({ name }) => !dropped.has(name));
  const inputs = new Set(graph.input.map(({ name }) => name));
  for (const [name, { type, dims }] of proto.irVersion < LONE_INITIALIZERS ? values : [])
    if (!inputs.has(name))
      graph.input.push(
        create(ValueInfoProtoSchema, writeValueInfo({ name, typeCode: onnxCode(type), dims })),
      );

  let size = 0;
  for (const tensor of [
    ...tensorsOf(graph),
    ...proto.functions.flatMap(({ node }) => tensorsOfNodes(node)),
  ]) {
    if (tensor?.dataLocation === TensorProto_DataLocation.EXTERNAL) {
      tensor.rawData = writeTensor("", readTensor(show(tensor.name), tensor, file.external)).rawData;
      tensor.dataLocation = TensorProto_DataLocation.DEFAULT;
      tensor.externalData = [];
    }
    size += tensor?.rawData.length ?? 0;
  }
  if (size > MAX_FILE_BYTES)
    throw new PoplarError(
      "limit-exceeded",
      `The checkpoint would take ${size} bytes, which is past ONNX's limit of 2 GiB. Keep the weights with readWeights.`,
    );
  const value = JSON.stringify({ version: VERSION, ...notes });
  const others = proto.metadataProps.filter(({ key }) => key !== KEY);
  if (notes) proto.metadataProps = [...others, create(StringStringEntryProtoSchema, { key: KEY, value })];
  return withFloatData(toBinary(ModelProtoSchema, proto), (name) => inFloatData.has(name));
}
