/**
 * Finds the races among the workers of one vertex. All that are launched between two syncs may run at once, so two
 * of their accesses conflict whatever order they happened to take here, unless handshakes put one before the other.
 */
import { IntList } from "../base/int-list.js";
import { ACCESS } from "../kernel/mailbox.js";
import { ATOMIC_STORE_BYTES, NUM_WORKERS } from "../target/architectures.js";
import { WorkerClocks } from "./clocks.js";

/** Who makes an access: a launch, counted from the last sync, or this. */
export const SUPERVISOR = -1;

export interface Conflict {
  /** What the other worker did: it wrote these bytes, read them, or wrote others of their word. */
  readonly with: "write" | "read" | "neighbour";
  readonly launch: number;
  readonly address: number;
}

/** The worst comes first. */
const RANKS = { write: 0, read: 1, neighbour: 2 } as const;

/**
 * Each word has a list of its reads and a list of its writes, newest first. An entry has the bytes, one bit each,
 * that a launch last touched in one epoch; with `HANDSHAKE` among those bits, by handshakes.
 */
const ENTRY = { next: 0, launch: 1, epoch: 2, bits: 3, words: 4 } as const;
const END = 0;
const WHOLE_WORD = 2 ** ATOMIC_STORE_BYTES - 1;
const HANDSHAKE = WHOLE_WORD + 1;

/** A page has the heads of both lists, for each of its words. */
const PAGE_BYTES = 1024;
const HEADS = { reads: 0, writes: 1, words: 2 } as const;

export class RaceDetector {
  /** How many workers have been launched since the last sync. */
  launched = 0;
  readonly #clocks = new WorkerClocks();
  readonly #entries = new IntList();
  readonly #pages = new Map<number, Int32Array>();
  readonly #pool: Int32Array[] = [];
  /** The words of which two workers have raced to write one byte. */
  readonly #contested = new Set<number>();
  /** For each word, the bytes that have been written in a race. */
  readonly #raced = new Map<number, number>();
  /** The worst conflict of the access that is being judged. */
  #worst: Conflict | undefined;

  constructor() {
    this.sync();
  }

