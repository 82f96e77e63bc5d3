/** The profile's account of the allocator's work. */
import { sum } from "../base/arithmetic.js";
import { indices, pickRows } from "../base/order.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { HeldPieces } from "../compiled/held-pieces.js";
import { debugIdOfHolder, type Pieces } from "../compiled/plan.js";
import { bytesOfStacks, stacksByTile } from "../compiler/allocate/stacks.js";
import { callOf } from "../debug/records.js";
import type { GraphProfile, MemoryCategory, VariableRecord } from "./format.js";
import { packSeries } from "./series.js";

function sharesTiles(pieces: Int32Array, tiles: Int32Array): boolean {
  for (let i = 1; i < pieces.length; i++) if (tiles[pieces[i - 1]] === tiles[pieces[i]]) return true;
  return false;
}

/** Splits pieces into lists with one a tile at most. Only buffers that a constraint keeps apart need a second. */
function onePerTile(pieces: Int32Array, tiles: Int32Array): Int32Array[] {
  if (!sharesTiles(pieces, tiles)) return pieces.length > 0 ? [pieces] : [];
  const layers: number[][] = [];
  for (let i = 0, layer = 0; i < pieces.length; i++) {
    layer = i > 0 && tiles[pieces[i - 1]] === tiles[pieces[i]] ? layer + 1 : 0;
    if (layer === layers.length) layers.push([]);
    layers[layer].push(pieces[i]);
  }
  return layers.map((layer) => Int32Array.from(layer));
}

function pick(values: Float64Array, pieces: Int32Array): Float64Array {
  const picked = new Float64Array(pieces.length);
  for (let i = 0; i < pieces.length; i++) picked[i] = values[pieces[i]];
  return picked;
}

function variableRecords({ plan, allocation, debug }: CompiledGraph, held: HeldPieces): VariableRecord[] {
  const { alwaysLive, ranges } = allocation.liveness;
  return ranges.flatMap((points, holder) => {
    const variable = plan.variables.at(holder);
    const debugId = debugIdOfHolder(plan, holder);
    return onePerTile(held.of(holder), plan.pieces.tiles).map((pieces): VariableRecord => {
      const tiles = pickRows(plan.pieces.tiles, 1, pieces);
      const bytes = pick(plan.pieces.bytes, pieces);
      return {
        kind: variable ? (variable.isConstant ? "constant" : "variable") : "buffers",
        name: callOf(debug, debugId).getPathName(),
        debugId,
        ...(variable && { type: variable.type, shape: [...variable.shape] }),
        bytes: sum(bytes),
        bytesByTile: packSeries(tiles, bytes),
        offsetByTile: packSeries(tiles, pick(allocation.offsets, pieces)),
        lifetime: alwaysLive[holder] ? "always" : [...points],
      };
    });
  });
}

/** Adds some pieces' bytes to their tiles, `times` over, and returns all that it added. */
function addBytes(byTile: Float64Array, { tiles, bytes }: Pieces, pieces: Int32Array, times: number): number {
  let total = 0;
  for (let i = 0; i < pieces.length; i++) {
    byTile[tiles[pieces[i]]] += times * bytes[pieces[i]];
    total += bytes[pieces[i]];
  }
  return times * total;
}

type Passing = Record<"temporaries" | "exchangeBuffers", Float64Array>;

/** Notes each of the pieces' tiles that holds more than it ever has. */
function notePeaks(peak: Passing, now: Passing, tiles: Int32Array, pieces: Int32Array): void {
  const { temporaries, exchangeBuffers } = now;
  for (let i = 0; i < pieces.length; i++) {
    const tile = tiles[pieces[i]];
    if (temporaries[tile] + exchangeBuffers[tile] <= peak.temporaries[tile] + peak.exchangeBuffers[tile])
      continue;
    peak.temporaries[tile] = temporaries[tile];
    peak.exchangeBuffers[tile] = exchangeBuffers[tile];
  }
}

interface Usage {
  readonly byCategory: Record<"constants" | "variables" | "temporaries" | "exchangeBuffers", Float64Array>;
  /** At each point. */
  readonly liveBytes: number[];
}

/** Plays the births and deaths along the programs, and notes what each tile holds when it holds most. */
function sweep({ plan, allocation }: CompiledGraph, held: HeldPieces): Usage {
  const { alwaysLive, ranges, timeline } = allocation.liveness;
  const perTile = (): Float64Array => new Float64Array(allocation.bytesByTile.length);
  const peak = {
    constants: perTile(),
    variables: perTile(),
    temporaries: perTile(),
    exchangeBuffers: perTile(),
  };
  const now = { temporaries: perTile(), exchangeBuffers: perTile() };
  let live = 0;
  const change = (holder: number, sign: 1 | -1): void => {
    const category = holder < plan.variables.length ? now.temporaries : now.exchangeBuffers;
    const pieces = held.of(holder);
    live += addBytes(category, plan.pieces, pieces, sign);
    if (sign > 0) notePeaks(peak, now, plan.pieces.tiles, pieces);
  };

  const births: number[][] = Array.from(timeline, () => []);
  const deaths: number[][] = Array.from(timeline, () => []);
  for (const [holder, points] of ranges.entries()) {
    for (let i = 0; i < points.length; i++) (i % 2 === 0 ? births : deaths)[points[i]].push(holder);
    if (alwaysLive[holder]) {
      const category = plan.variables[holder].isConstant ? peak.constants : peak.variables;
      addBytes(category, plan.pieces, held.of(holder), 1);
    } else if (points.length === 0) {
      // What nothing uses must still fit, on its own.
      change(holder, 1);
      change(holder, -1);
    }
  }
  live = sum(peak.constants) + sum(peak.variables);
  const liveBytes = Array.from(timeline, (_, point) => {
    for (const holder of births[point]) change(holder, 1);
    const atPoint = live;
    for (const holder of deaths[point]) change(holder, -1);
    return atPoint;
  });
  return { byCategory: peak, liveBytes };
}

export function describeMemory(
  compiled: CompiledGraph,
): Pick<GraphProfile, "memory" | "variables" | "liveness"> {
  const { machine, allocation } = compiled;
  const held = new HeldPieces(
    compiled.plan.pieces,
    allocation.liveness.ranges.length,
    allocation.bytesByTile.length,
  );
  const { byCategory, liveBytes } = sweep(compiled, held);
  const used = { ...byCategory, ...allocation.overheads };
  const gaps = allocation.bytesByTile.slice();
  for (const bytes of Object.values(used))
    for (let tile = 0; tile < gaps.length; tile++) gaps[tile] -= bytes[tile];
  const stacks = Float64Array.from(stacksByTile(compiled), bytesOfStacks);
  const tiles = indices(gaps.length);
  const packed = Object.entries({ ...used, stacks, gaps }).map(([category, bytes]) => [
    category,
    packSeries(tiles, bytes),
  ]);
  return {
    memory: {
      byTile: Array.from(allocation.bytesByTile, (bytes, tile) => bytes + stacks[tile]),
      byCategory: Object.fromEntries(packed) as Record<MemoryCategory, number[]>,
      baseAddress: machine.memoryBase,
      interleavedOffset: machine.linearBytes,
    },
    variables: variableRecords(compiled, held),
    liveness: { steps: Array.from(allocation.liveness.timeline), bytes: liveBytes },
  };
}
