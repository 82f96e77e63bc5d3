import { largest, range, roundUp } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import { nextRandomBits, scramble } from "../kernel/random.js";
import { AddressSpace, type Image } from "../link/image.js";
import type { Linked } from "../link/link.js";
import type { Table } from "../link/move-table.js";
import type { VertexRecords, WholeRecords } from "../link/vertices.js";
import { noteRun } from "../native/tiers.js";
import { HALF_MAX } from "../target/half.js";
import type { CodeletBinary } from "../vertex/binary.js";
import {
  CURRENT_RECORD_BEFORE_SCRATCH,
  type GeneratedCodelet,
  HALF_OVERFLOW_ADDRESS,
  isGenerated,
  TILE_CONTEXT,
  type WasmCodelet,
} from "../vertex/codelet.js";
import type { RoundingMode } from "../vertex/rounding.js";
import { copyKernel } from "./copy-kernel.js";
import { type Backend, type KernelSource, KernelTable, type LoadedKernel } from "./kernel-table.js";
import { type BinaryHost, type Failure, LoadedBinary, type PrintedLine } from "./loaded-binary.js";
import { acquireMemory, releaseMemory } from "./memory-pool.js";
import { placeBinary, staticBytesOf } from "./relocate.js";
import { type Job, type Kernel, runInParallel, startThreads } from "./threads/pool.js";
import { MAX_CHUNKS, type Trap } from "./threads/protocol.js";

export interface RuntimeOptions {
  /** `undefined` for as many as help. */
  readonly threads: number | undefined;
  readonly backend: Backend;
  readonly rounding: RoundingMode;
  readonly seed: number;
  /** The tiles of earlier replicas. Every tile of every replica draws its own random numbers. */
  readonly tilesBefore: number;
  readonly maxVertexCycles: number;
  /** In a checked run, the functions that the checked code imports. They run on one thread. */
  readonly checks: WebAssembly.ModuleImports | undefined;
}

/** A vertex trapped. */
export interface VertexTrap {
  readonly vertex: number;
  readonly message: string;
}

/** In nanoseconds of work: a table that is worth timing, one that is worth sharing, one chunk of that, and an engine that is worth workers. */
export const WORK = { timed: 500, table: 8_000, chunk: 4_000, engine: 1_500_000 };
const CHUNKS_PER_THREAD = 16;
const SCRATCH_HEADER = 64;
const STATIC_ALIGN = 1024;
const OVERFLOWED = { infinity: Infinity, saturate: HALF_MAX, nan: Number.NaN };

function release(kernels: KernelTable): void {
  kernels.unload();
  releaseMemory(kernels.memory);
}

const forgotten = new FinalizationRegistry(release);

/** One image's memory, and the kernels and threads that work on it. */
export class ImageRuntime implements BinaryHost {
  readonly bytes: Uint8Array;
  readonly words: Uint32Array;
  readonly scratches: readonly number[];
  /** Whether time in a kernel makes it hot. */
  isTiming = false;
  readonly #binaries = new Map<CodeletBinary, LoadedBinary>();
  readonly #memory: WebAssembly.Memory;
  readonly #kernels: KernelTable;
  readonly #cuts = new Map<Table, Int32Array>();
  readonly #copy: LoadedKernel;
  /** The first thread's scratch for kernels, and the distance to the next one's. */
  readonly #scratch: number;
  readonly #scratchStride: number;
  #rounding: RoundingMode;
  #current = new Map<GeneratedCodelet, LoadedKernel>();

