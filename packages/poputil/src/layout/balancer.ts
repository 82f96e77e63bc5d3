/** Chooses tiles for what the libraries add to a graph, so that no tile fills up before the others. */
import type { Graph, Tensor } from "@emu/poplar";
import { ceilDiv, getOrCreate, range, roundUp, sum } from "@emu/poplar/internal";
import { tileOfElement } from "./tile-boxes.js";

/** The tile for each of some parts, which are numbered from 0. */
export type TileDealer = (part: number) => number;

/** What a part leaves on its tile even if its data is temporary: about a vertex's state and its exchange code. */
export const PART_BYTES = 256;

/** Of a tile's memory: how far above the mean a tile may be before moving a tensor is worth an exchange. */
const TOLERATED_SHARE = 0.01;
/** A shift that is a small part of a tensor's width changes little, so wide tensors try fewer. */
const SHIFTS_PER_WIDTH = 32;

/** Consecutive tiles, of which the first follows the last. */
interface Ring {
  readonly begin: number;
  readonly size: number;
}

/** What a top-level graph and all its virtual graphs share. */
interface Ledger {
  /** By top-level tile. */
  readonly bytes: Float64Array;
  /** Where each named claim starts, by the tiles of the graph that made the claim and then by name. */
  readonly starts: Map<string, Map<string, number>>;
}

const ledgers = new WeakMap<Graph, Ledger>();
const balancers = new WeakMap<Graph, TileBalancer>();

/**
 * Counts bytes on each tile: `PART_BYTES` for each part that is claimed, and all of a tensor that is stored. The
 * results of most operations are only claimed, since their memory is soon used again. Tile numbers going in and out
 * are those of the balancer's graph.
 */
export class TileBalancer {
  readonly #bytes: Float64Array;
  readonly #starts: Map<string, number>;
  /** The top-level tile behind each of the graph's own. */
  readonly #tiles: readonly number[];
  readonly #all: Ring;

  private constructor(private readonly graph: Graph) {
    const topLevel = graph.getTopLevelGraph();
    const numTiles = topLevel.getTarget().getNumTiles();
    const ledger = getOrCreate(ledgers, topLevel, () => ({
      bytes: new Float64Array(numTiles),
      starts: new Map(),
    }));
    this.#tiles = graph.getTopLevelTiles() ?? range(numTiles);
    this.#all = { begin: 0, size: this.#tiles.length };
    this.#bytes = ledger.bytes;
    this.#starts = getOrCreate(ledger.starts, this.#tiles.join(), () => new Map());
  }

  static of(graph: Graph): TileBalancer {
    return getOrCreate(balancers, graph, () => new TileBalancer(graph));
  }

  /** Consecutive tiles for `count` parts: the emptiest such stretch, which may wrap around the last tile. */
  claim(count: number): TileDealer {
    return this.#deal(this.#all, this.#emptiestStart(this.#all, count), count);
  }

  /** `claim`, except that every claim of one `name` gets the same tiles, so that separate calls can agree on them. */
  claimNamed(name: string, count: number): TileDealer {
    const start = getOrCreate(this.#starts, name, () => this.#emptiestStart(this.#all, count));
    return this.#deal(this.#all, start, count);
  }

  /**
   * `claim`, for work on `tensor`. A tensor that spans one tile for each part keeps the work, which may then need no
   * exchange. Otherwise the work stays on the tensor's IPUs, if they have enough tiles.
   */
  claimBeside(tensor: Tensor, count: number): TileDealer {
    const first = tileOfElement(this.graph, tensor);
    const last = tileOfElement(this.graph, tensor, tensor.numElements() - 1);
    if (last - first + 1 === count) return this.#deal(this.#all, first, count);
    const perIPU = this.graph.getTarget().getTilesPerIPU();
    const begin = Math.floor(Math.min(first, last) / perIPU) * perIPU;
    const size = roundUp(Math.max(first, last) + 1, perIPU) - begin;
    const ring = count <= size ? { begin, size } : this.#all;
    return this.#deal(ring, this.#emptiestStart(ring, count), count);
  }

  /** Each of `tiles` once, the emptiest first. Equals keep their order. */
  emptiestFirst(tiles: Iterable<number>): number[] {
    return [...new Set(tiles)].sort((a, b) => this.#bytesOn(a) - this.#bytesOn(b));
  }

  /** Maps a tensor to `tile`, and counts the bytes. */
  store(tensor: Tensor, tile: number): void {
    this.graph.setTileMapping(tensor, tile);
    this.#bytes[this.#tiles[tile]] += tensor.numElements() * tensor.elementType().size;
  }

  /**
   * Counts a tensor that has so many bytes on each of some tiles, once they are all moved along by the number of tiles
   * that is returned. The tensor stays where it is, unless some of its tiles are well above the mean.
   */
  storeShifted(bytesByTile: ReadonlyMap<number, number>): number {
    const { size } = this.#all;
    const [tiles, bytes] = [[...bytesByTile.keys()], [...bytesByTile.values()]];
    const loads = this.#tiles.map((tile) => this.#bytes[tile]);
    const allowed = sum(loads) / size + TOLERATED_SHARE * this.graph.getTarget().getBytesPerTile();
    // Squares make one very full tile count for more than many that are a little full.
    const penalties = loads.map((load) => Math.max(0, load - allowed) ** 2);
    let [shift, least] = [0, Infinity];
    const step = ceilDiv(tiles.length, SHIFTS_PER_WIDTH);
    for (let tried = 0; tried < size && least > 0; tried += step) {
      let penalty = 0;
      for (let i = 0; i < tiles.length && penalty < least; i++)
        penalty += bytes[i] * penalties[(tiles[i] + tried) % size];
      if (penalty < least) [shift, least] = [tried, penalty];
    }
    for (const [tile, count] of bytesByTile) this.#bytes[this.#tiles[(tile + shift) % size]] += count;
    return shift;
  }

  #bytesOn(tile: number): number {
    return this.#bytes[this.#tiles[tile]];
  }

  /** Parts that outnumber the tiles go all the way round, so only the remainder needs a choice. */
  #emptiestStart({ begin, size }: Ring, count: number): number {
    const width = count % size;
    // Two tiles that share an exchange bus receive the same bytes twice as fast, so a stretch keeps such pairs whole.
    const alignment = width > 1 ? this.graph.getTarget().getTilesPerSharedExchangeBus() : 1;
    let best = 0;
    // `excess` is the bytes of the stretch at `start`, less those of the best stretch so far.
    for (let start = 1, excess = 0; start < size && width > 0; start++) {
      excess += this.#bytesOn(begin + ((start + width - 1) % size)) - this.#bytesOn(begin + start - 1);
      if (excess < 0 && start % alignment === 0) [best, excess] = [start, 0];
    }
    return best;
  }

  #deal({ begin, size }: Ring, start: number, count: number): TileDealer {
    const tileOf = (part: number): number => begin + ((start + part) % size);
    for (let part = 0; part < count; part++) this.#bytes[this.#tiles[tileOf(part)]] += PART_BYTES;
    return tileOf;
  }
}
