/** Describes a graph as plain data, for people and tools to read. Nothing reads it back. */
import { range } from "../base/arithmetic.js";
import { PoplarError, show } from "../base/errors.js";
import { type ByteSink, type TextSink, writerOf } from "../base/text-sink.js";
import { encodeCbor } from "../debug/cbor.js";
import { copyValue, type ProfileValue } from "../debug/profile-value.js";
import type { GraphState } from "../state/graph-state.js";
import { UNSET, type VertexTable } from "../state/vertex-table.js";
import { halfToNumber } from "../target/half.js";
import { toValues } from "../target/host-data.js";
import { HALF } from "../target/type.js";
import { runsOf } from "../tensor/runs.js";
import { UNMAPPED } from "../tensor/tile-mapping.js";
import type { Variable } from "../tensor/variable.js";

/** How `Graph.serialize` encodes a graph. `Binary` is CBOR. */
export const SerializationFormat = { JSON: "JSON", Binary: "Binary" } as const;
/** One of `SerializationFormat`'s values. */
export type SerializationFormat = keyof typeof SerializationFormat;

const VERSION = 1;

function describeVariable({ debug, type, shape, isConstant, mapping }: Variable): ProfileValue {
  const { cuts, tiles } = mapping.intervals;
  return {
    name: debug.getPathName(),
    type: type.name,
    shape,
    constant: isConstant,
    mapping: range(tiles.length)
      .filter((i) => tiles[i] !== UNMAPPED)
      .map((i) => ({ tile: tiles[i], begin: cuts[i], end: cuts[i + 1] })),
  };
}

/** The fields of state that a vertex has been given. */
function stateOf(table: VertexTable, vertex: number): ProfileValue {
  const entries = table.type.fields.flatMap(({ access, index, name, type }): [string, unknown][] => {
    const slot = table.slots.data[table.slotOf(vertex, index)];
    if (access !== "state" || slot === UNSET) return [];
    const value = table.values[slot];
    if (value instanceof Uint8Array) return [[name, toValues(type, value)]];
    return [[name, type === HALF ? halfToNumber(Number(value)) : value]];
  });
  return copyValue(Object.fromEntries(entries));
}

function describeVertices(table: VertexTable, variables: readonly Variable[]): ProfileValue[] {
  const edges = range(table.length).map((): ProfileValue[] => []);
  table.forEachConnection(variables, (vertex, field, view) => {
    const regions = runsOf(view).map(({ variable, offset, length }) => ({
      variable: variable.id,
      begin: offset,
      end: offset + length,
    }));
    edges[vertex].push({ field: field.name, access: field.access, regions });
  });
  return edges.map((own, vertex) => ({
    type: table.type.name,
    tile: table.tiles.data[vertex] === UNSET ? null : table.tiles.data[vertex],
    edges: own,
    state: stateOf(table, vertex),
  }));
}

function describeGraph({ target, variables, computeSets }: GraphState): ProfileValue {
  const { arch, numIPUs, tilesPerIPU } = target.machine;
  return {
    format: "emu-graph",
    version: VERSION,
    target: { arch, numIPUs, tilesPerIPU },
    variables: variables.map(describeVariable),
    computeSets: computeSets.map(({ debug, tables }) => ({
      name: debug.getPathName(),
      vertices: [...tables.values()].flatMap((table) => describeVertices(table, variables)),
    })),
  };
}

export function serializeGraph(
  graph: GraphState,
  sink: TextSink | ByteSink,
  format: SerializationFormat,
): void {
  if (format === "JSON") writerOf("serialize", sink as TextSink)(JSON.stringify(describeGraph(graph)));
  else if (format === "Binary") writerOf("serialize", sink as ByteSink)(encodeCbor(describeGraph(graph)));
  else
    throw new PoplarError(
      "invalid-argument",
      `serialize: the format is "JSON" or "Binary", not ${show(format)}.`,
    );
}