  constructor(
    linked: Linked,
    private readonly image: Image,
    private readonly threads: number,
    readonly printed: PrintedLine[],
    private readonly options: RuntimeOptions,
  ) {
    const sharedMemory = threads > 1;
    if (sharedMemory) startThreads(threads);
    const tables = linked.computeSets
      .flatMap(({ whole, vertices }) => [...whole, ...vertices])
      .filter((table) => table.image === image.index);
    const codelets = [...new Set(tables.map((table) => ("type" in table ? table.type : table).codelet))];
    // Replicas share the image, so what follows it is reserved apart.
    const room = new AddressSpace(image.size);
    const wanted = largest(tables.map(({ scratchBytes }) => scratchBytes));
    this.#scratchStride = SCRATCH_HEADER + roundUp(wanted, SCRATCH_HEADER);
    this.#scratch = room.reserve(threads * this.#scratchStride) + SCRATCH_HEADER;
    this.scratches = range(threads).map((thread) => this.#scratch + thread * this.#scratchStride);
    const formOf = (binary: CodeletBinary): Uint8Array => (options.checks ? binary.checked : binary.fast);
    const binaries = new Set(
      codelets.flatMap((codelet) => (codelet.language === "wasm" && codelet.binary) || []),
    );
    const statics = [...binaries].map((binary) => ({
      binary,
      address: room.reserve(staticBytesOf(formOf(binary)), STATIC_ALIGN),
    }));

    this.#memory = acquireMemory(room.size, sharedMemory);
    this.bytes = new Uint8Array(this.#memory.buffer);
    this.words = new Uint32Array(this.#memory.buffer);
    this.#kernels = new KernelTable(this.#memory, sharedMemory, options.backend, options.checks);
    if (sharedMemory) forgotten.register(this, this.#kernels, this);
    for (const { address, bytes } of image.chunks) this.bytes.set(bytes, address);
    const { seed, tilesBefore } = options;
    for (let tile = image.firstTile; tile < image.endTile; tile++) {
      const [at, inPod] = [image.contextOf(tile), tilesBefore + tile];
      this.words[(at + TILE_CONTEXT.tile) / 4] = tile;
      this.words[(at + TILE_CONTEXT.key) / 4] = scramble(scramble(seed) + inPod + 1);
      this.words[(at + TILE_CONTEXT.key) / 4 + 1] = scramble(
        scramble(Math.floor(seed / 2 ** 32) + 1) ^ inPod,
      );
    }
    this.#rounding = options.rounding;
    this.setRounding({});
    const atOnce = options.backend === "native" ? codelets.filter(isGenerated) : [];
    [this.#copy] = this.#kernels.generated([
      copyKernel(),
      ...atOnce.map((codelet) => this.#sourceOf(codelet)),
    ]);
    for (const { binary, address } of statics) {
      const placed = placeBinary(formOf(binary), address, sharedMemory);
      this.#binaries.set(binary, new LoadedBinary(this, placed, address, binary, options.maxVertexCycles));
    }
  }

  get rounding(): RoundingMode {
    return this.#rounding;
  }

  setRounding(mode: Partial<RoundingMode>): void {
    this.#rounding = { ...this.#rounding, ...mode };
    new Float32Array(this.#memory.buffer, HALF_OVERFLOW_ADDRESS, 1)[0] =
      OVERFLOWED[this.#rounding.halfOverflow];
    this.#current = new Map();
  }

  /** A value in [0, 1) from a tile's random number generator. */
  random(tile: number): number {
    return nextRandomBits(this.words, this.image.contextOf(tile) / 4) / 2 ** 32;
  }

  /** Makes a table of moves, with a base added to the address at each end. */
  move(table: Table, fromBase: number, toBase: number): void {
    const trap = this.#run(this.#copy, table, undefined, fromBase, 0, toBase);
    if (trap) throw new Error(`The exchange trapped, which is a bug in the emulator: ${trap.message}`);
  }

  /** Runs vertices whose code is WebAssembly, and returns the first trap, if there was one. */
  runVertices(records: VertexRecords, codelet: WasmCodelet, clock: number): VertexTrap | undefined {
    const trap = codelet.binary
      ? (this.#binaries.get(codelet.binary) as LoadedBinary).run(records, codelet.entry, clock)
      : this.#runGenerated(codelet, records, records.group.tiles);
    return trap && { vertex: (trap.record - records.address) / records.recordBytes, message: trap.message };
  }

  runWhole(records: WholeRecords): void {
    const trap = this.#runGenerated(records.codelet, records, undefined);
    if (trap) throw new Error(`A whole form trapped, which is a bug in the emulator: ${trap.message}`);
  }

  runEntry(module: WebAssembly.Module, table: Table, tiles: Int32Array | undefined, entry: number): Failure {
    return this.#run(this.#kernels.module(module), table, tiles, this.#scratch, this.#scratchStride, entry);
  }

  dispose(): void {
    forgotten.unregister(this);
    release(this.#kernels);
  }

  #sourceOf({ code, wideCode }: GeneratedCodelet): KernelSource {
    const { stochasticRounding } = this.#rounding;
    return {
      binary: code({ isChecked: this.options.checks !== undefined, stochasticRounding }),
      wideCode: wideCode && (() => wideCode(stochasticRounding)),
    };
  }

  #runGenerated(codelet: GeneratedCodelet, table: Table, tiles: Int32Array | undefined): Failure {
    const kernel = getOrCreate(
      this.#current,
      codelet,
      () => this.#kernels.generated([this.#sourceOf(codelet)])[0],
    );
    return this.#run(kernel, table, tiles, this.#scratch, this.#scratchStride, 0);
  }

  #run(
    loaded: LoadedKernel,
    table: Table,
    tiles: Int32Array | undefined,
    first: number,
    firstStride: number,
    second: number,
  ): Failure {
    const kernel = loaded.current();
    const rising = this.isTiming && table.work >= WORK.timed ? loaded.rising : undefined;
    const start = rising ? performance.now() : 0;
    const trap = this.#share(kernel, table, tiles, first, firstStride, second);
    if (rising) noteRun(rising, start);
    return trap;
  }

  #share(
    kernel: Kernel,
    table: Table,
    tiles: Int32Array | undefined,
    first: number,
    firstStride: number,
    second: number,
  ): Failure {
    if (this.threads > 1 && table.work >= WORK.table && table.count > 1) {
      const cuts = getOrCreate(this.#cuts, table, () => this.#cut(table, tiles));
      const job: Job = {
        kernel,
        table: table.address,
        recordBytes: table.recordBytes,
        cuts,
        first,
        firstStride,
        second,
      };
      return runInParallel(this.threads, job, (error) => this.#describeTrap(error));
    }
    try {
      kernel.run(table.address, table.count, first, second);
      return undefined;
    } catch (error) {
      if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError)
        return this.#describeTrap(error);
      throw error;
    }
  }

  #describeTrap(error: unknown): Omit<Trap, "chunk"> {
    return {
      record: this.words[(this.#scratch - CURRENT_RECORD_BEFORE_SCRATCH) / 4],
      message: (error as Error).message,
    };
  }

  /** Cuts a table into even chunks. A tile's vertices stay in one, so they run in order. */
  #cut({ count, work }: Table, tiles: Int32Array | undefined): Int32Array {
    const chunks = Math.min(
      count,
      MAX_CHUNKS,
      this.threads * CHUNKS_PER_THREAD,
      Math.floor(work / WORK.chunk),
    );
    const cuts = range(chunks + 1).map((chunk) => {
      let cut = Math.floor((chunk * count) / chunks);
      while (tiles && cut > 0 && cut < count && tiles[cut] === tiles[cut - 1]) cut++;
      return cut;
    });
    return Int32Array.from(new Set(cuts));
  }
}
