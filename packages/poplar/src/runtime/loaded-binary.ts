/** A compiler's binary in one engine: its static data, and what its vertices print. */
import { roundUp } from "../base/arithmetic.js";
import { describeLocation, type SourceLocation } from "../debug/call-site.js";
import type { Table } from "../link/move-table.js";
import type { VertexRecords } from "../link/vertices.js";
import { BINARY_SCRATCH, type CodeletBinary, HALF_OVERFLOWS, INITIALISE, MESSAGE } from "../vertex/binary.js";
import type { RoundingMode } from "../vertex/rounding.js";
import type { PlacedBinary } from "./relocate.js";
import type { Trap } from "./threads/protocol.js";

/** A line that a vertex printed. */
export interface PrintedLine {
  readonly tile: number;
  readonly text: string;
}

/** What a binary needs of its engine. */
export interface BinaryHost {
  readonly bytes: Uint8Array;
  readonly words: Uint32Array;
  readonly rounding: RoundingMode;
  /** The address of each thread's scratch. */
  readonly scratches: readonly number[];
  /** Lines that have yet to be shown. */
  readonly printed: PrintedLine[];
  runEntry(module: WebAssembly.Module, table: Table, tiles: Int32Array | undefined, entry: number): Failure;
}

export type Failure = Omit<Trap, "chunk"> | undefined;

interface Message {
  readonly record: number;
  readonly isFailure: boolean;
  readonly location: SourceLocation | undefined;
  readonly bytes: Uint8Array;
}

/** The host keeps return addresses on a stack of its own, which calls with small frames fill first. */
const HOST_STACK = /^Maximum call stack size exceeded$/;
const CALLS_TOO_DEEP = "stack overflow: its calls are nested too deeply";

export class LoadedBinary {
  /** The static data that a tile starts with, once the constructors have run. */
  #initial: Uint8Array | undefined;
  readonly #byTile = new Map<number, Uint8Array>();
  readonly #writable: Uint8Array;

  constructor(
    private readonly host: BinaryHost,
    private readonly placed: PlacedBinary,
    address: number,
    private readonly binary: CodeletBinary,
    private readonly maxCycles: number,
  ) {
    host.bytes.set(placed.data, address);
    this.#writable = host.bytes.subarray(address + placed.writableFrom, address + placed.data.length);
  }

  run(records: VertexRecords, entry: number, clock: number): Failure {
    const { words, scratches, rounding } = this.host;
    const setLong = (address: number, value: number): void =>
      words.set([value, value / 2 ** 32], address / 4);
    for (const scratch of scratches) {
      words[(scratch + BINARY_SCRATCH.halfOverflow) / 4] = HALF_OVERFLOWS.indexOf(rounding.halfOverflow);
      words[(scratch + BINARY_SCRATCH.stochasticRounding) / 4] = Number(rounding.stochasticRounding);
      setLong(scratch + BINARY_SCRATCH.clock, clock);
      setLong(scratch + BINARY_SCRATCH.maxCycles, Math.min(this.maxCycles, Number.MAX_SAFE_INTEGER));
      words[(scratch + BINARY_SCRATCH.messageBytes) / 4] = 0;
    }
    let trap: Failure;
    let messages: Message[];
    try {
      trap = this.binary.isStateful
        ? this.#runByTile(records, entry)
        : this.host.runEntry(this.placed.module, records, records.group.tiles, entry);
    } finally {
      // Other threads may have gone past a vertex that failed, but one thread would not have.
      const last = trap?.record ?? Infinity;
      messages = scratches
        .flatMap((scratch) => this.#messagesAt(scratch))
        .filter(({ record }) => record <= last);
      this.#print(
        records,
        messages.filter(({ isFailure }) => !isFailure),
      );
    }
    const reason = messages.find(({ isFailure }) => isFailure);
    if (!trap || !reason)
      return trap && { ...trap, message: trap.message.replace(HOST_STACK, CALLS_TOO_DEEP) };
    const place = reason.location ? describeLocation(reason.location) : "";
    return { ...trap, message: new TextDecoder().decode(reason.bytes) + place };
  }

  /** Swaps in each tile's static data in turn. */
  #runByTile(records: VertexRecords, entry: number): Failure {
    const { host, placed } = this;
    const { address, recordBytes, group } = records;
    const runPart = (first: number, count: number, what: number): Failure =>
      host.runEntry(
        placed.module,
        { image: records.image, address: address + first * recordBytes, count, recordBytes, work: 0 },
        undefined,
        what,
      );
    if (!this.#initial) {
      const trap = runPart(0, 1, INITIALISE);
      if (trap) return trap;
      this.#initial = this.#writable.slice();
    }
    for (let first = 0, end = 0; first < records.count; first = end) {
      const tile = group.tiles[first];
      while (group.tiles[end] === tile) end++;
      const own = this.#byTile.get(tile) ?? this.#initial.slice();
      this.#writable.set(own);
      const trap = runPart(first, end - first, entry);
      own.set(this.#writable);
      this.#byTile.set(tile, own);
      if (trap) return trap;
    }
    return undefined;
  }

  #messagesAt(scratch: number): Message[] {
    const { bytes, words } = this.host;
    const messages: Message[] = [];
    const begin = scratch + BINARY_SCRATCH.messages;
    for (let at = begin; at < begin + words[(scratch + BINARY_SCRATCH.messageBytes) / 4]; ) {
      const end = at + MESSAGE.text + words[(at + MESSAGE.length) / 4];
      const failure = words[(at + MESSAGE.failure) / 4];
      messages.push({
        record: words[(at + MESSAGE.record) / 4],
        isFailure: failure !== 0,
        location: this.binary.sites[failure - 2],
        bytes: bytes.slice(at + MESSAGE.text, end),
      });
      at = roundUp(end, 4);
    }
    return messages;
  }

  /** Each vertex has one message, which holds all that it printed. */
  #print({ address, recordBytes, group }: VertexRecords, messages: Message[]): void {
    for (const { record, bytes } of messages.sort((a, b) => a.record - b.record)) {
      const tile = group.tiles[(record - address) / recordBytes];
      for (const text of new TextDecoder().decode(bytes).replace(/\n$/, "").split("\n"))
        this.host.printed.push({ tile, text });
    }
  }
}
