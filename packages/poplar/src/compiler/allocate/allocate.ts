/**
 * The third stage: gives every piece an address. From the bottom of a tile come code and vertex state, then what
 * is always live, then the rest, first fit in order of birth, sharing addresses where lifetimes don't meet. A tile
 * that overflows is tried again in order of size, which takes longer and leaves smaller gaps.
 */

import { range, roundUp } from "../../base/arithmetic.js";
import type { Allocation, Liveness } from "../../compiled/allocation.js";
import { HeldPieces } from "../../compiled/held-pieces.js";
import type { Pieces } from "../../compiled/plan.js";
import { type Machine, memoryElementAt, numTilesOf } from "../../target/architectures.js";
import { LEAST_ALIGN, type PieceList } from "../exchange/piece-list.js";
import type { Planned } from "../exchange/plan.js";
import type { Lowered } from "../lower/lowered.js";
import { analyseLiveness } from "./liveness.js";
import { Occupancy, type Request } from "./occupancy.js";
import { estimateOverheads } from "./overheads.js";

const UNPLACED = -1;
/** Placing a tile's pieces by size takes time in proportion to the square of their number. */
const MAX_PIECES_BY_SIZE = 2048;

class Allocator implements Request {
  readonly offsets: Float64Array;
  readonly tops: Float64Array;
  /** For each tile, where the always-live pieces end. */
  readonly #floors: Float64Array;
  readonly #occupancies: Occupancy[];
  /** The piece in hand. */
  #piece = 0;
  bytes = 0;
  lifetime: readonly number[] = [];
  now = 0;

  constructor(
    private readonly machine: Machine,
    private readonly pieces: Pick<PieceList, "length" | "tiles" | "bytes" | "aligns" | "holders" | "apart">,
    private readonly ranges: Liveness["ranges"],
    dataBegin: Float64Array,
  ) {
    this.offsets = new Float64Array(pieces.length).fill(UNPLACED);
    this.tops = dataBegin.slice();
    this.#floors = dataBegin.slice();
    this.#occupancies = Array.from(dataBegin, () => new Occupancy());
  }

  placeForever(pieces: Int32Array): void {
    for (let i = 0; i < pieces.length; i++) {
      const tile = this.pieces.tiles[pieces[i]];
      this.#piece = pieces[i];
      this.#floors[tile] = this.#put(pieces[i], this.allowed(this.#floors[tile]));
    }
  }

  /** No piece that comes after these may be born before `now`. */
  place(pieces: Int32Array, now: number): void {
    const { tiles, bytes, holders } = this.pieces;
    this.now = now;
    for (let i = 0; i < pieces.length; i++) {
      const piece = pieces[i];
      const floor = this.#floors[tiles[piece]];
      this.#piece = piece;
      this.bytes = roundUp(bytes[piece], LEAST_ALIGN);
      this.lifetime = this.ranges[holders[piece]];
      const isLive = this.lifetime.length > 0;
      this.#put(piece, isLive ? this.#occupancies[tiles[piece]].take(floor, this) : this.allowed(floor));
    }
  }

  /** The first offset from `lowest` up that suits the piece's alignment and constraints. */
  allowed(lowest: number): number {
    const { aligns, apart } = this.pieces;
    const offset = roundUp(lowest, aligns[this.#piece]);
    return apart.size > 0 ? this.#keptApart(this.#piece, offset) : offset;
  }

  #keptApart(piece: number, offset: number): number {
    const { bytes, apart } = this.pieces;
    for (const [other, unit] of apart.get(piece) ?? []) {
      const begin = this.offsets[other];
      if (begin === UNPLACED) continue;
      const low = this.#unitAt(begin, unit)[0];
      const high = this.#unitAt(begin + bytes[other] - 1, unit)[1];
      if (offset < high && low < offset + bytes[piece]) return this.allowed(high);
    }
    return offset;
  }

  #unitAt(offset: number, unit: "elem" | "region"): [number, number] {
    const { linearBytes, bytesPerTile } = this.machine;
    if (unit === "elem" || offset >= bytesPerTile) return memoryElementAt(this.machine, offset);
    return offset < linearBytes ? [0, linearBytes] : [linearBytes, bytesPerTile];
  }

