/** A tensor as boxes of memory, each on one tile: the units of work of an element-wise operation. */
import { type Graph, PoplarError, Tensor } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import {
  type Box,
  boxLength,
  resolveByTile,
  runView,
  stridedView,
  UNMAPPED,
  type Variable,
  type View,
} from "@emu/poplar/internal/layout";

export interface Piece {
  /** A tile of the top-level graph. */
  readonly tile: number;
  readonly variable: Variable;
  /** From addresses in the variable to row-major indices of the tensor, with its innermost dim first. */
  readonly box: Box;
}

/** Ordered by tile, and then by address. */
export function piecesOf(tensor: Tensor): Piece[] {
  const pieces: Piece[] = [];
  resolveByTile(tensor.view, (tile, variable, box) => {
    pieces.push({ tile, variable, box: { ...box, dims: box.dims.toSorted((a, b) => a.from - b.from) } });
  });
  return pieces.sort((a, b) => a.tile - b.tile || a.variable.id - b.variable.id || a.box.from - b.box.from);
}

/** The pieces of a tensor that is about to be written. */
export function mappedPieces(api: string, tensor: Tensor): Piece[] {
  const pieces = piecesOf(tensor);
  if (pieces[0]?.tile !== UNMAPPED) return pieces;
  throw new PoplarError(
    "unmapped",
    `${api} computes on the tiles that hold its output, but ${tensor} ${show(tensor.getDebugStr())} is not all mapped. Call setTileMapping first.`,
  );
}

/** Whether every piece of `tensor` is on a tile of `graph`. */
export function liesOn(graph: Graph, tensor: Tensor, pieces: readonly Piece[]): boolean {
  const regions = graph.getTopLevelGraph() === graph ? pieces : graph.getTileRegions(tensor);
  return regions.every(({ tile }) => tile !== UNMAPPED);
}

/** What `box` covers of `variable`, in the order of memory. */
export function memoryView(variable: Variable, box: Box): View {
  let dense = 1;
  for (const dim of box.dims) dense = dim.from === dense ? dense * dim.size : Number.NaN;
  if (dense === boxLength(box)) return runView(variable, box.from, dense);
  const dims = box.dims.toReversed();
  return stridedView(
    runView(variable),
    box.from,
    dims.map((dim) => dim.size),
    dims.map((dim) => dim.from),
  );
}

/** Elements that `view` takes from `like`'s variables, as a row to connect to an edge. */
export function rowOf(like: Tensor, view: View): Tensor {
  return new Tensor(like.owner, view, [view.length], like.elementType(), undefined);
}
