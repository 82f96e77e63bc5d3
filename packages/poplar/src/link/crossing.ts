/** Moves from one image to another, which no kernel can make, since a kernel sees one memory. */
import { IntList } from "../base/int-list.js";
import type { Image } from "./image.js";
import { GATE_BYTES, type Layout } from "./layout.js";
import { MOVE, MoveTable, type Table } from "./move-table.js";

/** Short runs that cross together: the sender packs them into its gate, and the receiver unpacks them from its own. */
export interface Parcel {
  readonly pack: Table;
  readonly unpack: Table;
  readonly bytes: number;
}

export interface Crossing {
  /** The images' indices, and the addresses of their gates. */
  readonly from: number;
  readonly to: number;
  readonly fromGate: number;
  readonly toGate: number;
  /** Rows of `MOVE` whose runs are so long that the host copies each itself. */
  readonly longRuns: Int32Array;
  readonly parcels: readonly Parcel[];
}

/** From here on, one call into the host costs less than two more passes over the bytes. */
const LONG_RUN_BYTES = 2048;

class Packer {
  readonly parcels: Parcel[] = [];
  #pack = new MoveTable();
  #unpack = new MoveTable();
  #bytes = 0;

  constructor(
    private readonly from: Image,
    private readonly to: Image,
    private readonly gates: readonly [number, number],
  ) {}

  /** A move that is larger than a gate is cut along its loops. */
  add(move: Int32Array): void {
    const bytes = move[MOVE.run] * move[MOVE.inner] * move[MOVE.outer];
    if (bytes <= GATE_BYTES) {
      if (this.#bytes + bytes > GATE_BYTES) this.close();
      this.#addHalf(this.#pack, move, 1);
      this.#addHalf(this.#unpack, move, 0);
      this.#bytes += bytes;
      return;
    }
    const loop = move[MOVE.outer] > 1 ? MOVE.outer : MOVE.inner;
    const half = move[loop] >> 1;
    const [head, tail] = [move.slice(), move.slice()];
    head[loop] = half;
    tail[loop] -= half;
    tail[MOVE.from] += Math.imul(half, move[loop + 1]);
    tail[MOVE.to] += Math.imul(half, move[loop + 2]);
    this.add(head);
    this.add(tail);
  }

  close(): void {
    if (this.#bytes === 0) return;
    const [pack, unpack] = [this.#pack.finish(this.from), this.#unpack.finish(this.to)];
    this.parcels.push({ pack, unpack, bytes: this.#bytes });
    [this.#pack, this.#unpack, this.#bytes] = [new MoveTable(), new MoveTable(), 0];
  }

  /** Adds `move` with one end in the gate, where its runs lie end to end. `side` is 0 for the source, and 1 for the destination. */
  #addHalf(table: MoveTable, move: Int32Array, side: number): void {
    const at = table.words.append(move);
    const { data } = table.words;
    data[at + MOVE.from + side] = this.gates[1 - side] + this.#bytes;
    data[at + MOVE.innerFrom + side] = move[MOVE.run];
    data[at + MOVE.outerFrom + side] = move[MOVE.run] * move[MOVE.inner];
    table.settle(at);
  }
}

export function linkCrossing(layout: Layout, from: Image, to: Image, { words }: MoveTable): Crossing {
  const [fromGate, toGate] = [layout.gateOf(from), layout.gateOf(to)];
  const packer = new Packer(from, to, [fromGate, toGate]);
  const longRuns = new IntList();
  for (let at = 0; at < words.length; at += MOVE.words) {
    const move = words.data.subarray(at, at + MOVE.words);
    if (move[MOVE.run] >= LONG_RUN_BYTES) longRuns.append(move);
    else packer.add(move);
  }
  packer.close();
  return {
    from: from.index,
    to: to.index,
    fromGate,
    toGate,
    longRuns: longRuns.toArray(),
    parcels: packer.parcels,
  };
}
