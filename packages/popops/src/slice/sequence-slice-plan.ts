/**
 * Any source row can end up in any destination row, and the exchange is fixed when the graph is compiled. So a
 * tile takes some columns of a window of the destination, and must see those columns of every source row.
 */
import type { Graph, Tensor } from "@emu/poplar";
import { ceilDiv } from "@emu/poplar/internal";
import { COPY_BYTES, firstTile, type Span, spanSizes, spansOf, WORD_BYTES, wordElements } from "./blocks.js";

/** The part of a tile that one vertex's source may take; its destination takes at most half as much. */
const SOURCE_PROPORTION = 0.45;
/** Columns that travel are kept this wide where they fit: each row of them is a message of its own. */
const MESSAGE_BYTES = 64;

/** Columns that stay together, and the tile of each window of their destination rows. */
export interface ColumnGroup {
  readonly columns: readonly Span[];
  readonly tiles: readonly number[];
}

export interface SequenceSlicePlan {
  readonly groups: readonly ColumnGroup[];
  readonly dstWindows: readonly Span[];
  /** These take turns. There is one, unless a column of the source is too long for a tile. */
  readonly srcWindows: readonly Span[];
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
function followLayout(graph: Graph, src: Tensor, dst: Tensor): SequenceSlicePlan | undefined {
  const [srcGroups, dstGroups] = [src, dst].map((t) => columnLayout(graph, t));
  const fits = (groups: ColumnGroup[] | undefined, visitor: Tensor): boolean =>
    !!groups?.every((group) => widthOf(group) * visitor.dim(0) * src.type.size <= sourceBytes(graph));
  const together = JSON.stringify(srcGroups) === JSON.stringify(dstGroups);
  const groups = together || fits(dstGroups, src) ? dstGroups : fits(srcGroups, dst) ? srcGroups : undefined;
  return groups && { groups, dstWindows: [[0, dst.dim(0)]], srcWindows: [[0, src.dim(0)]] };
}

function spreadEvenly(graph: Graph, src: Tensor, dst: Tensor): SequenceSlicePlan {
  const tiles = graph.getTarget().getNumTiles();
  const { size } = src.type;
  const [srcRows, columns] = src.shape();
  const dstRows = dst.dim(0);
  const [best] = spanSizes(columns, tiles, wordElements(src.type))
    .map((width) => {
      const bytes = width * size;
      const windows = Math.floor(tiles / ceilDiv(columns, width));
      const window = Math.max(ceilDiv(dstRows, windows), ceilDiv(MESSAGE_BYTES, bytes));
      const rows = Math.min(window, dstRows);
      const turns = ceilDiv(srcRows, Math.max(1, Math.floor(sourceBytes(graph) / bytes)));
      const moved = (srcRows + 2 * turns * rows) * Math.max(bytes, MESSAGE_BYTES);
      return { width, window, turns, cycles: moved / WORD_BYTES + (rows * bytes) / COPY_BYTES };
    })
    .sort((a, b) => a.turns - b.turns || a.cycles - b.cycles);
  const dstWindows = spansOf(dstRows, best.window);
  const groups = spansOf(columns, best.width);
  const first = firstTile(graph, dst);
  return {
    groups: groups.map((span, group) => ({
      columns: [span],
      tiles: dstWindows.map((_, window) => (first + window * groups.length + group) % tiles),
    })),
    dstWindows,
    srcWindows: spansOf(srcRows, ceilDiv(srcRows, best.turns)),
  };
}

/** Splits a `sequenceSlice` between two matrices, neither empty, over the tiles. */
export function planSequenceSlice(graph: Graph, src: Tensor, dst: Tensor): SequenceSlicePlan {
  return followLayout(graph, src, dst) ?? spreadEvenly(graph, src, dst);
}
