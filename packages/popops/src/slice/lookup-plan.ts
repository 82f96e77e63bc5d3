/**
 * Every dynamic slice and update comes down to one problem: tables of [groups, rows, columns], and for each table
 * some lookups, each of which names a row. This plans how the tiles share it.
 */
import type { Graph, Tensor, Type } from "@emu/poplar";
import { BoundedCache, ceilDiv, getOrCreate, product } from "@emu/poplar/internal";
import { ExchangeEstimate } from "@emu/poplar/internal/layout";
import { blockSizes, tileBoxesOf, tileOfElement } from "@emu/poputil/internal";
import { blockOf, COPY_BYTES, type Span, spansOf, WORD_BYTES, wordElements } from "./blocks.js";

/** The part of a tile that an op's temporaries may take, unless its options say otherwise. */
export const DEFAULT_MEMORY_PROPORTION = 0.4;
/** Tile cycles of the lookup vertices, whose six workers share the lookups. */
export const LOOKUP_CYCLES = { fixed: 180, perLookup: 19 };
/** Picking from partial results is spread over more tiles only once each has this much to receive. */
export const PICK_BYTES = 16384;

/** However little memory the options allow, a turn may use this much, or there would be a step for each lookup. */
const MIN_TURN_BYTES = 4096;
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
  readonly excessBytes: number;
}

/** Where a table is when the op runs: elsewhere, on the tiles that use it, or wherever the plan puts it. */
type Whereabouts = "travels" | "resident" | "placed";

const plans = new BoundedCache<string, LookupPlan>(256);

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
  const room = Math.max(budget - tableBytes, budget / 4, MIN_TURN_BYTES);
  const turns = ceilDiv(share, Math.max(1, Math.floor(room / lookupBytes)));
  const lookups = ceilDiv(share, turns);

  const messages = parts[2] > 1 ? groups * rows : groups;
  const table =
    whereabouts === "travels"
      ? exchange.transferCycles(tableBytes, messages) * (problem.updates ? 2 : 1)
      : tableBytes * PLACED_BYTE_CYCLES;
  const work =
    exchange.transferCycles(lookupBytes) + groups * (LOOKUP_CYCLES.perLookup + rowBytes / COPY_BYTES);
  const partials = Math.min(PICK_BYTES, parts[1] * groups * lookups * rowBytes);
  const pick = stages === 2 ? exchange.transferCycles(partials, parts[1]) : 0;
  const step = table + lookups * work + pick + stages * (LOOKUP_CYCLES.fixed + exchange.stepCycles);
  return {
    block,
    lookupsPerVertex: lookups,
    lookupsPerStep: lookups * sharers,
    resident: whereabouts !== "travels",
    cycles: turns * step + product(parts) * sharers * TILE_CYCLES,
    excessBytes: Math.max(0, tableBytes + lookups * lookupBytes - budget),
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
  for (const groups of blockSizes(allGroups, tiles)) {
    const perGroup = left(tiles, allGroups, groups);
    for (const columns of blockSizes(allColumns, perGroup, wordElements(problem.type))) {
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
  return block
    ? better(evaluate(graph, problem, block, problem.lookups, "resident"), travelling)
    : travelling;
}