  sync(): void {
    this.launched = 0;
    this.#clocks.reset();
    // No entry lies at `END`.
    this.#entries.length = ENTRY.words;
    this.#pages.clear();
    if (this.#raced.size === 0) return;
    this.#contested.clear();
    this.#raced.clear();
  }

  /** Notes an access, and returns its worst conflict. What a supervisor does is over before its next launch. */
  access(launch: number, kind: number, address: number, bytes: number): Conflict | undefined {
    const isWrite = (kind & ACCESS.write) !== 0;
    const handshake = kind & ACCESS.handshake ? HANDSHAKE : 0;
    // A flag's read comes after what the flag released, and a flag's write is among what it releases.
    if (handshake && !isWrite) this.handshake(launch, kind, address, bytes);
    this.#worst = undefined;
    const end = address + bytes;
    for (let word = wordOf(address); word < end; ) {
      const page = this.#page(word);
      let heads = ((word % PAGE_BYTES) / ATOMIC_STORE_BYTES) * HEADS.words;
      for (; heads < page.length && word < end; heads += HEADS.words, word += ATOMIC_STORE_BYTES) {
        const bits = bitsOf(word, address, end) | handshake;
        this.#compare(page[heads + HEADS.writes], "write", launch, isWrite, word, bits);
        if (isWrite) this.#compare(page[heads + HEADS.reads], "read", launch, isWrite, word, bits);
        if (launch !== SUPERVISOR)
          this.#note(page, heads + (isWrite ? HEADS.writes : HEADS.reads), launch, bits);
      }
    }
    if (handshake && isWrite) this.handshake(launch, kind, address, bytes);
    return this.#worst;
  }

  /** Orders the workers by a handshake, without looking for races on the flag itself. */
  handshake(launch: number, kind: number, address: number, bytes: number): void {
    if (kind & ACCESS.write) this.#clocks.release(launch, address, bytes);
    else this.#clocks.acquire(launch, address, bytes);
  }

  /** Whether a write of a byte has raced with any access. */
  isWrittenInRace(address: number): boolean {
    const word = wordOf(address);
    return ((this.#raced.get(word) ?? 0) & bitsOf(word, address, address + 1)) !== 0;
  }

  isContested(address: number): boolean {
    return this.#contested.has(wordOf(address));
  }

  /** Looks for conflicts in one list of a word. */
  #compare(
    head: number,
    other: "write" | "read",
    launch: number,
    isWrite: boolean,
    word: number,
    bits: number,
  ): void {
    const { data } = this.#entries;
    for (let entry = head; entry !== END; entry = data[entry + ENTRY.next]) {
      const rival = data[entry + ENTRY.launch];
      if (rival === launch || this.#clocks.isBefore(rival, data[entry + ENTRY.epoch], launch)) continue;
      const theirs = data[entry + ENTRY.bits];
      const shared = theirs & bits & HANDSHAKE ? 0 : theirs & bits;
      const beside = theirs & ~bits & WHOLE_WORD;
      if (shared !== 0) {
        this.#consider({ with: other, launch: rival, address: word + lowestBit(shared) });
        if (isWrite) this.#raced.set(word, (this.#raced.get(word) ?? 0) | shared);
        if (isWrite && other === "write") this.#contested.add(word);
      } else if (isWrite && other === "write" && beside !== 0) {
        const nearest = lowestBit(beside) < lowestBit(bits) ? lowestBit(bits) : highestBit(bits & WHOLE_WORD);
        this.#consider({ with: "neighbour", launch: rival, address: word + nearest });
      }
    }
  }

  /** Of equally bad conflicts, keeps that at the lowest address, with the first launch. */
  #consider(conflict: Conflict): void {
    const worst = this.#worst;
    if (
      !worst ||
      (RANKS[conflict.with] - RANKS[worst.with] ||
        conflict.address - worst.address ||
        conflict.launch - worst.launch) < 0
    )
      this.#worst = conflict;
  }

  /** An access stands in for its launch's like accesses to those bytes in earlier epochs, which keeps the lists short. */
  #note(page: Int32Array, head: number, launch: number, bits: number): void {
    const epoch = this.#clocks.epochOf(launch);
    let { data } = this.#entries;
    let current: number = END;
    let spare: number = END;
    for (let entry = page[head]; entry !== END; entry = data[entry + ENTRY.next]) {
      const theirs = data[entry + ENTRY.bits];
      if ((theirs ^ bits) & HANDSHAKE) continue;
      const isCovered = (theirs & bits) === bits;
      if (data[entry + ENTRY.launch] !== launch) {
        // A supervisor's later launches never wait, so any one witness will do for them.
        if (isCovered && launch >= NUM_WORKERS) return;
      } else if (data[entry + ENTRY.epoch] === epoch) {
        if (isCovered) return;
        current = entry;
      } else {
        data[entry + ENTRY.bits] &= ~(bits & WHOLE_WORD);
        if ((data[entry + ENTRY.bits] & WHOLE_WORD) === 0) spare = entry;
      }
    }
    if (current !== END) {
      data[current + ENTRY.bits] |= bits;
      return;
    }
    if (spare === END) {
      spare = this.#entries.extend(ENTRY.words);
      data = this.#entries.data;
      data[spare + ENTRY.next] = page[head];
      page[head] = spare;
    }
    data[spare + ENTRY.launch] = launch;
    data[spare + ENTRY.epoch] = epoch;
    data[spare + ENTRY.bits] = bits;
  }

  #page(address: number): Int32Array {
    const number = Math.floor(address / PAGE_BYTES);
    let page = this.#pages.get(number);
    if (!page) {
      this.#pool[this.#pages.size] ??= new Int32Array((PAGE_BYTES / ATOMIC_STORE_BYTES) * HEADS.words);
      page = this.#pool[this.#pages.size].fill(END);
      this.#pages.set(number, page);
    }
    return page;
  }
}

function wordOf(address: number): number {
  return address - (address % ATOMIC_STORE_BYTES);
}

/** The bytes of a word that lie from `begin` up to `end`. */
function bitsOf(word: number, begin: number, end: number): number {
  const from = begin > word ? WHOLE_WORD << (begin - word) : WHOLE_WORD;
  return from & (end - word < ATOMIC_STORE_BYTES ? (1 << (end - word)) - 1 : WHOLE_WORD);
}

const highestBit = (bits: number): number => 31 - Math.clz32(bits);
const lowestBit = (bits: number): number => highestBit(bits & -bits);
