/** The process's worker threads. They start when first wanted, are shared by all engines, and never keep Node alive. */
import type { MessagePort } from "node:worker_threads";
import { nodeModule, nodeProcess, ownCores } from "../../base/node.js";
import type { NativeEntry, RunTable } from "../../native/loader.js";
import { JOB, MAX_THREADS, type Notice, runChunks, type Trap } from "./protocol.js";
import { workerSetup, workerSource } from "./worker.js";

/** One module, instantiated on one engine's memory. */
export interface Kernel {
  readonly id: number;
  readonly module: WebAssembly.Module;
  readonly env: { readonly memory: WebAssembly.Memory };
  /** What runs in the module's place, with the same results. */
  readonly native?: NativeEntry;
  readonly run: RunTable;
  /** How many workers have been sent it. */
  sentTo: number;
}

export interface Job {
  readonly kernel: Kernel;
  readonly table: number;
  readonly recordBytes: number;
  readonly cuts: Int32Array;
  readonly first: number;
  readonly firstStride: number;
  readonly second: number;
}

const SPINS_BEFORE_SLEEP = 20_000;
const PURPOSE = "Running on several threads";

const ports: MessagePort[] = [];
let shared: Int32Array | undefined;
let canStart = true;

/** How many threads this host can usefully run. */
export function hostThreads(): number {
  return nodeProcess ? Math.min(MAX_THREADS, ownCores(PURPOSE)) : 1;
}

/** Starts workers until there are `threads` with the caller. It does not wait for them. */
export function startThreads(threads: number): Int32Array {
  shared ??= new Int32Array(new SharedArrayBuffer(JOB.words * 4));
  while (canStart && ports.length < threads - 1) {
    const { MessageChannel, Worker } = nodeModule("node:worker_threads", PURPOSE);
    const { port1, port2 } = new MessageChannel();
    try {
      const workerData = workerSetup(shared, ports.length + 1, port2);
      const worker = new Worker(workerSource(), {
        eval: true,
        execArgv: [],
        workerData,
        transferList: [port2],
      });
      // A worker that fails to start claims nothing, so the caller does its share.
      worker.on("error", () => {});
      worker.unref();
      port1.unref();
      ports.push(port1);
    } catch {
      canStart = false;
    }
  }
  return shared;
}

export function unloadKernels(kernels: readonly Kernel[]): void {
  const ids = kernels.filter((kernel) => kernel.sentTo > 0).map((kernel) => kernel.id);
  if (ids.length > 0) for (const port of ports) port.postMessage({ kind: "unload", ids } satisfies Notice);
}

/** Runs a job on up to `threads` threads, and returns the first trap in the table, if there was one. */
export function runInParallel(
  threads: number,
  job: Job,
  describeTrap: (error: unknown) => Omit<Trap, "chunk">,
): Trap | undefined {
  const words = startThreads(threads);
  const { kernel } = job;
  for (; kernel.sentTo < ports.length; kernel.sentTo++) {
    ports[kernel.sentTo].postMessage({
      kind: "load",
      id: kernel.id,
      module: kernel.module,
      env: kernel.env,
      native: kernel.native,
    } satisfies Notice);
  }
  const chunks = job.cuts.length - 1;
  words[JOB.kernel] = kernel.id;
  words[JOB.table] = job.table;
  words[JOB.recordBytes] = job.recordBytes;
  words[JOB.first] = job.first;
  words[JOB.firstStride] = job.firstStride;
  words[JOB.second] = job.second;
  words.set(job.cuts, JOB.cuts);
  Atomics.store(words, JOB.chunksLeft, chunks);
  Atomics.store(words, JOB.claim, (threads << 24) | chunks);
  if (Atomics.load(words, JOB.sleepers) > 0) Atomics.notify(words, JOB.claim);

  const traps: Trap[] = [];
  runChunks(
    words,
    JOB,
    0,
    () => kernel.run,
    (chunk, _, error) => traps.push({ chunk, ...describeTrap(error) }),
  );
  for (
    let spins = 0, left = Atomics.load(words, JOB.chunksLeft);
    left > 0;
    left = Atomics.load(words, JOB.chunksLeft)
  ) {
    if (++spins > SPINS_BEFORE_SLEEP) Atomics.wait(words, JOB.chunksLeft, left, 1);
  }
  if (Atomics.exchange(words, JOB.traps, 0) > 0) {
    const { receiveMessageOnPort } = nodeModule("node:worker_threads", PURPOSE);
    for (const port of ports)
      for (let next = receiveMessageOnPort(port); next; next = receiveMessageOnPort(port))
        traps.push(next.message as Trap);
  }
  return traps.length > 1 ? traps.sort((a, b) => a.chunk - b.chunk)[0] : traps[0];
}
