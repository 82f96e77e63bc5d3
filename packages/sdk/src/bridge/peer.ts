/** What a binding can hold of the program at the other end. */
import { PoplarError } from "@emu/poplar";

/** The requests that a program serves while it waits. */
export interface Peer {
  read(address: bigint, into: Uint8Array): void;
  write(address: bigint, bytes: Uint8Array): void;
  callBack(invoker: bigint, target: bigint, args: unknown[]): unknown;
}

/** A place in the program's memory. */
export class Address {
  constructor(
    private readonly peer: Peer,
    private readonly place: bigint,
  ) {}

  /** The number of bytes from here up to `end`. */
  until(end: Address): number {
    if (end.place >= this.place) return Number(end.place - this.place);
    throw new PoplarError("invalid-argument", "A buffer's end comes before its beginning. Swap the two.");
  }

  read(offset: number, into: Uint8Array): void {
    if (into.length > 0) this.peer.read(this.#at(offset), into);
  }

  write(offset: number, bytes: Uint8Array): void {
    if (bytes.length > 0) this.peer.write(this.#at(offset), bytes);
  }

  #at(offset: number): bigint {
    if (this.place !== 0n) return this.place + BigInt(offset);
    throw new PoplarError("invalid-argument", "A buffer is a null pointer. Give it room for the data first.");
  }
}

/** A variable of the program that a call may set, where the value cannot be changed in place. */
export class Cell<T> {
  constructor(public value: T) {}
}
