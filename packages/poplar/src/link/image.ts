import { roundUp } from "../base/arithmetic.js";
import { TILE_CONTEXT } from "../vertex/codelet.js";

/** A WebAssembly memory has 32-bit addresses. */
export const MAX_IMAGE_BYTES = 2 ** 32 - 2 ** 16;
export const CACHE_LINE = 64;
/** Nothing lies this low, so a null pointer meets no data. */
const NULL_GUARD = 1024;

/** An image has no room. The engine tries another way of linking, or tells the user. */
export class ImageOverflow extends Error {
  /** At least `bytes` were needed where there is room for `available`. */
  constructor(
    readonly bytes: number,
    readonly available = MAX_IMAGE_BYTES,
  ) {
    super(`An image needs ${bytes} bytes.`);
  }
}

/** Addresses that are handed out from the bottom up. Pages that are never touched cost the host nothing. */
export class AddressSpace {
  constructor(public size = NULL_GUARD) {}

  /** Sets zeroed memory aside, and returns its address. */
  reserve(bytes: number, align = CACHE_LINE): number {
    const address = roundUp(this.size, align);
    this.size = address + bytes;
    if (this.size > MAX_IMAGE_BYTES) throw new ImageOverflow(this.size);
    return address;
  }
}

/** The plan of one memory: the contexts of some consecutive tiles, their data tile after tile, then whatever is reserved. */
export class Image extends AddressSpace {
  /** What the engine must copy in before it starts. */
  readonly chunks: { readonly address: number; readonly bytes: Uint8Array }[] = [];
  /** The tiles' data lies from `tilesBegin` up to `tilesEnd`. */
  readonly tilesBegin: number;
  tilesEnd: number;
  /** Memory outside the tiles, for one step's gathers or one transfer's staging. */
  scratch = 0;
  readonly #contexts: number;

  constructor(
    /** The image's place in its layout. */
    readonly index: number,
    readonly firstTile: number,
    readonly endTile: number,
  ) {
    super();
    this.#contexts = this.reserve((endTile - firstTile) * TILE_CONTEXT.bytes);
    this.tilesBegin = this.tilesEnd = this.reserve(0);
  }

  contextOf(tile: number): number {
    return this.#contexts + (tile - this.firstTile) * TILE_CONTEXT.bytes;
  }

  /** Puts data in the image, and returns its address. */
  add(data: Int32Array | Uint8Array): number {
    const address = this.reserve(data.byteLength, 16);
    if (data.length > 0)
      this.chunks.push({ address, bytes: new Uint8Array(data.buffer, data.byteOffset, data.byteLength) });
    return address;
  }
}
