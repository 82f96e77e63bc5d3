/**
 * Every dynamic slice and update comes down to one problem: tables of [groups, rows, columns], and for each table
 * some lookups, each of which names a row. This plans how the tiles share it.
 */

import type { Graph, Tensor, Type } from "@emu/poplar";
import { BoundedCache, ceilDiv, getOrCreate, product, type Span, spansOf } from "@emu/poplar/internal";
import { ExchangeEstimate } from "@emu/poplar/internal/layout";
import { blockSizes, tileBoxesOf, tileOfElement } from "@emu/poputil/internal";
import { blockOf, COPY_BYTES, WORD_BYTES, wordElements } from "./blocks.js";

/** The part of a tile that an op's temporaries may take, unless its options say otherwise. */
export const DEFAULT_MEMORY_PROPORTION = 0.4;
/** Tile cycles of the lookup vertices, whose six workers share the lookups. */
export const LOOKUP_CYCLES = { fixed: 180, hit: 19, miss: 8 };
/** Picking from partial results is spread over more tiles only once each has this much to receive. */
export const PICK_BYTES = 4096;

/** However little memory the options allow, a turn may use this much, or there would be a step for each lookup. */
const MIN_TURN_BYTES = 4096;
/** Temporaries are modest within this part of a tile, or within so many even shares of the slices themselves. */
const MODEST = { proportion: 0.05, shares: 4 };
/** A table that is in place is copied past modest memory only to be this many times as fast. */
const WORTH_COPYING = 3;
/** A tile may hold this much more than its even share of an embedding. */
const UNEVEN = { bytes: 512, proportion: 0.005 };
/** Charged for each tile, so that a small problem is not spread for no gain. */
const TILE_CYCLES = 0.5;
/** Charged for each byte that a new table puts on a tile, so that a large one is spread although that is slower. */
const PLACED_BYTE_CYCLES = 1 / 32;

/** [groups, rows, columns]. */
export type TableShape = readonly number[];

export interface LookupProblem {
  readonly type: Type;
  readonly shape: TableShape;
  /** For each group. */
  readonly lookups: number;
  /** An update gives each element of a table one writer, so tiles cannot share its lookups. */
  readonly updates: boolean;
  readonly availableMemoryProportion: number;
  /** Whether a new table must take nearly equal bytes on all tiles, however slow that makes its lookups. */
  readonly even?: boolean;
}

export interface LookupPlan {
  /** One tile's part of the tables. */
  readonly block: TableShape;
  /** The lookups that one vertex makes in each of its groups. */
  readonly lookupsPerVertex: number;
  /** Where the lookups don't fit at once, they take turns of this many. */
  readonly lookupsPerStep: number;
  /** Whether each block is on one tile already, and is used there. */
  readonly resident: boolean;
  readonly cycles: number;
  /** A tile's temporaries. */
  readonly bytes: number;
  readonly excessBytes: number;
}

/** Where a table is when the op runs: elsewhere, on the tiles that use it, or wherever the plan puts it. */
type Whereabouts = "travels" | "resident" | "placed";

const plans = new BoundedCache<string, LookupPlan>(256);

/** Tile cycles for one lookup that moves `bytes` if its row is on the tile, as the part `hits` of uniform indices are. */
export function cyclesPerLookup(bytes: number, hits: number): number {
  return hits * (LOOKUP_CYCLES.hit + Math.ceil(bytes / COPY_BYTES)) + (1 - hits) * LOOKUP_CYCLES.miss;
}

function modestBytes(graph: Graph, { type, shape, lookups }: LookupProblem): number {
  const target = graph.getTarget();
  const share = (shape[0] * lookups * shape[2] * type.size) / target.getNumTiles();
  return Math.max(MODEST.proportion * target.getBytesPerTile(), MODEST.shares * share);
}

/** How far a block is from the evenness that `problem` asks for. */
function unevenBytes(graph: Graph, { type, shape, even }: LookupProblem, block: TableShape): number {
  const share = (product(shape) * type.size) / graph.getTarget().getNumTiles();
  return even ? Math.max(0, product(block) * type.size - share * (1 + UNEVEN.proportion) - UNEVEN.bytes) : 0;
}

