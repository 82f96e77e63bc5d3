/**
 * Finds the races among the workers of one vertex. All that are launched between two syncs may run at once, so two
 * of their accesses conflict whatever order they happened to take here.
 */
import { ATOMIC_STORE_BYTES } from "../target/architectures.js";

/** Who makes an access: a launch, counted from the last sync, or this. */
export const SUPERVISOR = -1;
const NOBODY = -1;

export interface Conflict {
  /** What the other worker did: it wrote these bytes, read them, or wrote others of their word. */
  readonly with: "write" | "read" | "neighbour";
  readonly launch: number;
  readonly address: number;
}

const PAGE_BYTES = 1024;
const WRITER = 0;
const READER = PAGE_BYTES;

export class RaceDetector {
  /** How many workers have been launched since the last sync. */
  launched = 0;
  /**
   * For each byte, the stamps of its first writer and its first reader. A worker runs to its end before the next
   * starts, so the first is enough. Stamps only rise, so pages are reused without being cleared.
   */
  readonly #pages = new Map<number, Float64Array>();
  readonly #pool: Float64Array[] = [];
  #firstStamp = 1;
  /** The words of which two workers have written one byte. */
  readonly #contested = new Set<number>();

  sync(): void {
    this.#firstStamp += this.launched;
    this.launched = 0;
    this.#pages.clear();
    this.#contested.clear();
  }

  /** Notes an access, and returns its worst conflict. What a supervisor does is over before its next launch. */
  access(launch: number, isWrite: boolean, address: number, bytes: number): Conflict | undefined {
    let conflict: Conflict | undefined;
    const end = address + bytes;
    for (let at = address; at < end; ) {
      const page = this.#page(at);
      for (let i = at % PAGE_BYTES; i < PAGE_BYTES && at < end; i++, at++) {
        const writer = this.#launchOf(page[WRITER + i]);
        const reader = this.#launchOf(page[READER + i]);
        if (writer !== NOBODY && writer !== launch) {
          if (conflict?.with !== "write") conflict = { with: "write", launch: writer, address: at };
          if (isWrite) this.#contested.add(wordOf(at));
        } else if (isWrite && reader !== NOBODY && reader !== launch)
          conflict ??= { with: "read", launch: reader, address: at };
        if (launch !== SUPERVISOR && (isWrite ? writer : reader) === NOBODY)
          page[(isWrite ? WRITER : READER) + i] = this.#firstStamp + launch;
      }
    }
    if (conflict || !isWrite) return conflict;
    return (
      this.#neighbour(launch, wordOf(address), address, address) ??
      this.#neighbour(launch, end, wordOf(end - 1) + ATOMIC_STORE_BYTES, end - 1)
    );
  }

  /** Whether any worker but `launch` has written a byte. */
  isWrittenByOther(launch: number, address: number): boolean {
    const writer = this.#writerOf(address);
    return (writer !== NOBODY && writer !== launch) || this.isContested(address);
  }

  isContested(address: number): boolean {
    return this.#contested.has(wordOf(address));
  }

  #neighbour(launch: number, begin: number, end: number, address: number): Conflict | undefined {
    for (let at = begin; at < end; at++) {
      const writer = this.#writerOf(at);
      if (writer !== NOBODY && writer !== launch) return { with: "neighbour", launch: writer, address };
    }
    return undefined;
  }

  #writerOf(address: number): number {
    return this.#launchOf(this.#page(address)[WRITER + (address % PAGE_BYTES)]);
  }

  #launchOf(stamp: number): number {
    return stamp < this.#firstStamp ? NOBODY : stamp - this.#firstStamp;
  }

  #page(address: number): Float64Array {
    const number = Math.floor(address / PAGE_BYTES);
    let page = this.#pages.get(number);
    if (!page) {
      this.#pool[this.#pages.size] ??= new Float64Array(2 * PAGE_BYTES);
      page = this.#pool[this.#pages.size];
      this.#pages.set(number, page);
    }
    return page;
  }
}

function wordOf(address: number): number {
  return address - (address % ATOMIC_STORE_BYTES);
}