  #put(piece: number, offset: number): number {
    const tile = this.pieces.tiles[piece];
    const end = offset + this.pieces.bytes[piece];
    this.offsets[piece] = offset;
    if (end > this.tops[tile]) this.tops[tile] = end;
    return end;
  }
}

/** Gives each holder one stretch of `sizes` bytes in a single area, by the same rules. */
export function placeTogether(
  machine: Machine,
  sizes: Float64Array,
  align: number,
  { alwaysLive, ranges }: Liveness,
): { offsets: Float64Array; top: number } {
  const { length } = sizes;
  const holders = range(length);
  const [tiles, aligns] = [0, align].map((value) => new Int32Array(length).fill(value));
  const pieces = {
    length,
    holders: Int32Array.from(holders),
    tiles,
    aligns,
    bytes: sizes.slice(),
    apart: new Map(),
  };
  const allocator = new Allocator(machine, pieces, ranges, new Float64Array(1));
  const birth = (holder: number): number => ranges[holder][0] ?? -1;
  const placed = holders.filter((holder) => sizes[holder] > 0).sort((a, b) => birth(a) - birth(b));
  allocator.placeForever(Int32Array.from(placed.filter((holder) => alwaysLive[holder])));
  for (const holder of placed) if (!alwaysLive[holder]) allocator.place(Int32Array.of(holder), birth(holder));
  return { offsets: allocator.offsets.map((offset) => Math.max(0, offset)), top: allocator.tops[0] };
}

/** For each holder, the bytes of its largest piece. */
function largestPieces({ holders, bytes }: Pieces, numHolders: number): Float64Array {
  const sizes = new Float64Array(numHolders);
  for (let piece = 0; piece < holders.length; piece++)
    sizes[holders[piece]] = Math.max(sizes[holders[piece]], bytes[piece]);
  return sizes;
}

export function allocate(machine: Machine, lowered: Lowered, planned: Planned): Allocation {
  const { plan, pieces } = planned;
  const numTiles = numTilesOf(machine);
  const liveness = analyseLiveness(lowered, planned);
  const overheads = estimateOverheads(numTiles, lowered, plan);
  const dataBegin = new Float64Array(numTiles);
  for (const bytes of Object.values(overheads))
    for (let tile = 0; tile < numTiles; tile++) dataBegin[tile] += bytes[tile];

  const { ranges, alwaysLive } = liveness;
  const held = new HeldPieces(plan.pieces, ranges.length, numTiles);
  const sizes = largestPieces(plan.pieces, ranges.length);
  const holders = range(ranges.length);
  const newAllocator = (): Allocator => {
    const allocator = new Allocator(machine, pieces, ranges, dataBegin);
    for (const holder of holders) if (alwaysLive[holder]) allocator.placeForever(held.of(holder));
    return allocator;
  };
  const birth = (holder: number): number => ranges[holder][0] ?? -1;
  const passing = holders
    .filter((holder) => !alwaysLive[holder])
    .sort((a, b) => birth(a) - birth(b) || sizes[b] - sizes[a]);
  const byBirth = newAllocator();
  for (const holder of passing) byBirth.place(held.of(holder), birth(holder));
  const { offsets, tops } = byBirth;

  const overflowing = range(numTiles).filter((tile) => tops[tile] > machine.bytesPerTile);
  if (overflowing.length > 0) {
    const bySize = newAllocator();
    const onTile: number[][] = Array.from(tops, () => []);
    for (const holder of passing)
      for (const piece of held.of(holder)) onTile[pieces.tiles[piece]].push(piece);
    // Once one tile fails again the graph does not fit, whatever the others do.
    for (const tile of overflowing.sort((a, b) => tops[b] - tops[a])) {
      if (onTile[tile].length > MAX_PIECES_BY_SIZE) break;
      bySize.place(Int32Array.from(onTile[tile].sort((a, b) => pieces.bytes[b] - pieces.bytes[a])), 0);
      if (bySize.tops[tile] > machine.bytesPerTile) break;
      for (const piece of onTile[tile]) offsets[piece] = bySize.offsets[piece];
      tops[tile] = bySize.tops[tile];
    }
  }
  return { liveness, overheads, offsets, dataBegin, bytesByTile: tops };
}
