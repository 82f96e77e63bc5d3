import { largest, range, roundUp } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { Pieces } from "../compiled/plan.js";
import { CACHE_LINE, Image, ImageOverflow } from "./image.js";
import { type OffTiles, ON_TILES } from "./off-tiles.js";
import { type Partition, SEVERAL } from "./partition.js";

/** Offsets within a tile are signed words. */
const MAX_TILE_BYTES = 2 ** 31;
/** Short runs cross between two images this much at a time, which stays in a core's cache. */
export const GATE_BYTES = 2 ** 18;

/** Says where pieces lie, each in its own image. */
export interface Addresses {
  addressOf(piece: number): number;
}

/** A stretch of one image. */
export interface Span {
  readonly image: Image;
  readonly address: number;
  readonly bytes: number;
}

/** Where everything of one replica lies. */
export class Layout implements Addresses {
  readonly images: Image[];
  /** The pieces' addresses, for what happens before the first run. */
  readonly atLoad: Addresses = { addressOf: (piece) => this.#addresses[piece] };
  readonly #pieces: Pieces;
  readonly #addresses: Uint32Array;
  /** For each holder, 1 once a run can reach its bytes. */
  readonly #isReached: Uint8Array;
  /** For each image, where each holder that is off the tiles begins and ends. */
  readonly #begins: Float64Array[] | undefined;
  readonly #ends: Float64Array[] | undefined;
  readonly #gates = new Map<Image, number>();

  /** `offTiles` has an entry for each image. */
  constructor(
    compiled: CompiledGraph,
    readonly partition: Partition,
    offTiles: readonly OffTiles[] | undefined,
  ) {
    const { allocation, plan } = compiled;
    const { holders, tiles, bytes } = plan.pieces;
    const { cuts, imageOfTile } = partition;
    this.#pieces = plan.pieces;
    this.images = range(partition.length).map((i) => new Image(i, cuts[i], cuts[i + 1]));
    const origins = this.#placeTiles(compiled, offTiles);
    this.#isReached = new Uint8Array(allocation.liveness.ranges.length);
    this.#begins = offTiles?.map(({ offsets, bytes: all }, i) => {
      const area = this.images[i].reserve(all);
      return offsets.map((offset) => (offset === ON_TILES ? ON_TILES : area + offset));
    });
    this.#ends = this.#begins?.map((begins) => begins.slice());
    this.#addresses = new Uint32Array(holders.length);
    for (let piece = 0; piece < holders.length; piece++) {
      const holder = holders[piece];
      const next = this.#ends?.[imageOfTile[tiles[piece]]];
      if (next && next[holder] !== ON_TILES) {
        this.#addresses[piece] = next[holder];
        next[holder] += bytes[piece];
      } else this.#addresses[piece] = origins[tiles[piece]] + allocation.offsets[piece];
    }
  }

  /** An image with no tiles, in which the parts of a tensor that several images hold are put together for the host. */
  get hostImage(): Image {
    const index = this.partition.length;
    this.images[index] ??= new Image(index, 0, 0);
    return this.images[index];
  }

  imageOfTile(tile: number): Image {
    return this.images[this.partition.imageOfTile[tile]];
  }

  imageOf(piece: number): Image {
    return this.imageOfTile(this.#pieces.tiles[piece]);
  }

  /** A piece's address, for a run to use. */
  addressOf(piece: number): number {
    this.reach(this.#pieces.holders[piece]);
    return this.#addresses[piece];
  }

  /** Notes that a run uses an address of `holder`. */
  reach(holder: number): void {
    this.#isReached[holder] = 1;
  }

  /** Where a holder lies, if it is off the tiles of one image and no run has been given an address of it. */
  unreachedSpan(holder: number): Span | undefined {
    const home = this.partition.homes[holder];
    if (!this.#begins || !this.#ends || home === SEVERAL || this.#isReached[holder]) return undefined;
    const address = this.#begins[home][holder];
    if (address === ON_TILES) return undefined;
    return { image: this.images[home], address, bytes: this.#ends[home][holder] - address };
  }

  /** The address of the `GATE_BYTES` through which short runs leave an image and enter it. */
  gateOf(image: Image): number {
    return getOrCreate(this.#gates, image, () => image.reserve(GATE_BYTES));
  }

  /** Reserves a byte for each byte of the tiles, and returns the distance to there, which is the same in every image. */
  reserveShadows(): number {
    const images = this.images.slice(0, this.partition.length);
    const offset = roundUp(largest(images.map(({ size, tilesBegin }) => size - tilesBegin)), CACHE_LINE);
    for (const image of images) image.reserve(image.tilesEnd + offset - image.size, 1);
    return offset;
  }

  /** For each tile, the address that its first byte would have. Its code and vertex state take no room here. */
  #placeTiles({ allocation, plan }: CompiledGraph, offTiles: readonly OffTiles[] | undefined): Float64Array {
    const { dataBegin, offsets } = allocation;
    const { holders, tiles, bytes } = plan.pieces;
    const ends = offTiles ? dataBegin.slice() : allocation.bytesByTile;
    for (let piece = 0; offTiles && piece < offsets.length; piece++)
      if (offTiles[0].offsets[holders[piece]] === ON_TILES)
        ends[tiles[piece]] = Math.max(ends[tiles[piece]], offsets[piece] + bytes[piece]);
    const align = Math.max(CACHE_LINE, plan.pieces.align);
    const origins = dataBegin.map((begin, tile) => {
      const first = begin - (begin % align);
      const lines = Math.ceil((ends[tile] - first) / CACHE_LINE);
      if (lines * CACHE_LINE >= MAX_TILE_BYTES) throw new ImageOverflow(ends[tile], MAX_TILE_BYTES);
      // An odd number of lines keeps equal tiles out of each other's cache sets.
      return this.imageOfTile(tile).reserve(lines === 0 ? 0 : (lines | 1) * CACHE_LINE, align) - first;
    });
    for (const image of this.images) image.tilesEnd = image.reserve(0);
    return origins;
  }
}
