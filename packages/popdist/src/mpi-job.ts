/** Exchanges between instances. Each tells every other where it is, so a mismatch is an error and never a hang. */
import { PoplarError } from "@emu/poplar";
import { type Job, type Place, range } from "@emu/poplar/internal";
import type { Mpi, Transfer } from "./mpi.js";

/** Below the size that Open MPI sends through shared memory with no handshake. */
const ENVELOPE_BYTES = 4000;
/** An envelope starts with the lengths of a place's key, of its description and of the message. */
const PARTS = 3;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

/** The first message of an exchange, which holds those parts that fit. The others follow by themselves. */
class Envelope {
  readonly bytes = new Uint8Array(ENVELOPE_BYTES);
  readonly #lengths = new Float64Array(this.bytes.buffer, 0, PARTS);

  /** Returns the bytes to send, and adds the parts that do not fit to `later`. */
  pack(parts: readonly Uint8Array[], peer: number, later: Transfer[]): Uint8Array {
    let at = this.#lengths.byteLength;
    for (const [i, bytes] of parts.entries()) {
      this.#lengths[i] = bytes.length;
      if (at + bytes.length > ENVELOPE_BYTES) later.push({ direction: "send", peer, bytes });
      else {
        this.bytes.set(bytes, at);
        at += bytes.length;
      }
    }
    return this.bytes.subarray(0, at);
  }

  /** Returns the parts, of which those that it adds to `later` are still to be filled. */
  unpack(peer: number, later: Transfer[]): Uint8Array[] {
    let at = this.#lengths.byteLength;
    return Array.from(this.#lengths, (length) => {
      if (at + length <= ENVELOPE_BYTES) {
        at += length;
        return this.bytes.slice(at - length, at);
      }
      const bytes = new Uint8Array(length);
      later.push({ direction: "receive", peer, bytes });
      return bytes;
    });
  }
}

export class MpiJob implements Job {
  readonly everyone: readonly number[];
  readonly #envelopes: readonly { readonly out: Envelope; readonly in: Envelope }[];
  #mpi: Mpi | undefined;

  constructor(
    mpi: Mpi,
    readonly instance: number,
    readonly numInstances: number,
  ) {
    this.#mpi = mpi;
    this.everyone = range(numInstances);
    this.#envelopes = this.everyone.map(() => ({ out: new Envelope(), in: new Envelope() }));
  }

  /** `messages` and the result have an entry for each of `members`, which is sorted and includes this instance. */
  exchange(place: Place, messages: readonly Uint8Array[], members = this.everyone): Uint8Array[] {
    const mpi = this.#mpi;
    if (!mpi)
      throw new PoplarError(
        "collective-mismatch",
        `Instance ${this.instance} is at ${place.description}, but has left its job. Call popdist.finalizeBackend() last, or not at all.`,
      );
    const among = members.length === this.numInstances ? "" : ` among instances ${members.join(", ")}`;
    const own = [place.key, place.description].map((text) => encoder.encode(text + among));
    const later: Transfer[] = [];
    mpi.meet(
      members.flatMap((peer, i): Transfer[] => {
        if (peer === this.instance) return [];
        const envelopes = this.#envelopes[peer];
        return [
          { direction: "receive", peer, bytes: envelopes.in.bytes },
          { direction: "send", peer, bytes: envelopes.out.pack([...own, messages[i]], peer, later) },
        ];
      }),
    );
    const heard = members.map((peer, i) =>
      peer === this.instance ? [...own, messages[i]] : this.#envelopes[peer].in.unpack(peer, later),
    );
    // Even after a mismatch, so that nothing of this exchange is left for the next.
    mpi.transfer(later);
    const odd = heard.findIndex(([key]) => Buffer.compare(key, heard[0][0]) !== 0);
    if (odd >= 0) {
      const [first, second] = [0, odd].map((i) => `${members[i]} is at ${decoder.decode(heard[i][1])}`);
      throw new PoplarError(
        "collective-mismatch",
        `Instance ${first}, but instance ${second}. Every instance must reach the same collectives, in the same order, with the same shapes and tile mappings.`,
      );
    }
    return heard.map(([, , message]) => message);
  }

  /** Waits for the others to leave too, and throws if one is at a collective. */
  leave(): void {
    if (!this.#mpi) return;
    this.exchange(
      { key: "end", description: "its end" },
      this.everyone.map(() => new Uint8Array()),
    );
    this.#mpi.finalize();
    this.#mpi = undefined;
  }
}
