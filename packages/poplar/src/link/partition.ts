/** Which tiles share a memory image. */
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { CompiledWhole } from "../compiled/wholes.js";

/** The tile data of one image, which is more than any real IPU has. This leaves an image room for the tiles' shadow, the tables and the scratch. */
const MAX_DATA_BYTES = 2 ** 30;

/** In place of an image, for a holder whose pieces lie in more than one. */
export const SEVERAL = -1;

export class Partition {
  readonly imageOfTile: Int32Array;
  /** For each holder, its one image or `SEVERAL`. */
  readonly homes: Int32Array;

  /** Image i has the tiles from `cuts[i]` up to `cuts[i + 1]`. */
  private constructor(
    private readonly compiled: CompiledGraph,
    readonly cuts: readonly number[],
  ) {
    const { plan, allocation } = compiled;
    this.imageOfTile = new Int32Array(allocation.dataBegin.length);
    this.homes = new Int32Array(allocation.liveness.ranges.length);
    if (!this.isSplit) return;
    for (let image = 1; image < this.length; image++)
      this.imageOfTile.fill(image, cuts[image], cuts[image + 1]);
    const { holders, tiles } = plan.pieces;
    const isSeen = new Uint8Array(this.homes.length);
    for (let piece = 0; piece < holders.length; piece++) {
      const [holder, image] = [holders[piece], this.imageOfTile[tiles[piece]]];
      this.homes[holder] = isSeen[holder] && this.homes[holder] !== image ? SEVERAL : image;
      isSeen[holder] = 1;
    }
  }

  /** An image for each IPU, or several for an IPU that holds more than a real one could. */
  static byIpu(compiled: CompiledGraph): Partition {
    const { dataBegin, bytesByTile } = compiled.allocation;
    const cuts = [0];
    for (let tile = 0, bytes = 0; tile < dataBegin.length; tile++) {
      const own = bytesByTile[tile] - dataBegin[tile];
      const isFull = own > 0 && bytes > 0 && bytes + own > MAX_DATA_BYTES;
      if (isFull || (tile > 0 && tile % compiled.machine.tilesPerIPU === 0)) {
        cuts.push(tile);
        bytes = 0;
      }
      bytes += own;
    }
    return new Partition(compiled, [...cuts, dataBegin.length]);
  }

  static together(compiled: CompiledGraph): Partition {
    return new Partition(compiled, [0, compiled.allocation.dataBegin.length]);
  }

  get length(): number {
    return this.cuts.length - 1;
  }

  get isSplit(): boolean {
    return this.length > 1;
  }

  /** A whole form runs where its first compute set starts. */
  imageOfForm({ computeSets }: CompiledWhole): number {
    return this.imageOfTile[this.compiled.costs.computeSets[computeSets[0]].tiles[0] ?? 0];
  }
}
