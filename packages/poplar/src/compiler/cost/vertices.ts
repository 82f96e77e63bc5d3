/** What each vertex costs, and how a tile's six workers share them. */
import { sum } from "../../base/arithmetic.js";
import { PoplarError, show } from "../../base/errors.js";
import { distinctOf } from "../../base/order.js";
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

/** Shows a codelet's estimates one vertex after another. */
class SizesReader {
  /** One object serves every vertex in turn. */
  readonly sizes: Record<string, unknown> = {};
  /** In all the edges of the vertex in hand. */
  elements = 0;
  bytes = 0;
  readonly #edges: { length: number; elements: number }[];
  readonly #scalars: ArrayLike<number | bigint>[];

  constructor(private readonly group: LoweredGroup) {
    const { type, slots } = group;
    this.#edges = type.fields.map(() => ({ length: 0, elements: 0 }));
    for (const field of type.fields) this.sizes[field.name] = this.#edges[field.index];
    this.#scalars = type.fields.map(
      (field) => new (storageOf(field.type))(slots.buffer, 0, slots.byteLength / field.type.size),
    );
  }

  read(vertex: number): void {
    const { group, sizes } = this;
    this.elements = this.bytes = 0;
    for (const field of group.type.fields) {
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
          const value = Number(this.#scalars[field.index][(slot * 4) / size]);
          sizes[field.name] = field.type === HALF ? halfToNumber(value) : value;
        }
        continue;
      }
      const size = this.#edges[field.index];
      size.length = size.elements = 0;
      for (let edge = first; edge < first + group.slots[slot + 1]; edge++) {
        size.elements += group.edgeLengths[edge];
        size.length += field.form === "list" ? group.edgeRows[edge] : group.edgeLengths[edge];
      }
      this.elements += size.elements;
      this.bytes += size.elements * field.type.size;
    }
  }
}

/** A row of figures for one vertex. `counted` and `defaulted` are 0 or 1. */
const FIGURE = { cycles: 0, flops: 1, edgeBytes: 2, counted: 3, defaulted: 4, words: 5 } as const;

class GroupEstimator {
  /** Filled in only for the vertices that stand for others. */
  readonly figures: Float64Array;
  followsData = false;
  scratchBytes = 0;
  readonly #reader: SizesReader;

  constructor(private readonly group: LoweredGroup) {
    this.figures = new Float64Array(group.tiles.length * FIGURE.words);
    this.#reader = new SizesReader(group);
  }

  estimate(vertex: number): void {
    const { type, flops, givenCycles } = this.group;
    const { codelet } = type;
    const wasm = codelet.language === "wasm" ? codelet : undefined;
    const { figures } = this;
    const at = vertex * FIGURE.words;
    this.#reader.read(vertex);
    const sizes = this.#reader.sizes as never;
    figures[at + FIGURE.edgeBytes] = this.#reader.bytes;
    figures[at + FIGURE.flops] = flops[vertex] >= 0 ? flops[vertex] : (wasm?.flops?.(sizes) ?? 0);
    this.scratchBytes = Math.max(this.scratchBytes, wasm?.scratchBytes?.(sizes) ?? 0);
    if (givenCycles[vertex] >= 0) figures[at + FIGURE.cycles] = givenCycles[vertex];
    else if (isCounted(codelet)) {
      figures[at + FIGURE.counted] = 1;
      this.followsData = true;
    } else if (typeof wasm?.cycles === "function")
      figures[at + FIGURE.cycles] = checkEstimate(type, wasm.cycles(sizes));
    else {
      figures[at + FIGURE.cycles] = DEFAULT_OVERHEAD + this.#reader.elements;
      if (codelet.cycles === undefined) figures[at + FIGURE.defaulted] = 1;
      else this.followsData = true;
    }
  }
}

/** For each vertex, the one whose figures it has; and the vertices that stand for themselves. */
function standInsOf({ alike, givenCycles, flops }: LoweredGroup): {
  standIns: Int32Array;
  distinct: number[];
} {
  const found = { standIns: alike.slice(), distinct: [] as number[] };
  for (let vertex = 0; vertex < alike.length; vertex++) {
    const like = alike[vertex];
    if (like < vertex && givenCycles[like] === givenCycles[vertex] && flops[like] === flops[vertex]) continue;
    found.standIns[vertex] = vertex;
    found.distinct.push(vertex);
  }
  return found;
}

function figureOfEach(figures: Float64Array, figure: number, standIns: Int32Array): Float64Array {
  const column = new Float64Array(standIns.length);
  for (let i = 0; i < column.length; i++) column[i] = figures[standIns[i] * FIGURE.words + figure];
  return column;
}

function totalOf(figures: Float64Array, figure: number, standIns: Int32Array): number {
  let total = 0;
  for (let i = 0; i < standIns.length; i++) total += figures[standIns[i] * FIGURE.words + figure];
  return total;
}

export function costGroup(group: LoweredGroup): GroupCost {
  const { standIns, distinct } = standInsOf(group);
  const estimator = new GroupEstimator(group);
  for (const vertex of distinct) estimator.estimate(vertex);
  const { figures, followsData, scratchBytes } = estimator;
  return {
    cycles: figureOfEach(figures, FIGURE.cycles, standIns),
    followsData,
    counted: totalOf(figures, FIGURE.counted, standIns),
    defaulted: totalOf(figures, FIGURE.defaulted, standIns),
    flops: totalOf(figures, FIGURE.flops, standIns),
    edgeBytes: totalOf(figures, FIGURE.edgeBytes, standIns),
    scratchBytes,
  };
}

/** The tiles that a compute set has vertices on, in order. */
export function tilesOf(groups: readonly VertexGroup[]): Int32Array {
  const all = new Int32Array(sum(groups.map(({ tiles }) => tiles.length)));
  let used = 0;
  for (const { tiles } of groups) {
    all.set(tiles, used);
    used += tiles.length;
  }
  return distinctOf(groups.length > 1 ? all.sort() : all);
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
