import { largest } from "../../base/arithmetic.js";
import { PoplarError } from "../../base/errors.js";
import { getOrCreate } from "../../base/memo.js";
import type { Pieces } from "../../compiled/plan.js";
import { type TileIntervals, UNMAPPED } from "../../tensor/tile-mapping.js";
import type { Variable } from "../../tensor/variable.js";

/** How a mapping's intervals pack into one piece a tile. Clones share a packing. */
export interface Packing extends TileIntervals {
  /** For each interval, the piece that holds the interval, and what to add to an element's index to find the element there. */
  readonly pieces: Int32Array;
  readonly shifts: Int32Array;
  /** For each piece. */
  readonly pieceTiles: readonly number[];
  readonly pieceElements: readonly number[];
}

export interface Placement {
  readonly packing: Packing;
  readonly firstPiece: number;
}

const DEFAULT_ALIGN = 8;

function pack({ cuts, tiles }: TileIntervals): Packing {
  const pieces = new Int32Array(tiles.length);
  const shifts = new Int32Array(tiles.length);
  const pieceTiles: number[] = [];
  const pieceElements: number[] = [];
  const pieceOnTile = new Map<number, number>();
  for (let i = 0; i < tiles.length; i++) {
    let piece = pieceOnTile.get(tiles[i]);
    if (piece === undefined) {
      piece = pieceTiles.push(tiles[i]) - 1;
      pieceElements.push(0);
      pieceOnTile.set(tiles[i], piece);
    }
    pieces[i] = piece;
    shifts[i] = pieceElements[piece] - cuts[i];
    pieceElements[piece] += cuts[i + 1] - cuts[i];
  }
  return { cuts, tiles, pieces, shifts, pieceTiles, pieceElements };
}

/** The pieces of a graph, while they are being found. */
export class PieceList {
  readonly tiles: number[] = [];
  readonly bytes: number[] = [];
  readonly aligns: number[] = [];
  readonly holders: number[] = [];
  /** By variable id. */
  readonly placements: (Placement | undefined)[];
  /** Pairs of pieces that a constraint keeps in different memory elements or regions. */
  readonly apart = new Map<number, Map<number, "elem" | "region">>();
  readonly #packings = new Map<TileIntervals, Packing>();

  constructor(readonly variables: readonly Variable[]) {
    this.placements = variables.map(() => undefined);
  }

  get length(): number {
    return this.tiles.length;
  }

  add(holder: number, tile: number, bytes: number): number {
    this.holders.push(holder);
    this.bytes.push(bytes);
    this.aligns.push(DEFAULT_ALIGN);
    return this.tiles.push(tile) - 1;
  }

  /** The variable that a piece is part of, unless the piece holds buffers. */
  variableOf(piece: number): Variable | undefined {
    return this.variables[this.holders[piece]];
  }

  /** Gives a variable its pieces, the first time. */
  place(variable: Variable): Placement {
    const known = this.placements[variable.id];
    if (known) return known;
    const { intervals } = variable.mapping;
    const gap = intervals.tiles.indexOf(UNMAPPED);
    if (gap >= 0) {
      const elements = `[${intervals.cuts[gap]}, ${intervals.cuts[gap + 1]})`;
      throw new PoplarError(
        "unmapped",
        `Elements ${elements} of the ${variable.describe()} are on no tile. Call setTileMapping or mapTensorLinearly on it.`,
      );
    }
    const placement = {
      packing: getOrCreate(this.#packings, intervals, () => pack(intervals)),
      firstPiece: this.length,
    };
    const { pieceTiles, pieceElements } = placement.packing;
    for (let i = 0; i < pieceTiles.length; i++)
      this.add(variable.id, pieceTiles[i], pieceElements[i] * variable.type.size);
    this.placements[variable.id] = placement;
    return placement;
  }

  toPieces(): Pieces {
    return {
      holders: new Int32Array(this.holders),
      tiles: new Int32Array(this.tiles),
      bytes: new Float64Array(this.bytes),
      align: largest(this.aligns),
    };
  }

  keepApart(a: number, b: number, unit: "elem" | "region"): void {
    for (const [piece, other] of [
      [a, b],
      [b, a],
    ]) {
      const others = getOrCreate(this.apart, piece, () => new Map());
      if (others.get(other) !== "region") others.set(other, unit);
    }
  }
}