function evaluate(
  graph: Graph,
  problem: LookupProblem,
  block: TableShape,
  share: number,
  whereabouts: Whereabouts,
): LookupPlan {
  const exchange = ExchangeEstimate.of(graph.getTarget());
  const budget = graph.getTarget().getBytesPerTile() * problem.availableMemoryProportion;
  const [groups, rows, columns] = block;
  const parts = block.map((size, axis) => ceilDiv(problem.shape[axis], size));
  const sharers = ceilDiv(problem.lookups, share);
  const stages = !problem.updates && parts[1] > 1 ? 2 : 1;
  const rowBytes = columns * problem.type.size;
  const tableBytes = whereabouts === "resident" ? 0 : groups * rows * rowBytes;
  const lookupBytes = groups * (WORD_BYTES + rowBytes * stages);
  const allowed = Math.max(budget - tableBytes, budget / 4, MIN_TURN_BYTES);
  // Every window of a table answers every lookup, so the partial results are many times the slices.
  const room =
    stages === 2 && whereabouts !== "travels" ? Math.min(allowed, modestBytes(graph, problem)) : allowed;
  const turns = ceilDiv(share, Math.max(1, Math.floor(room / lookupBytes)));
  const lookups = ceilDiv(share, turns);

  const messages = parts[2] > 1 ? groups * rows : groups;
  const table =
    whereabouts === "travels"
      ? exchange.transferCycles(tableBytes, messages) * (problem.updates ? 2 : 1)
      : tableBytes * PLACED_BYTE_CYCLES;
  const work = exchange.transferCycles(lookupBytes) + groups * cyclesPerLookup(rowBytes, 1 / parts[1]);
  const partials = Math.min(PICK_BYTES, parts[1] * groups * lookups * rowBytes);
  const pick = stages === 2 ? exchange.transferCycles(partials, parts[1]) : 0;
  const step = table + lookups * work + pick + stages * (LOOKUP_CYCLES.fixed + exchange.stepCycles);
  const bytes = tableBytes + lookups * lookupBytes;
  return {
    block,
    lookupsPerVertex: lookups,
    lookupsPerStep: lookups * sharers,
    resident: whereabouts !== "travels",
    cycles: turns * step + product(parts) * sharers * TILE_CYCLES,
    bytes,
    excessBytes: Math.max(0, bytes - budget) + unevenBytes(graph, problem, block),
  };
}

/** The plan that fits, or comes nearer to it; of two that fit, the faster. */
function better(a: LookupPlan, b: LookupPlan): LookupPlan {
  return (b.excessBytes - a.excessBytes || b.cycles - a.cycles) < 0 ? b : a;
}

function* candidates(graph: Graph, problem: LookupProblem, whereabouts: Whereabouts): Generator<LookupPlan> {
  const [allGroups, allRows, allColumns] = problem.shape;
  const left = (tiles: number, whole: number, size: number): number =>
    Math.floor(tiles / ceilDiv(whole, size));
  const tiles = graph.getTarget().getNumTiles();
  const shared = whereabouts === "travels" && !problem.updates;
  // Few cuts of the columns leave a number of tiles that the rows can fill, so none may be passed over.
  const spacing = problem.even ? 1 : undefined;
  for (const groups of blockSizes(allGroups, tiles)) {
    const perGroup = left(tiles, allGroups, groups);
    for (const columns of blockSizes(allColumns, perGroup, wordElements(problem.type), spacing)) {
      const perColumn = left(perGroup, allColumns, columns);
      for (const rows of blockSizes(allRows, perColumn))
        for (const share of blockSizes(problem.lookups, shared ? left(perColumn, allRows, rows) : 1))
          yield evaluate(graph, problem, [groups, rows, columns], share, whereabouts);
    }
  }
}

function search(graph: Graph, problem: LookupProblem, whereabouts: Whereabouts): LookupPlan {
  const key = JSON.stringify([graph.getTarget().machine, problem, whereabouts]);
  return getOrCreate(plans, key, () => [...candidates(graph, problem, whereabouts)].reduce(better));
}

/** The block of a table that is laid out as a grid, judging by its first, middle and last blocks. */
function residentBlock(graph: Graph, table: Tensor): TableShape | undefined {
  const shape = table.shape();
  const block = shape.map((_, axis) => {
    const line = blockOf(table, ...shape.map((size, other): Span => [0, other === axis ? size : 1]));
    return graph.getTileMapping(line, false)[tileOfElement(graph, line)][0]?.end() ?? shape[axis];
  });
  const counts = block.map((size, axis) => ceilDiv(shape[axis], size));
  if (product(counts) > graph.getTarget().getNumTiles()) return undefined;
  const spans = block.map((size, axis) => spansOf(shape[axis], size));
  const onOneTile = (position: number): boolean => {
    const sample = blockOf(table, ...spans.map((all) => all[Math.floor((all.length - 1) * position)]));
    const tile = tileOfElement(graph, sample);
    return tileBoxesOf(graph, sample).every((box) => box.tile === tile);
  };
  return [0, 0.5, 1].every(onOneTile) ? block : undefined;
}

/** The plan for a table that is yet to be laid out. No size may be 0. */
export function planNewTable(graph: Graph, problem: LookupProblem): LookupPlan {
  return search(graph, problem, "placed");
}

/** The plan for `table`: to work where it lies, or to bring blocks of it to other tiles. No size may be 0. */
export function planLookups(graph: Graph, table: Tensor, problem: LookupProblem): LookupPlan {
  const travelling = search(graph, problem, "travels");
  const block = residentBlock(graph, table);
  if (!block) return travelling;
  const resident = evaluate(graph, problem, block, problem.lookups, "resident");
  const isLavish = travelling.bytes > Math.max(resident.bytes, modestBytes(graph, problem));
  return better(
    resident,
    isLavish ? { ...travelling, cycles: WORTH_COPYING * travelling.cycles } : travelling,
  );
}
