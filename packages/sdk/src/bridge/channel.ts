/** The server's end of the socket. Reads and writes block, since the libraries are synchronous. */
import { readSync, writeSync } from "node:fs";

const BUFFER_BYTES = 2 ** 18;
/** Node moves less than 2 GiB in one call. */
const MAX_TRANSFER = 2 ** 30;

/** The program has closed its end, or died. */
export class Closed extends Error {}

export class Channel {
  /** Holds the message that `next` found, from `at` to `end`. */
  bytes = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  view = new DataView(this.bytes.buffer);
  at = 0;
  end = 0;
  #filled = 0;

  constructor(private readonly descriptor: number) {}

  /** Waits for a whole message, and returns its kind. */
  next(): number {
    this.at = this.end;
    this.#need(4);
    const length = this.word();
    this.#need(length);
    this.end = this.at + length;
    return this.bytes[this.at++];
  }

  word(): number {
    this.at += 4;
    return this.view.getUint32(this.at - 4, true);
  }

  /** Reads bytes that are not a message. No message may be waiting. */
  readBare(into: Uint8Array): void {
    for (let done = 0; done < into.length; ) done += this.#read(into, done);
  }

  write(bytes: Uint8Array): void {
    try {
      for (let done = 0; done < bytes.length; )
        done += writeSync(this.descriptor, bytes.subarray(done, done + MAX_TRANSFER));
    } catch (cause) {
      throw new Closed("The program has gone.", { cause });
    }
  }

  #need(length: number): void {
    if (this.at + length <= this.#filled) return;
    const unread = this.bytes.subarray(this.at, this.#filled);
    // The buffer grows for one large message, and shrinks after it.
    const size = Math.max(BUFFER_BYTES, length, unread.length);
    if (size !== this.bytes.length) {
      this.bytes = Buffer.allocUnsafeSlow(size);
      this.view = new DataView(this.bytes.buffer);
    }
    this.#filled = unread.copy(this.bytes);
    this.at = 0;
    while (this.#filled < length) this.#filled += this.#read(this.bytes, this.#filled);
  }

  #read(into: Uint8Array, offset: number): number {
    try {
      const count = readSync(this.descriptor, into.subarray(offset, offset + MAX_TRANSFER));
      if (count > 0) return count;
    } catch (cause) {
      throw new Closed("The program has gone.", { cause });
    }
    throw new Closed("The program has ended.");
  }
}
