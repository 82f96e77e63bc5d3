/** What each vertex costs, and how a tile's six workers share them. */
import { PoplarError, show } from "../../base/errors.js";
import type { GroupCost } from "../../compiled/costs.js";
import { slotOf, type VertexGroup } from "../../compiled/groups.js";
import type { Plan } from "../../compiled/plan.js";
import { NUM_WORKERS } from "../../target/architectures.js";
import { halfToNumber } from "../../target/half.js";
import { storageOf } from "../../target/host-data.js";
import { HALF } from "../../target/type.js";
import { isCounted } from "../../vertex/codelet.js";
import type { VertexType } from "../../vertex/vertex-type.js";
import type { LoweredGroup } from "../lower/lowered.js";

/** With no estimate and no count, a vertex costs this, and one cycle for each element of its edges. */
const DEFAULT_OVERHEAD = 10;

export function checkEstimate(type: VertexType, value: unknown): number {
  if (typeof value === "number" && value >= 0 && value < Infinity) return Math.ceil(value);
  throw new PoplarError(
    "invalid-vertex",
    `The estimate of the vertex ${show(type.name)} must be a number of at least 0, but is ${show(value)}.`,
  );
}

export function costGroup(group: LoweredGroup): GroupCost {
  const { type } = group;
  const { codelet } = type;
  const wasm = codelet.language === "wasm" ? codelet : undefined;
  const cost = {
    cycles: group.givenCycles.slice(),
    followsData: false,
    counted: 0,
    defaulted: 0,
    flops: 0,
    edgeBytes: 0,
    scratchBytes: 0,
  };
  // One object serves every vertex in turn.
  const sizes: Record<string, unknown> = {};
  const edges = type.fields.map(() => ({ length: 0, elements: 0 }));
  for (const field of type.fields) sizes[field.name] = edges[field.index];
  const scalars = type.fields.map(
    (field) => new (storageOf(field.type))(group.slots.buffer, 0, group.slots.byteLength / field.type.size),
  );

  for (let vertex = 0; vertex < group.tiles.length; vertex++) {
    let elements = 0;
    for (const field of type.fields) {
      const slot = slotOf(group, vertex, field);
      const first = group.slots[slot];
      if (field.access === "state") {
        const { size } = field.type;
        if (field.form === "vector")
          sizes[field.name] = new (storageOf(field.type))(
            group.state.buffer,
            first,
            group.slots[slot + 1] / size,
          );
        else {
          const value = Number(scalars[field.index][(slot * 4) / size]);
          sizes[field.name] = field.type === HALF ? halfToNumber(value) : value;
        }
        continue;
      }
      const size = edges[field.index];
      size.length = size.elements = 0;
      for (let edge = first; edge < first + group.slots[slot + 1]; edge++) {
        size.elements += group.edgeLengths[edge];
        size.length += field.form === "list" ? group.edgeRows[edge] : group.edgeLengths[edge];
      }
      elements += size.elements;
      cost.edgeBytes += size.elements * field.type.size;
    }
    cost.flops += group.flops[vertex] >= 0 ? group.flops[vertex] : (wasm?.flops?.(sizes as never) ?? 0);
    cost.scratchBytes = Math.max(cost.scratchBytes, wasm?.scratchBytes?.(sizes as never) ?? 0);
    if (group.givenCycles[vertex] >= 0) continue;
    if (isCounted(codelet)) {
      cost.cycles[vertex] = 0;
      cost.counted++;
      cost.followsData = true;
      continue;
    }
    if (typeof wasm?.cycles === "function")
      cost.cycles[vertex] = checkEstimate(type, wasm.cycles(sizes as never));
    else cost.cycles[vertex] = DEFAULT_OVERHEAD + elements;
    if (codelet.cycles === undefined) cost.defaulted++;
    else if (typeof wasm?.cycles !== "function") cost.followsData = true;
  }
  return cost;
}

/** The tiles that a compute set has vertices on, in order. */
export function tilesOf(groups: readonly VertexGroup[]): Int32Array {
  const all =
    groups.length === 1
      ? groups[0].tiles
      : Int32Array.from(groups.flatMap((group) => [...group.tiles])).sort();
  return all.filter((tile, i) => i === 0 || tile !== all[i - 1]);
}

/** For each worker of the tile in hand. Runs schedule their tiles again and again, so there is one array for all. */
const busyUntil = new Float64Array(NUM_WORKERS);

function firstFree(): number {
  let free = 0;
  for (let worker = 1; worker < NUM_WORKERS; worker++) if (busyUntil[worker] < busyUntil[free]) free = worker;
  return free;
}

/**
 * The cycles that each of `tiles` computes for. Each plain vertex goes to the worker that is free first, and
 * workers take turns, so one of their cycles is six of the tile's. The other kinds have the tile to themselves.
 */
export function scheduleTiles(
  { vertexTypes }: Plan,
  tiles: Int32Array,
  groups: readonly VertexGroup[],
  cycles: readonly Float64Array[],
  result: Float64Array = new Float64Array(tiles.length),
): Float64Array {
  const next = groups.map(() => 0);
  for (let i = 0; i < tiles.length; i++) {
    let alone = 0;
    let started = 0;
    let slowest = 0;
    for (let g = 0; g < groups.length; g++) {
      const { type, tiles: homes } = groups[g];
      const isPlain = vertexTypes[type].kind === "vertex";
      const own = cycles[g];
      let vertex = next[g];
      for (; vertex < homes.length && homes[vertex] === tiles[i]; vertex++) {
        let end = own[vertex];
        if (!isPlain) {
          alone += end;
          continue;
        }
        const worker = started < NUM_WORKERS ? started : firstFree();
        if (started++ >= NUM_WORKERS) end += busyUntil[worker];
        busyUntil[worker] = end;
        if (end > slowest) slowest = end;
      }
      next[g] = vertex;
    }
    result[i] = alone + slowest * NUM_WORKERS;
  }
  return result;
}
