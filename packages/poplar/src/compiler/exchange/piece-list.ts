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
  readonly pieceTiles: Int32Array;
  readonly pieceElements: Int32Array;
  readonly numPieces: number;
}

export interface Placement {
  readonly packing: Packing;
  readonly firstPiece: number;
}

/** Every piece starts at a multiple of this. */
export const LEAST_ALIGN = 8;

/** `pieceOnTile` is scratch. An entry counts only if its piece is on that tile, so it needs no clearing. */
function pack({ cuts, tiles }: TileIntervals, pieceOnTile: Int32Array): Packing {
  const pieces = new Int32Array(tiles.length);
  const shifts = new Int32Array(tiles.length);
  const pieceTiles = new Int32Array(Math.min(tiles.length, pieceOnTile.length));
  const pieceElements = new Int32Array(pieceTiles.length);
  let count = 0;
  for (let i = 0; i < tiles.length; i++) {
    const tile = tiles[i];
    if (pieceOnTile[tile] >= count || pieceTiles[pieceOnTile[tile]] !== tile) {
      pieceTiles[count] = tile;
      pieceOnTile[tile] = count++;
    }
    const piece = pieceOnTile[tile];
    pieces[i] = piece;
    shifts[i] = pieceElements[piece] - cuts[i];
    pieceElements[piece] += cuts[i + 1] - cuts[i];
  }
  return { cuts, tiles, pieces, shifts, pieceTiles, pieceElements, numPieces: count };
}

function grown<T extends Int32Array | Float64Array>(old: T, room: T): T {
  room.set(old);
  return room;
}

/** The pieces of a graph, while they are being found. */
export class PieceList {
  length = 0;
  /** The first `length` entries of each column are in use. Adding a piece may replace the columns. */
  tiles = new Int32Array(16);
  bytes = new Float64Array(16);
  aligns = new Int32Array(16);
  holders = new Int32Array(16);
  #strictest = LEAST_ALIGN;
  /** By variable id. */
  readonly placements: (Placement | undefined)[];
  /** Pairs of pieces that a constraint keeps in different memory elements or regions. */
  readonly apart = new Map<number, Map<number, "elem" | "region">>();
  readonly #packings = new Map<TileIntervals, Packing>();
  readonly #pieceOnTile: Int32Array;

  constructor(
    readonly variables: readonly Variable[],
    numTiles: number,
  ) {
    this.placements = new Array(variables.length).fill(undefined);
    this.#pieceOnTile = new Int32Array(numTiles);
  }

  add(holder: number, tile: number, bytes: number): number {
    const piece = this.#extend(1);
    this.holders[piece] = holder;
    this.tiles[piece] = tile;
    this.bytes[piece] = bytes;
    this.aligns[piece] = LEAST_ALIGN;
    return piece;
  }

  /** Makes a piece start at a multiple of `align`. */
  align(piece: number, align: number): void {
    if (align <= this.aligns[piece]) return;
    this.aligns[piece] = align;
    this.#strictest = Math.max(this.#strictest, align);
  }

  /** The variable that a piece is part of, unless the piece holds buffers. */
  variableOf(piece: number): Variable | undefined {
    return this.variables[this.holders[piece]];
  }

  /** Gives a variable its pieces, the first time. */
  place(variable: Variable): Placement {
    return this.placements[variable.id] ?? this.#placeNew(variable);
  }

  #placeNew(variable: Variable): Placement {
    const { intervals } = variable.mapping;
    const gap = intervals.tiles.indexOf(UNMAPPED);
    if (gap >= 0) {
      const elements = `[${intervals.cuts[gap]}, ${intervals.cuts[gap + 1]})`;
      throw new PoplarError(
        "unmapped",
        `Elements ${elements} of the ${variable.describe()} are on no tile. Call setTileMapping or mapTensorLinearly on it.`,
      );
    }
    const packing = getOrCreate(this.#packings, intervals, () => pack(intervals, this.#pieceOnTile));
    const placement = { packing, firstPiece: this.#extend(packing.numPieces) };
    this.#fill(placement, variable);
    this.placements[variable.id] = placement;
    return placement;
  }

  #fill({ packing, firstPiece }: Placement, { id, type }: Variable): void {
    const { holders, tiles, bytes, aligns } = this;
    for (let i = 0; i < packing.numPieces; i++) {
      holders[firstPiece + i] = id;
      tiles[firstPiece + i] = packing.pieceTiles[i];
      bytes[firstPiece + i] = packing.pieceElements[i] * type.size;
      aligns[firstPiece + i] = LEAST_ALIGN;
    }
  }

  #extend(count: number): number {
    this.length += count;
    if (this.length > this.tiles.length) this.#grow(4 * this.length);
    return this.length - count;
  }

  #grow(room: number): void {
    this.tiles = grown(this.tiles, new Int32Array(room));
    this.bytes = grown(this.bytes, new Float64Array(room));
    this.aligns = grown(this.aligns, new Int32Array(room));
    this.holders = grown(this.holders, new Int32Array(room));
  }

  toPieces(): Pieces {
    const { length } = this;
    return {
      holders: this.holders.slice(0, length),
      tiles: this.tiles.slice(0, length),
      bytes: this.bytes.slice(0, length),
      align: length > 0 ? this.#strictest : 0,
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
