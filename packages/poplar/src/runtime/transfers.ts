import { MOVE } from "../link/move-table.js";
import type { Moves } from "../link/moves.js";
import type { LinkedTransfer } from "../link/transfers.js";
import type { HostCopy } from "./host-copy.js";

/** What transfers need of a replica's memories. */
export interface TransferMemory {
  readonly images: readonly { readonly bytes: Uint8Array; readonly words: Uint32Array }[];
  move(moves: Moves, fromBase: number, toBase: number): void;
}

/** Moves tensors between the host's arrays and the tiles: run by run, or through a staging area. */
export class Transfers {
  constructor(
    private readonly memory: TransferMemory,
    private readonly copy: HostCopy,
  ) {}

  /** `base` is added to each address on the tiles, here and in `write`. */
  read(transfer: LinkedTransfer, into: Uint8Array = new Uint8Array(transfer.bytes), base = 0): Uint8Array {
    const { memory, copy } = this;
    const { staging, transposition } = transfer;
    if (!staging) {
      this.#forEachRun(transfer, (tiles, from, to, bytes) =>
        copy(into, tiles.subarray(base + from, base + from + bytes), to),
      );
      return into;
    }
    const { index, scratch } = staging;
    // The tiles' end is staged after the host's, if a transposition lies between them.
    const inOrder = scratch + (transposition ? transfer.bytes : 0);
    memory.move(transfer, base, inOrder);
    if (transposition) memory.move(transposition, inOrder, scratch);
    copy(into, memory.images[index].bytes.subarray(scratch, scratch + transfer.bytes), 0);
    return into;
  }

  write(transfer: LinkedTransfer, data: Uint8Array, base = 0): void {
    const { memory, copy } = this;
    const { staging, transposition } = transfer;
    if (!staging) {
      this.#forEachRun(transfer, (tiles, from, to, bytes) =>
        copy(tiles, data.subarray(from, from + bytes), base + to),
      );
      return;
    }
    const { index, scratch } = staging;
    const inOrder = scratch + (transposition ? transfer.bytes : 0);
    this.put(data, index, scratch);
    if (transposition) memory.move(transposition, scratch, inOrder);
    memory.move(transfer, inOrder, base);
  }

  /** Puts `data` in one run of an image, outside the tiles. */
  put(data: Uint8Array, image: number, address: number): void {
    this.copy(this.memory.images[image].bytes, data, address);
  }

  /** Sets each byte that `write` would to `value`, with `base` added to its address. */
  fill(transfer: LinkedTransfer, value: number, base: number): void {
    const { memory } = this;
    const { staging } = transfer;
    if (!staging)
      this.#forEachRun(transfer, (tiles, _, to, bytes) => tiles.fill(value, base + to, base + to + bytes));
    else {
      memory.images[staging.index].bytes.fill(value, staging.scratch, staging.scratch + transfer.bytes);
      memory.move(transfer, staging.scratch, base);
    }
  }

  #forEachRun(
    { tables }: Moves,
    visit: (tiles: Uint8Array, from: number, to: number, bytes: number) => void,
  ): void {
    for (const { image, address, count } of tables) {
      const { bytes, words } = this.memory.images[image];
      for (let at = address / 4, end = at + count * MOVE.words; at < end; at += MOVE.words)
        visit(bytes, words[at + MOVE.from], words[at + MOVE.to], words[at + MOVE.run]);
    }
  }
}
