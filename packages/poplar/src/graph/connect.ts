/** Gives a vertex's fields their tensors and values. */
import { checkInteger, PoplarError, show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import { type ComputeSet, describeField, type FieldRef, VertexRef } from "../state/compute-set.js";
import { EDGE, UNSET, VertexTable } from "../state/vertex-table.js";
import {
  type HostData,
  type HostValue,
  isHostData,
  isHostValue,
  toBytes,
  toStorage,
} from "../target/host-data.js";
import { DEFAULT_QUARTER_METADATA } from "../target/quarter.js";
import { Tensor } from "../tensor/tensor.js";
import { runView, subView } from "../tensor/view.js";
import { metadataFieldOf } from "../vertex/fields.js";
import type { FieldInfo, VertexType } from "../vertex/vertex-type.js";
import { MAX_FIELD_SIZE } from "./field-limits.js";

/** What a field can be given: a tensor, the rows of a list, or the value of state or of a scalar input. */
export type Connection = Tensor | readonly Tensor[] | HostValue | HostData;

function fail(code: string, vertex: VertexRef, field: FieldInfo, problem: string): PoplarError {
  return new PoplarError(code, `The ${describeField(vertex, field)} ${problem}.`);
}

function checkTensor(vertex: VertexRef, field: FieldInfo, tensor: unknown): Tensor {
  if (!(tensor instanceof Tensor))
    throw fail("invalid-argument", vertex, field, `is an edge, so it takes a tensor, not ${show(tensor)}`);
  if (tensor.owner !== vertex.computeSet.owner)
    throw fail("wrong-graph", vertex, field, "was given a tensor of another graph");
  if (tensor.type !== field.type)
    throw fail("type-mismatch", vertex, field, `holds ${field.type}, but was given ${tensor}`);
  return tensor;
}

/** A list has one metadata for all its rows: that of the first to be connected, or with no rows, the default. */
function connectMetadata(vertex: VertexRef, field: FieldInfo, tensor: Tensor | undefined): void {
  if (!field.type.requiresMetadata()) return;
  const { table } = vertex;
  const metadata = table.type.fields.find(({ name }) => name === metadataFieldOf(field.name));
  if (metadata && table.slots.data[table.slotOf(vertex.index, metadata.index)] === UNSET)
    connectField(vertex, metadata, tensor?.metadata ?? DEFAULT_QUARTER_METADATA);
}

function connectRow(vertex: VertexRef, field: FieldInfo, edge: number, value: unknown): void {
  const tensor = checkTensor(vertex, field, value);
  if (field.form === "scalar" && tensor.numElements() !== 1) {
    throw fail(
      "shape-mismatch",
      vertex,
      field,
      `is a scalar, but was given ${tensor}. Declare a Vector, or pick one element`,
    );
  }
  vertex.table.setEdge(edge, tensor.view, 1);
  connectMetadata(vertex, field, tensor);
}

/** Connects the outermost dimension of `tensor` as the rows of a list, and returns the edges. */
function connectMatrix(vertex: VertexRef, field: FieldInfo, tensor: Tensor): [number, number] {
  const { table } = vertex;
  const rows = checkTensor(vertex, field, tensor).sizes[0] ?? 1;
  connectMetadata(vertex, field, tensor);
  const length = rows === 0 ? 0 : tensor.numElements() / rows;
  // One edge can stand for all the rows if, packed end to end, each is aligned and none is written.
  if (field.access === "input" && length > 0 && (length * field.type.size) % field.align === 0) {
    const edge = table.addEdges(1);
    table.setEdge(edge, tensor.view, rows);
    return [edge, 1];
  }
  const first = table.addEdges(rows);
  for (let row = 0; row < rows; row++)
    table.setEdge(first + row, subView(tensor.view, row * length, length), 1);
  return [first, rows];
}

function setState(vertex: VertexRef, field: FieldInfo, value: unknown): void {
  if (field.access !== "state")
    throw fail("invalid-argument", vertex, field, "is an edge. Connect it to a tensor, such as a constant");
  const { table } = vertex;
  let stored: number | bigint | Uint8Array;
  if (field.form === "scalar") stored = toStorage(field.label, field.type, value);
  else if (isHostData(value)) stored = new Uint8Array(toBytes(field.label, field.type, value));
  else throw fail("type-mismatch", vertex, field, `is a vector, so it takes an array, not ${show(value)}`);
  table.setSlot(table.slotOf(vertex.index, field.index), table.values.push(stored) - 1, 0);
}

/** Sets a field of state, or one element of it. */
export function setStateRef({ vertex, info, row }: FieldRef, value: unknown): void {
  if (row === undefined || info.access !== "state") {
    setState(vertex, info, value);
    return;
  }
  const { table } = vertex;
  const index = table.slots.data[table.slotOf(vertex.index, info.index)];
  const bytes = table.values[index] as Uint8Array | undefined;
  if (!bytes || row * info.type.size >= bytes.length)
    throw fail("invalid-index", vertex, info, `has no element ${row}. Call setFieldSize first`);
  bytes.set(toBytes(info.label, info.type, [value as HostValue]), row * info.type.size);
}

/** As in Poplar, a value for a scalar input becomes a constant. */
function connectLiteral(
  { computeSet, table, index }: VertexRef,
  field: FieldInfo,
  edge: number,
  value: HostValue,
): void {
  const bytes = toBytes(field.label, field.type, [value]);
  const constant = computeSet.owner.addConstant(field.type, [], bytes, computeSet.debug.child(field.name));
  table.addLiteral(index, constant);
  table.setEdge(edge, runView(constant), 1);
}

function freeSlot(vertex: VertexRef, field: FieldInfo): number {
  const slot = vertex.table.slotOf(vertex.index, field.index);
  if (vertex.table.slots.data[slot] !== UNSET)
    throw fail("already-connected", vertex, field, "is already connected");
  return slot;
}

function connectField(vertex: VertexRef, field: FieldInfo, value: unknown): void {
  if (field.access === "state") {
    setState(vertex, field, value);
    return;
  }
  const { table } = vertex;
  const slot = freeSlot(vertex, field);
  if (field.form !== "list") {
    const edge = table.addEdges(1);
    if (isHostValue(value) && field.access === "input" && field.form === "scalar")
      connectLiteral(vertex, field, edge, value);
    else connectRow(vertex, field, edge, value);
    table.setSlot(slot, edge, 1);
  } else if (Array.isArray(value)) {
    const first = table.addEdges(value.length);
    for (let row = 0; row < value.length; row++) connectRow(vertex, field, first + row, value[row]);
    table.setSlot(slot, first, value.length);
    if (value.length === 0) connectMetadata(vertex, field, undefined);
  } else table.setSlot(slot, ...connectMatrix(vertex, field, value as Tensor));
}

/** Adds a vertex with the fields that are given, or adds nothing if one of them is wrong. */
export function addConnectedVertex(
  computeSet: ComputeSet,
  type: VertexType,
  connections: Readonly<Record<string, unknown>> | undefined,
): VertexRef {
  if (
    connections !== undefined &&
    (typeof connections !== "object" || Symbol.iterator in Object(connections))
  ) {
    throw new PoplarError(
      "invalid-argument",
      `addVertex takes its connections as an object, such as { in: x }, not ${show(connections)}.`,
    );
  }
  const { codelet } = type;
  if (codelet.language === "wasm" && codelet.binary && codelet.refusal)
    throw new PoplarError("unsupported-code", `The vertex ${show(type.name)} ${codelet.refusal}`);
  const { variables, initialValues } = computeSet.owner;
  const numVariables = variables.length;
  const table = getOrCreate(computeSet.tables, type, () => new VertexTable(type));
  const vertex = new VertexRef(computeSet, table, table.add());
  try {
    for (const name in connections) connectField(vertex, type.field(name), connections[name]);
  } catch (error) {
    table.removeLast();
    // Each literal added one of each.
    initialValues.length -= variables.splice(numVariables).length;
    throw error;
  }
  return vertex;
}

export function connectRef(ref: FieldRef, value: unknown): void {
  const { vertex, info, row } = ref;
  if (info.access === "state") {
    setStateRef(ref, value);
    return;
  }
  if (row === undefined) {
    connectField(vertex, info, value);
    return;
  }
  const { table } = vertex;
  const slot = table.slotOf(vertex.index, info.index);
  const [first, count] = table.slots.data.subarray(slot, slot + 2);
  if (first === UNSET || row >= count)
    throw fail("invalid-index", vertex, info, `has no row ${row}. Call setFieldSize first`);
  if (table.edges.data[(first + row) * EDGE.words + EDGE.length] !== UNSET)
    throw fail("already-connected", vertex, info, `already has row ${row}`);
  connectRow(vertex, info, first + row, value);
}

export function setFieldSize({ vertex, info }: FieldRef, size: number): void {
  checkInteger("A field's size", size, 0, MAX_FIELD_SIZE);
  if (info.form === "list") vertex.table.setSlot(freeSlot(vertex, info), vertex.table.addEdges(size), size);
  else if (info.access === "state") setState(vertex, info, new Array(size).fill(0));
  else throw fail("invalid-argument", vertex, info, "takes its size from the tensor that it is connected to");
  if (size === 0) connectMetadata(vertex, info, undefined);
}
