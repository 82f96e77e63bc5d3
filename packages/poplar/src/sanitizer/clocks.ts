/**
 * The order that handshakes put among six workers, as vector clocks. A worker's epoch is the number of handshake
 * writes that it has made, and its clock has, for each worker, how many of those it has seen the end of.
 */
import { getOrCreate } from "../base/memo.js";
import { NUM_WORKERS } from "../target/architectures.js";

const newClock = (): Int32Array => new Int32Array(NUM_WORKERS);

function merge(into: Int32Array, from: Int32Array): void {
  for (let i = 0; i < NUM_WORKERS; i++) if (from[i] > into[i]) into[i] = from[i];
}

/** Any launch may be asked about, but only the first six take part in handshakes. */
export class WorkerClocks {
  readonly #clocks = Array.from({ length: NUM_WORKERS }, newClock);
  /** For each byte, all that its handshake writes have released. */
  readonly #released = new Map<number, Int32Array>();

  epochOf(launch: number): number {
    return this.#seen(launch, launch);
  }

  /** Whether what `earlier` did in an epoch comes before what `launch` does now. */
  isBefore(earlier: number, epoch: number, launch: number): boolean {
    return epoch < this.#seen(launch, earlier);
  }

  release(launch: number, address: number, bytes: number): void {
    const clock = this.#clocks[launch];
    if (!clock) return;
    clock[launch]++;
    for (let at = address; at < address + bytes; at++)
      merge(getOrCreate(this.#released, at, newClock), clock);
  }

  acquire(launch: number, address: number, bytes: number): void {
    const clock = this.#clocks[launch];
    for (let at = address; clock && at < address + bytes; at++) {
      const released = this.#released.get(at);
      if (released) merge(clock, released);
    }
  }

  reset(): void {
    if (this.#released.size === 0) return;
    this.#released.clear();
    for (const clock of this.#clocks) clock.fill(0);
  }

  #seen(launch: number, other: number): number {
    return this.#released.size === 0 ? 0 : (this.#clocks[launch]?.[other] ?? 0);
  }
}
