/**
 * Any source row can end up in any destination row, and the exchange is fixed when the graph is compiled. So a
 * tile takes some columns of a window of the destination, and must see those columns of every source row. Or, where
 * tiles hold whole rows and columns would be costly to gather, each pair of windows meets on a tile in between.
 */

import type { Graph, Tensor } from "@emu/poplar";
import { ceilDiv, largest, range, type Span, spansOf } from "@emu/poplar/internal";
import { boxLength, ExchangeEstimate, UNMAPPED } from "@emu/poplar/internal/layout";
import { blockSizes, type TileBox, tileBoxesOf, tileOfElement } from "@emu/poputil/internal";
import { COPY_BYTES, WORD_BYTES } from "./blocks.js";

/** The part of a tile that one vertex's source may take. */
const SOURCE_PROPORTION = 0.45;
/** A tile in between holds two windows at once, so each gets only this much of that part. */
const ROW_PLAN_SHARE = 0.75;
/** Each tile that holds some of a group's columns sends them as a message, which should be at least this long. */
const MESSAGE_BYTES = 128;

/** Columns that stay together, and the tile of each window of their destination rows. */
export interface ColumnGroup {
  readonly columns: readonly Span[];
  readonly tiles: readonly number[];
}

export interface ColumnPlan {
  readonly kind: "columns";
  readonly groups: readonly ColumnGroup[];
  readonly dstWindows: readonly Span[];
  /** These take turns. There is one, unless a column of the source is too long for a tile. */
  readonly srcWindows: readonly Span[];
}

/** A run of the destination's elements, on the tile that has it. */
export interface DestinationRun {
  readonly elements: Span;
  readonly tile: number;
}

export interface RowPlan {
  readonly kind: "rows";
  readonly srcWindows: readonly Span[];
  readonly dstWindows: readonly Span[];
  /** No run lies in two windows. */
  readonly dstRuns: readonly DestinationRun[];
}

interface Costed<P> {
  readonly plan: P;
  readonly cycles: number;
}

function sourceBytes(graph: Graph): number {
  return graph.getTarget().getBytesPerTile() * SOURCE_PROPORTION;
}

function widthOf({ columns }: ColumnGroup): number {
  return columns.reduce((width, [begin, end]) => width + end - begin, 0);
}

/** The columns of each tile, if several tiles hold the matrix and its first, middle and last rows lie alike. */
function columnLayout(graph: Graph, t: Tensor): ColumnGroup[] | undefined {
  const [groups, ...others] = [0, t.dim(0) >> 1, t.dim(0) - 1].map((row) =>
    graph
      .getTileMapping(t.at(row), false)
      .map((intervals, tile) => ({
        columns: intervals.map((i): Span => [i.begin(), i.end()]),
        tiles: [tile],
      }))
      .filter(({ columns }) => columns.length > 0),
  );
  const whole = groups.reduce((width, group) => width + widthOf(group), 0) === t.dim(1);
  const alike = others.every((other) => JSON.stringify(other) === JSON.stringify(groups));
  return groups.length > 1 && whole && alike ? groups : undefined;
}

/** Works where one tensor's columns already are, if the other's are there too or fit beside them. */
function followLayout(graph: Graph, src: Tensor, dst: Tensor): ColumnPlan | undefined {
  const [srcGroups, dstGroups] = [src, dst].map((t) => columnLayout(graph, t));
  const fits = (groups: ColumnGroup[] | undefined, visitor: Tensor): boolean =>
    !!groups?.every((group) => widthOf(group) * visitor.dim(0) * src.type.size <= sourceBytes(graph));
  const together = JSON.stringify(srcGroups) === JSON.stringify(dstGroups);
  const groups = together || fits(dstGroups, src) ? dstGroups : fits(srcGroups, dst) ? srcGroups : undefined;
  return groups && { kind: "columns", groups, dstWindows: [[0, dst.dim(0)]], srcWindows: [[0, src.dim(0)]] };
}

/** The narrowest group worth sending: a power of two of bytes. A tile that holds many rows can send few columns. */
function leastGroupBytes(graph: Graph, t: Tensor): number {
  const holders = new Set(tileBoxesOf(graph, t.slice(0, 1, 1)).map(({ tile }) => tile)).size;
  return 2 ** Math.ceil(Math.log2(Math.max(WORD_BYTES, (MESSAGE_BYTES * holders) / t.dim(0))));
}

