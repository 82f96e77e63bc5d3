import type { MessagePort } from "node:worker_threads";
import { type Bind, binderOf, type RunTable } from "../../native/loader.js";
import { CURRENT_RECORD_BEFORE_SCRATCH } from "../../vertex/codelet.js";
import { JOB, type Notice, runChunks, type Trap } from "./protocol.js";

export interface WorkerSetup {
  readonly job: Int32Array;
  readonly at: typeof JOB;
  readonly thread: number;
  readonly port: MessagePort;
  readonly recordBeforeScratch: number;
}

/** A worker's whole life. It never returns to its event loop, and may use nothing but its arguments. */
function serve(
  threads: typeof import("node:worker_threads"),
  claimChunks: typeof runChunks,
  makeBinder: typeof binderOf,
  load: NodeJS.Require,
): void {
  const { job, at, thread, port, recordBeforeScratch } = threads.workerData as WorkerSetup;
  const notices = new Map<number, Notice & { kind: "load" }>();
  const kernels = new Map<number, RunTable>();
  let bind: Bind | undefined;
  /** Waking from sleep takes ten times as long as a short step, so it spins for a while first. */
  const spinMilliseconds = 0.5;

  const readNotices = (): void => {
    for (let next = threads.receiveMessageOnPort(port); next; next = threads.receiveMessageOnPort(port)) {
      const notice = next.message as Notice;
      if (notice.kind === "load") notices.set(notice.id, notice);
      else for (const id of notice.ids) for (const map of [notices, kernels]) map.delete(id);
    }
  };
  const kernel = (id: number): RunTable => {
    if (!kernels.has(id)) {
      readNotices();
      const { module, env, native } = notices.get(id) as Notice & { kind: "load" };
      if (native) bind ??= makeBinder(load(native.loader));
      const run = native
        ? bind?.(native.address, env.memory)
        : new WebAssembly.Instance(module, { env }).exports.run;
      kernels.set(id, run as RunTable);
    }
    return kernels.get(id) as RunTable;
  };
  const onTrap = (chunk: number, scratch: number, error: unknown): void => {
    const memory = notices.get(job[at.kernel])?.env.memory;
    const record =
      memory && job[at.firstStride] > 0
        ? new Uint32Array(memory.buffer)[((scratch >>> 0) - recordBeforeScratch) / 4]
        : 0;
    port.postMessage({ chunk, record, message: (error as Error).message } satisfies Trap);
    Atomics.add(job, at.traps, 1);
  };

  for (let busy = performance.now(), spins = 0; ; ) {
    const seen = Atomics.load(job, at.claim);
    if (claimChunks(job, at, thread, kernel, onTrap)) busy = performance.now();
    else if (++spins % 256 === 0 && performance.now() - busy > spinMilliseconds) {
      readNotices();
      Atomics.add(job, at.sleepers, 1);
      Atomics.wait(job, at.claim, seen);
      Atomics.sub(job, at.sleepers, 1);
      busy = performance.now();
    }
  }
}

/**
 * A worker's program, as text: unlike a file's path, that survives bundlers and test runners. Some of those wrap
 * functions in a helper called `__name`, so it is defined.
 */
export function workerSource(): string {
  return `const __name = (f) => f; (${serve})(require("node:worker_threads"), ${runChunks}, ${binderOf}, require);`;
}

export function workerSetup(job: Int32Array, thread: number, port: MessagePort): WorkerSetup {
  return { job, at: JOB, thread, port, recordBeforeScratch: CURRENT_RECORD_BEFORE_SCRATCH };
}
