import { roundUp } from "../base/arithmetic.js";
import { PoplarError } from "../base/errors.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { TILE_CONTEXT } from "../vertex/codelet.js";
import { type OffTiles, ON_TILES } from "./off-tiles.js";

/** A WebAssembly memory has 32-bit addresses. */
const MAX_BYTES = 2 ** 32 - 2 ** 16;
const CACHE_LINE = 64;
/** Nothing lies this low, so a null pointer meets no data. */
const NULL_GUARD = 1024;

/** Says where pieces lie. */
export interface Addresses {
  addressOf(piece: number): number;
}

/** Lays out an engine's one memory: the tiles' contexts, their data tile after tile, then whatever is reserved. */
export class Image implements Addresses {
  /** What the engine must copy in before it starts. */
  readonly chunks: { readonly address: number; readonly bytes: Uint8Array }[] = [];
  readonly contexts: number;
  /** For each tile, the address that its first byte would have. Its code and vertex state take no room here. */
  readonly tileOrigins: Float64Array;
  /** The pieces' addresses, for what happens before the first run. */
  readonly atLoad: Addresses = { addressOf: (piece) => this.#addresses[piece] };
  /** Every tile's data lies from `tilesBegin` up to `tilesEnd`. */
  readonly tilesBegin: number;
  readonly tilesEnd: number;
  readonly #addresses: Uint32Array;
  readonly #holders: Int32Array;
  /** For each holder, 1 once a run can reach its bytes. */
  readonly #isReached: Uint8Array;
  /** For each holder that is off the tiles, where it begins and ends. */
  readonly #begins: Float64Array | undefined;
  readonly #ends: Float64Array | undefined;
  #top = NULL_GUARD;

  constructor({ allocation, plan }: CompiledGraph, offTiles: OffTiles | undefined) {
    const { dataBegin, offsets } = allocation;
    const { holders, tiles, bytes } = plan.pieces;
    const ends = offTiles ? dataBegin.slice() : allocation.bytesByTile;
    for (let piece = 0; offTiles && piece < offsets.length; piece++)
      if (offTiles.offsets[holders[piece]] === ON_TILES)
        ends[tiles[piece]] = Math.max(ends[tiles[piece]], offsets[piece] + bytes[piece]);
    const align = Math.max(CACHE_LINE, plan.pieces.align);
    this.contexts = this.reserve(dataBegin.length * TILE_CONTEXT.bytes);
    this.tilesBegin = this.reserve(0);
    this.tileOrigins = dataBegin.map((begin, tile) => {
      const first = begin - (begin % align);
      const lines = Math.ceil((ends[tile] - first) / CACHE_LINE);
      if (lines * CACHE_LINE >= 2 ** 31) throw tooLarge();
      // An odd number of lines keeps equal tiles out of each other's cache sets.
      return this.reserve(lines === 0 ? 0 : (lines | 1) * CACHE_LINE, align) - first;
    });
    this.tilesEnd = this.reserve(0);
    this.#addresses = new Uint32Array(offsets.length);
    this.#holders = holders;
    this.#isReached = new Uint8Array(allocation.liveness.ranges.length);
    const area = this.reserve(offTiles?.bytes ?? 0);
    this.#begins = offTiles?.offsets.map((offset) => (offset === ON_TILES ? ON_TILES : area + offset));
    const next = this.#begins?.slice();
    for (let piece = 0; piece < offsets.length; piece++) {
      const holder = holders[piece];
      if (next && next[holder] !== ON_TILES) {
        this.#addresses[piece] = next[holder];
        next[holder] += bytes[piece];
      } else this.#addresses[piece] = this.tileOrigins[tiles[piece]] + offsets[piece];
    }
    this.#ends = next;
  }

  /** The bytes in use so far. */
  get size(): number {
    return this.#top;
  }

  /** A piece's address, for a run to use. */
  addressOf(piece: number): number {
    this.reach(this.#holders[piece]);
    return this.#addresses[piece];
  }

  /** Notes that a run uses an address of `holder`. */
  reach(holder: number): void {
    this.#isReached[holder] = 1;
  }

  /** Where a holder lies, if it is off the tiles and no run has been given an address of it. */
  unreachedSpan(holder: number): { address: number; bytes: number } | undefined {
    const address = this.#begins?.[holder] ?? ON_TILES;
    if (!this.#ends || address === ON_TILES || this.#isReached[holder]) return undefined;
    return { address, bytes: this.#ends[holder] - address };
  }

  /** Sets zeroed memory aside, and returns its address. Pages that are never touched cost the host nothing. */
  reserve(bytes: number, align = CACHE_LINE): number {
    const address = roundUp(this.#top, align);
    this.#top = address + bytes;
    if (this.#top > MAX_BYTES) throw tooLarge();
    return address;
  }

  /** The same as `reserve`, for what one engine adds after linking. */
  extension(): { readonly size: number; reserve(bytes: number, align?: number): number } {
    const extension = {
      size: this.#top,
      reserve(bytes: number, align = CACHE_LINE): number {
        const address = roundUp(extension.size, align);
        extension.size = address + bytes;
        if (extension.size > MAX_BYTES) throw tooLarge();
        return address;
      },
    };
    return extension;
  }

  /** Puts data in the image, and returns its address. */
  add(data: Int32Array | Uint8Array): number {
    const address = this.reserve(data.byteLength, 16);
    if (data.length > 0)
      this.chunks.push({ address, bytes: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) });
    return address;
  }
}

function tooLarge(): PoplarError {
  const message =
    "The emulator has 4 GiB for all the tiles and its own tables, and 2 GiB for one tile, and this graph needs more. Use smaller tensors, or run without check.";
  return new PoplarError("limit-exceeded", message);
}
