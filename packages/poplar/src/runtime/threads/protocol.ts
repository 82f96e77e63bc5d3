/**
 * How threads share a table. The calling thread describes the job in a shared array, then opens it by writing
 * the claim word. Every thread takes chunks from that word with compare-and-swap, and reads the description only
 * once it holds one, which is when the description cannot change.
 */
import type { NativeEntry, RunTable } from "../../native/loader.js";

export const MAX_THREADS = 64;
export const MAX_CHUNKS = 1024;

/** Indices in the shared array. The two contended words have a cache line each. */
export const JOB = {
  /** (threads << 24) | (first chunk left << 12) | (end of the chunks left). */
  claim: 0,
  chunksLeft: 16,
  sleepers: 32,
  traps: 33,
  kernel: 48,
  table: 49,
  recordBytes: 50,
  /** `run`'s third argument is `first + thread · firstStride`; its fourth is `second`. */
  first: 51,
  firstStride: 52,
  second: 53,
  /** Chunk i is the records from `cuts[i]` up to `cuts[i + 1]`. */
  cuts: 64,
  words: 64 + MAX_CHUNKS + 1,
} as const;

/** What the calling thread tells a worker. */
export type Notice =
  | {
      readonly kind: "load";
      readonly id: number;
      readonly module: WebAssembly.Module;
      readonly env: { readonly memory: WebAssembly.Memory };
      readonly native: NativeEntry | undefined;
    }
  | { readonly kind: "unload"; readonly ids: readonly number[] };

/** A trap in one chunk. `record` is the one that was in hand, where the kernel keeps that. */
export interface Trap {
  readonly chunk: number;
  readonly record: number;
  readonly message: string;
}

/**
 * Runs chunks until none is left, and returns whether it ran any. The calling thread starts from the front and
 * workers from the back, so that a tile tends to stay in one core's cache from step to step.
 * Workers get this function as text: it may use nothing but its arguments.
 */
export function runChunks(
  job: Int32Array,
  at: typeof JOB,
  thread: number,
  kernel: (id: number) => RunTable,
  onTrap: (chunk: number, first: number, error: unknown) => void,
): boolean {
  for (let ran = false; ; ) {
    const claim = Atomics.load(job, at.claim);
    const begin = (claim >> 12) & 0xfff;
    const end = claim & 0xfff;
    if (begin === end || thread >= claim >> 24) return ran;
    if (Atomics.compareExchange(job, at.claim, claim, thread === 0 ? claim + 0x1000 : claim - 1) !== claim)
      continue;
    const chunk = thread === 0 ? begin : end - 1;
    const record = job[at.cuts + chunk];
    const first = job[at.first] + thread * job[at.firstStride];
    try {
      kernel(job[at.kernel])(
        job[at.table] + record * job[at.recordBytes],
        job[at.cuts + chunk + 1] - record,
        first,
        job[at.second],
      );
    } catch (error) {
      onTrap(chunk, first, error);
    }
    if (Atomics.sub(job, at.chunksLeft, 1) === 1 && thread > 0) Atomics.notify(job, at.chunksLeft);
    ran = true;
  }
}
