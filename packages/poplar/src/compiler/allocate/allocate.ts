/**
 * The third stage: gives every piece an address. From the bottom of a tile come code and vertex state, then what
 * is always live, then the rest, first fit in order of birth, sharing addresses where lifetimes don't meet. A tile
 * that overflows is tried again in order of size, which takes longer and leaves smaller gaps.
 */
import { range, roundUp } from "../../base/arithmetic.js";
import type { Allocation, Liveness } from "../../compiled/allocation.js";
import { type Machine, memoryElementAt } from "../../target/architectures.js";
import type { PieceList } from "../exchange/piece-list.js";
import type { Planned } from "../exchange/plan.js";
import type { Lowered } from "../lower/lowered.js";
import { analyseLiveness, rangesMeet } from "./liveness.js";
import { estimateOverheads } from "./overheads.js";

const UNPLACED = -1;
/** Placing a tile's pieces by size takes time in proportion to the square of their number. */
const MAX_PIECES_BY_SIZE = 2048;

class Allocator {
  readonly offsets: Float64Array;
  readonly tops: Float64Array;
  /** For each tile, where the always-live pieces end. */
  readonly #floors: Float64Array;
  /** For each tile, the pieces that may still be live, by address. */
  readonly #active: number[][];
  readonly #deaths: number[];

  constructor(
    private readonly machine: Machine,
    private readonly pieces: PieceList,
    private readonly ranges: Liveness["ranges"],
    dataBegin: Float64Array,
  ) {
    this.offsets = new Float64Array(pieces.length).fill(UNPLACED);
    this.tops = dataBegin.slice();
    this.#floors = dataBegin.slice();
    this.#active = Array.from(dataBegin, () => []);
    this.#deaths = ranges.map((points) => points.at(-1) ?? -1);
  }

  placeForever(piece: number): void {
    const tile = this.pieces.tiles[piece];
    this.#floors[tile] = this.#put(piece, this.#allowed(piece, this.#floors[tile]));
  }

  /** No piece that comes after this one may be born before `now`. */
  place(piece: number, now: number): void {
    const { tiles, bytes, holders } = this.pieces;
    const lifetime = this.ranges[holders[piece]];
    const active = this.#active[tiles[piece]];
    let offset = this.#allowed(piece, this.#floors[tiles[piece]]);
    if (lifetime.length > 0) {
      let kept = 0;
      for (const other of active) {
        if (this.#deaths[holders[other]] < now) continue;
        active[kept++] = other;
        const begin = this.offsets[other];
        const end = begin + bytes[other];
        if (
          begin < offset + bytes[piece] &&
          offset < end &&
          rangesMeet(lifetime, this.ranges[holders[other]])
        )
          offset = this.#allowed(piece, end);
      }
      active.length = kept;
      for (; kept > 0 && this.offsets[active[kept - 1]] > offset; kept--) active[kept] = active[kept - 1];
      active[kept] = piece;
    }
    this.#put(piece, offset);
  }

  /** The first offset from `lowest` up that suits a piece's alignment and constraints. */
  #allowed(piece: number, lowest: number): number {
    const { aligns, bytes, apart } = this.pieces;
    const offset = roundUp(lowest, aligns[piece]);
    const others = apart.size > 0 ? apart.get(piece) : undefined;
    if (!others) return offset;
    for (const [other, unit] of others) {
      const begin = this.offsets[other];
      if (begin === UNPLACED) continue;
      const low = this.#unitAt(begin, unit)[0];
      const high = this.#unitAt(begin + bytes[other] - 1, unit)[1];
      if (offset < high && low < offset + bytes[piece]) return this.#allowed(piece, high);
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

export function allocate(machine: Machine, lowered: Lowered, planned: Planned): Allocation {
  const { plan, pieces } = planned;
  const numTiles = machine.numIPUs * machine.tilesPerIPU;
  const liveness = analyseLiveness(lowered, planned);
  const overheads = estimateOverheads(numTiles, lowered, plan);
  const dataBegin = new Float64Array(numTiles);
  for (const bytes of Object.values(overheads))
    for (let tile = 0; tile < numTiles; tile++) dataBegin[tile] += bytes[tile];

  const { ranges, alwaysLive } = liveness;
  const held: number[][] = ranges.map(() => []);
  const sizes = new Float64Array(ranges.length);
  for (let piece = 0; piece < pieces.length; piece++) {
    held[pieces.holders[piece]].push(piece);
    sizes[pieces.holders[piece]] = Math.max(sizes[pieces.holders[piece]], pieces.bytes[piece]);
  }
  const holders = range(ranges.length);
  const newAllocator = (): Allocator => {
    const allocator = new Allocator(machine, pieces, ranges, dataBegin);
    for (const holder of holders)
      if (alwaysLive[holder]) for (const piece of held[holder]) allocator.placeForever(piece);
    return allocator;
  };
  const birth = (holder: number): number => ranges[holder][0] ?? -1;
  const passing = holders
    .filter((holder) => !alwaysLive[holder])
    .sort((a, b) => birth(a) - birth(b) || sizes[b] - sizes[a]);
  const byBirth = newAllocator();
  for (const holder of passing) for (const piece of held[holder]) byBirth.place(piece, birth(holder));
  const { offsets, tops } = byBirth;

  const overflowing = range(numTiles).filter((tile) => tops[tile] > machine.bytesPerTile);
  if (overflowing.length > 0) {
    const bySize = newAllocator();
    const onTile: number[][] = Array.from(tops, () => []);
    for (const holder of passing) for (const piece of held[holder]) onTile[pieces.tiles[piece]].push(piece);
    // Once one tile fails again the graph does not fit, whatever the others do.
    for (const tile of overflowing.sort((a, b) => tops[b] - tops[a])) {
      if (onTile[tile].length > MAX_PIECES_BY_SIZE) break;
      for (const piece of onTile[tile].sort((a, b) => pieces.bytes[b] - pieces.bytes[a]))
        bySize.place(piece, 0);
      if (bySize.tops[tile] > machine.bytesPerTile) break;
      for (const piece of onTile[tile]) offsets[piece] = bySize.offsets[piece];
      tops[tile] = bySize.tops[tile];
    }
  }
  return { liveness, overheads, offsets, dataBegin, bytesByTile: tops };
}
