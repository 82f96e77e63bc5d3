/**
 * Every kernel starts in WebAssembly. Those that prove hot are compiled as C in the background, and each engine of the
 * process takes the native code at its next call. The bits are the same, so only the time can tell.
 */
import { PoplarError } from "../base/errors.js";
import { nodeProcess } from "../base/node.js";
import type { KernelCode } from "../ir/code.js";
import { Build } from "./build.js";
import { CachedLibrary, trimKernelCache } from "./library-cache.js";
import type { Loader, NativeEntry } from "./loader.js";
import { printC } from "./print.js";
import { findToolchain, type Toolchain } from "./toolchain.js";

/** In milliseconds of running as WebAssembly: what makes one kernel hot, and what the hot ones spend before any is compiled. */
const HOT_MS = { kernel: 25, process: 500 };
const POLL_MS = 20;

/** One form of one kernel, for all the engines of the process. */
export class TieredKernel {
  native: { readonly entry: NativeEntry; readonly loader: Loader } | undefined;
  spentMs = 0;

  constructor(readonly record: () => KernelCode) {}
}

interface Order {
  readonly kernel: TieredKernel;
  readonly library: CachedLibrary;
}

/** Gives each kernel its cached code, and returns those that have none. */
function loadCached(toolchain: Toolchain, kernels: Iterable<TieredKernel>): Order[] {
  return [...kernels].flatMap((kernel) => {
    if (kernel.native) return [];
    const library = new CachedLibrary(toolchain, printC(kernel.record(), toolchain.vectors));
    const entry = library.load();
    kernel.native = entry && { entry, loader: toolchain.loader };
    return entry ? [] : [{ kernel, library }];
  });
}

class Batch {
  readonly build: Build;
  #collected = 0;

  constructor(
    private readonly toolchain: Toolchain,
    private readonly orders: readonly Order[],
  ) {
    this.build = new Build(
      toolchain,
      orders.map(({ library }) => library.source),
    );
  }

  /** Hands out the code that is ready, and returns whether that was the last. A kernel that fails stays as it is. */
  collect(): boolean {
    for (; this.#collected < this.orders.length && this.build.hasEnded(this.#collected); this.#collected++) {
      const { kernel, library } = this.orders[this.#collected];
      try {
        kernel.native = {
          entry: library.adopt(this.build.library(this.#collected)),
          loader: this.toolchain.loader,
        };
      } catch {
        // The compiler has left no library that loads.
      }
    }
    return this.#collected === this.orders.length;
  }

  dispose(): void {
    this.build.dispose();
    if (this.#collected > 0) trimKernelCache();
  }
}

const waiting = new Set<TieredKernel>();
let hotMs = 0;
let nextPoll = 0;
let background: { readonly batch: Batch; readonly timer: NodeJS.Timeout } | undefined;

function endBackground(): void {
  if (!background) return;
  const { batch, timer } = background;
  background = undefined;
  clearInterval(timer);
  nodeProcess?.off("exit", endBackground);
  // What is ready as the process ends is cached for the next.
  batch.collect();
  batch.dispose();
}

function startBackground(): void {
  const kernels = [...waiting].sort((a, b) => b.spentMs - a.spentMs);
  waiting.clear();
  const toolchain = findToolchain();
  if (typeof toolchain === "string") return;
  const orders = loadCached(toolchain, kernels);
  if (orders.length === 0) return;
  try {
    // A program that has stopped running engines still lets the shell go.
    background = {
      batch: new Batch(toolchain, orders),
      timer: setInterval(collectBackground, POLL_MS).unref(),
    };
    nodeProcess?.on("exit", endBackground);
    background.batch.build.start();
  } catch {
    // With no temporary folder or no shell, these kernels stay in WebAssembly.
    endBackground();
  }
}

function collectBackground(): void {
  if (background?.batch.collect()) endBackground();
}

/** Counts a run of a kernel's WebAssembly, from `start` until now. */
export function noteRun(kernel: TieredKernel, start: number): void {
  const now = performance.now();
  const wasHot = kernel.spentMs >= HOT_MS.kernel;
  kernel.spentMs += now - start;
  if (kernel.spentMs >= HOT_MS.kernel) {
    hotMs += wasHot ? now - start : kernel.spentMs;
    if (!wasHot) waiting.add(kernel);
  }
  if (now < nextPoll) return;
  nextPoll = now + POLL_MS;
  collectBackground();
  if (!background && waiting.size > 0 && hotMs >= HOT_MS.process) startBackground();
}

/** Whether the system's compiler is at work on kernels in the background. */
export function isCompilingKernels(): boolean {
  collectBackground();
  return background !== undefined;
}

function noCompiler(problem: string): PoplarError {
  return new PoplarError(
    "no-compiler",
    `The backend "native" needs a C compiler and koffi, but ${problem}. Install GCC or clang, name it in CC if it is not cc, and install with optional packages; or use the backend "auto".`,
  );
}

/** Gives every one of `kernels` native code before it returns. */
export function compileNow(kernels: Iterable<TieredKernel>): void {
  const toolchain = findToolchain();
  if (typeof toolchain === "string") throw noCompiler(toolchain);
  const orders = loadCached(toolchain, new Set(kernels));
  if (orders.length === 0) return;
  let batch: Batch | undefined;
  let said: string;
  try {
    batch = new Batch(toolchain, orders);
    said = batch.build.runNow();
    batch.collect();
  } catch (error) {
    said = (error as Error).message;
  } finally {
    batch?.dispose();
  }
  if (orders.some(({ kernel }) => !kernel.native))
    throw noCompiler(`a kernel could not be built and loaded (${JSON.stringify(said.trim().slice(0, 300))})`);
}
