/** The profile's account of the allocator's work. */
import { sum } from "../base/arithmetic.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { debugIdOfHolder } from "../compiled/plan.js";
import { bytesOfStacks, stacksByTile } from "../compiler/allocate/stacks.js";
import { callOf } from "../debug/records.js";
import type { GraphProfile, MemoryCategory, VariableRecord } from "./format.js";
import { packSeries } from "./series.js";

/** For each holder, its pieces in order of tile. */
function piecesByHolder({ plan, allocation }: CompiledGraph): number[][] {
  const { holders, tiles } = plan.pieces;
  const held: number[][] = allocation.liveness.ranges.map(() => []);
  const unsorted = new Set<number[]>();
  for (let piece = 0; piece < holders.length; piece++) {
    const list = held[holders[piece]];
    if (list.length > 0 && tiles[list[list.length - 1]] > tiles[piece]) unsorted.add(list);
    list.push(piece);
  }
  for (const list of unsorted) list.sort((a, b) => tiles[a] - tiles[b] || a - b);
  return held;
}

/** Splits pieces into lists with one a tile at most. Only buffers that a constraint keeps apart need a second. */
function onePerTile(pieces: readonly number[], tiles: Int32Array): number[][] {
  const layers: number[][] = [];
  for (let i = 0, layer = 0; i < pieces.length; i++) {
    layer = i > 0 && tiles[pieces[i - 1]] === tiles[pieces[i]] ? layer + 1 : 0;
    if (layer === layers.length) layers.push([]);
    layers[layer].push(pieces[i]);
  }
  return layers;
}

function variableRecords(
  { plan, allocation, debug }: CompiledGraph,
  held: readonly number[][],
): VariableRecord[] {
  const { tiles, bytes } = plan.pieces;
  const { alwaysLive, ranges } = allocation.liveness;
  return held.flatMap((own, holder) => {
    const variable = plan.variables.at(holder);
    const debugId = debugIdOfHolder(plan, holder);
    return onePerTile(own, tiles).map((pieces): VariableRecord => {
      const tileAt = (i: number): number => tiles[pieces[i]];
      return {
        kind: variable ? (variable.isConstant ? "constant" : "variable") : "buffers",
        name: callOf(debug, debugId).getPathName(),
        debugId,
        ...(variable && { type: variable.type, shape: [...variable.shape] }),
        bytes: sum(pieces.map((piece) => bytes[piece])),
        bytesByTile: packSeries(pieces.length, tileAt, (i) => bytes[pieces[i]]),
        offsetByTile: packSeries(pieces.length, tileAt, (i) => allocation.offsets[pieces[i]]),
        lifetime: alwaysLive[holder] ? "always" : [...ranges[holder]],
      };
    });
  });
}

interface Usage {
  readonly byCategory: Record<"constants" | "variables" | "temporaries" | "exchangeBuffers", Float64Array>;
  /** At each point. */
  readonly liveBytes: number[];
}

/** Plays the births and deaths along the programs, and notes what each tile holds when it holds most. */
function sweep({ plan, allocation }: CompiledGraph, held: readonly number[][]): Usage {
  const { tiles, bytes } = plan.pieces;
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
    for (const piece of held[holder]) {
      const tile = tiles[piece];
      category[tile] += sign * bytes[piece];
      live += sign * bytes[piece];
      if (
        now.temporaries[tile] + now.exchangeBuffers[tile] <=
        peak.temporaries[tile] + peak.exchangeBuffers[tile]
      )
        continue;
      peak.temporaries[tile] = now.temporaries[tile];
      peak.exchangeBuffers[tile] = now.exchangeBuffers[tile];
    }
  };

  const births: number[][] = Array.from(timeline, () => []);
  const deaths: number[][] = Array.from(timeline, () => []);
  for (const [holder, points] of ranges.entries()) {
    for (let i = 0; i < points.length; i++) (i % 2 === 0 ? births : deaths)[points[i]].push(holder);
    if (alwaysLive[holder]) {
      const category = plan.variables[holder].isConstant ? peak.constants : peak.variables;
      for (const piece of held[holder]) category[tiles[piece]] += bytes[piece];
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
  const held = piecesByHolder(compiled);
  const { byCategory, liveBytes } = sweep(compiled, held);
  const used = { ...byCategory, ...allocation.overheads };
  const gaps = allocation.bytesByTile.slice();
  for (const bytes of Object.values(used))
    for (let tile = 0; tile < gaps.length; tile++) gaps[tile] -= bytes[tile];
  const stacks = stacksByTile(compiled).map(bytesOfStacks);
  const packed = Object.entries({ ...used, stacks, gaps }).map(([category, bytes]) => [
    category,
    packSeries(
      bytes.length,
      (tile) => tile,
      (tile) => bytes[tile],
    ),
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
