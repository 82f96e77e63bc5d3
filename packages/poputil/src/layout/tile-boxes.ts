/** A tensor as boxes of memory, each on one tile. Unlike intervals, boxes do not multiply with a transposition. */
import type { Graph, Tensor } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import {
  type Box,
  forEachTileBox,
  type Region,
  UNMAPPED,
  type Variable,
  viewRun,
} from "@emu/poplar/internal/layout";

export interface TileBox {
  /** In the graph that asked. `UNMAPPED` if the box has no tile, or a tile outside that graph. */
  readonly tile: number;
  readonly variable: Variable;
  /** From positions in the variable to row-major indices of the tensor, with the innermost dim first. */
  readonly box: Box;
}

/** For each virtual graph, its own number for each top-level tile that it has. */
const ownNumbers = new WeakMap<Graph, Map<number, number>>();

/** Every element of `tensor` once, ordered by tile and then by address. Unmapped boxes come first. */
export function tileBoxesOf(graph: Graph, tensor: Tensor): TileBox[] {
  const tiles = graph.getTopLevelTiles();
  const own = tiles && getOrCreate(ownNumbers, graph, () => new Map(tiles.map((tile, i) => [tile, i])));
  const boxes: TileBox[] = [];
  forEachTileBox(tensor, (tile, variable, box) => {
    boxes.push({ tile: own ? (own.get(tile) ?? UNMAPPED) : tile, variable, box });
  });
  return boxes.sort((a, b) => a.tile - b.tile || a.variable.id - b.variable.id || a.box.from - b.box.from);
}

/** The indices of the tensor that a tile box covers, with the dims in the order of memory, outermost first. */
export function regionOf(box: Box): Region {
  const dims = box.dims.toReversed();
  return { offset: box.to, sizes: dims.map((dim) => dim.size), strides: dims.map((dim) => dim.to) };
}

/** The tile of a tensor's element, by default the first; or 0 if the element is on no tile of `graph`. */
export function tileOfElement(graph: Graph, tensor: Tensor, index = 0): number {
  if (tensor.numElements() === 0) return 0;
  return Math.max(0, tileBoxesOf(graph, viewRun(tensor, index, 1))[0].tile);
}
