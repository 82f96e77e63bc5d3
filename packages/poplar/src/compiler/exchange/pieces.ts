import { PoplarError } from "../../base/errors.js";
import { getOrCreate } from "../../base/memo.js";
import { type TileIntervals, UNMAPPED } from "../../tensor/tile-mapping.js";
import type { Variable } from "../../tensor/variable.js";

/** How a mapping's intervals pack into one piece a tile. Clones share it. */
export interface Packing extends TileIntervals {
  /** For each interval, which of the pieces holds it, and what to add to an element's index to find it there. */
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

/**
 * What the allocator places. A piece is one variable's whole share of one tile, in the variable's order, or a
 * buffer of one compute set there. Its holder is the variable's id, or a number past those for a compute set.
 */
export class Pieces {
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

  /** The holder of a compute set's buffers. */
  holderOfBuffers(computeSet: number): number {
    return this.variables.length + computeSet;
  }

  /** The variable that a piece is part of, unless it is a buffer. */
  variableOf(piece: number): Variable | undefined {
    return this.variables[this.holders[piece]];
  }

  /** The index in its variable of the element at a byte of a piece. */
  elementAt(piece: number, byte: number): number {
    const variable = this.variableOf(piece) as Variable;
    const { packing, firstPiece } = this.place(variable);
    const element = Math.floor(byte / variable.type.size);
    const interval = packing.pieces.findLastIndex(
      (own, i) => own === piece - firstPiece && packing.cuts[i] + packing.shifts[i] <= element,
    );
    return element - packing.shifts[interval];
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