function splitColumns(graph: Graph, src: Tensor, dst: Tensor): Costed<ColumnPlan> {
  const tiles = graph.getTarget().getNumTiles();
  const exchange = ExchangeEstimate.of(graph.getTarget());
  const { size } = src.type;
  const [srcRows, columns] = src.shape();
  const dstRows = dst.dim(0);
  const leastBytes = Math.max(leastGroupBytes(graph, src), leastGroupBytes(graph, dst));
  const widths = [leastBytes, WORD_BYTES].flatMap((grain) =>
    blockSizes(columns, tiles, ceilDiv(grain, size)),
  );
  const [best] = widths
    .map((width) => {
      const bytes = width * size;
      const windows = Math.floor(tiles / ceilDiv(columns, width));
      const rows = Math.min(dstRows, Math.max(ceilDiv(dstRows, windows), ceilDiv(MESSAGE_BYTES, bytes)));
      const turns = ceilDiv(srcRows, Math.max(1, Math.floor(sourceBytes(graph) / bytes)));
      const moved = (srcRows + 2 * turns * rows) * bytes;
      const cycles = exchange.transferCycles(moved) + (rows * bytes) / COPY_BYTES;
      return { width, rows, turns, cycles, shortfall: Math.max(0, leastBytes - bytes) };
    })
    .sort((a, b) => a.turns - b.turns || a.shortfall - b.shortfall || a.cycles - b.cycles);
  const dstWindows = spansOf(dstRows, best.rows);
  const groups = spansOf(columns, best.width);
  const first = tileOfElement(graph, dst);
  const plan: ColumnPlan = {
    kind: "columns",
    groups: groups.map((span, group) => ({
      columns: [span],
      tiles: dstWindows.map((_, window) => (first + window * groups.length + group) % tiles),
    })),
    dstWindows,
    srcWindows: spansOf(srcRows, ceilDiv(srcRows, best.turns)),
  };
  return { plan, cycles: best.cycles + best.turns * exchange.stepCycles };
}

/** The plan for a destination that lies on the tiles in runs of elements, if it does and the windows fit. */
function splitRows(graph: Graph, src: Tensor, dst: Tensor): Costed<RowPlan> | undefined {
  const tiles = graph.getTarget().getNumTiles();
  const exchange = ExchangeEstimate.of(graph.getTarget());
  const boxes = tileBoxesOf(graph, dst);
  const isRun = ({ tile, box }: TileBox): boolean =>
    tile !== UNMAPPED && box.dims.every((dim) => dim.to === 1);
  if (boxes.length > tiles || !boxes.every(isRun)) return undefined;
  const [srcRows, columns] = src.shape();
  const rowBytes = columns * src.type.size;
  const runBytes = largest(boxes.map(({ box }) => boxLength(box))) * src.type.size;
  const [best] = blockSizes(srcRows, tiles)
    .map((srcWindow) => {
      const count = ceilDiv(srcRows, srcWindow);
      const dstWindow = ceilDiv(dst.dim(0), Math.floor(tiles / count));
      const picked = Math.max(count * runBytes, dstWindow * rowBytes);
      const fits = Math.max(srcWindow * rowBytes, picked) <= sourceBytes(graph) * ROW_PLAN_SHARE;
      const cycles = exchange.transferCycles(srcWindow * rowBytes + picked) + 2 * exchange.stepCycles;
      return { srcWindow, dstWindow, cycles: fits ? cycles : Infinity };
    })
    .sort((a, b) => a.cycles - b.cycles);
  const windowSize = best.dstWindow * columns;
  const dstRuns = boxes.flatMap(({ tile, box }) => {
    const [offset, end] = [box.to, box.to + boxLength(box)];
    const first = Math.floor(offset / windowSize);
    return range(ceilDiv(end, windowSize) - first).map(
      (i): DestinationRun => ({
        elements: [Math.max(offset, (first + i) * windowSize), Math.min(end, (first + i + 1) * windowSize)],
        tile,
      }),
    );
  });
  const [srcWindows, dstWindows] = [spansOf(srcRows, best.srcWindow), spansOf(dst.dim(0), best.dstWindow)];
  return { plan: { kind: "rows", srcWindows, dstWindows, dstRuns }, cycles: best.cycles };
}

/** Splits a `sequenceSlice` between two matrices, neither empty, over the tiles. */
export function planSequenceSlice(graph: Graph, src: Tensor, dst: Tensor): ColumnPlan | RowPlan {
  const resident = followLayout(graph, src, dst);
  if (resident) return resident;
  const [byColumns, byRows] = [splitColumns(graph, src, dst), splitRows(graph, src, dst)];
  return byRows && byRows.cycles < byColumns.cycles ? byRows.plan : byColumns.plan;
}
