import type { LinkedTransfer } from "../link/link.js";
import { MOVE, type Table } from "../link/moves.js";
import type { HostCopy } from "./host-copy.js";

/** What transfers need of an engine's memory. */
export interface TransferMemory {
  readonly bytes: Uint8Array;
  readonly words: Uint32Array;
  move(table: Table, fromBase: number, toBase: number): void;
}

/** Moves tensors between the host's arrays and the tiles: run by run, or through a staging area. */
export class Transfers {
  constructor(
    private readonly memory: TransferMemory,
    private readonly staging: number,
    private readonly copy: HostCopy,
  ) {}

  /** `base` is added to each address on the tiles, here and in `write`. */
  read(transfer: LinkedTransfer, into: Uint8Array = new Uint8Array(transfer.bytes), base = 0): Uint8Array {
    const { memory, staging, copy } = this;
    if (transfer.isDirect) {
      this.#forEachRun(transfer, (from, to, bytes) =>
        copy(into, memory.bytes.subarray(base + from, base + from + bytes), to),
      );
      return into;
    }
    const inOrder = this.#inOrder(transfer);
    memory.move(transfer, base, inOrder);
    if (transfer.transposition) memory.move(transfer.transposition, inOrder, staging);
    copy(into, memory.bytes.subarray(staging, staging + transfer.bytes), 0);
    return into;
  }

  write(transfer: LinkedTransfer, data: Uint8Array, base = 0): void {
    const { memory, staging, copy } = this;
    if (transfer.isDirect) {
      this.#forEachRun(transfer, (from, to, bytes) =>
        copy(memory.bytes, data.subarray(from, from + bytes), base + to),
      );
      return;
    }
    const inOrder = this.#inOrder(transfer);
    copy(memory.bytes, data, staging);
    if (transfer.transposition) memory.move(transfer.transposition, staging, inOrder);
    memory.move(transfer, inOrder, base);
  }

  /** Puts `data` in one run, outside the tiles. */
  put(data: Uint8Array, address: number): void {
    this.copy(this.memory.bytes, data, address);
  }

  /** Sets each byte that `write` would to `value`, with `base` added to its address. */
  fill(transfer: LinkedTransfer, value: number, base: number): void {
    const { memory, staging } = this;
    if (transfer.isDirect)
      this.#forEachRun(transfer, (_, to, bytes) => memory.bytes.fill(value, base + to, base + to + bytes));
    else {
      memory.bytes.fill(value, staging, staging + transfer.bytes);
      memory.move(transfer, staging, base);
    }
  }

  /** Where the tiles' end of a transfer is staged: after the host's, if a transposition lies between them. */
  #inOrder({ transposition, bytes }: LinkedTransfer): number {
    return this.staging + (transposition ? bytes : 0);
  }

  #forEachRun({ address, count }: Table, visit: (from: number, to: number, bytes: number) => void): void {
    const { words } = this.memory;
    for (let at = address / 4, end = at + count * MOVE.words; at < end; at += MOVE.words)
      visit(words[at + MOVE.from], words[at + MOVE.to], words[at + MOVE.run]);
  }
}
