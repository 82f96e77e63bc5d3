/** The kernels of one engine, each instantiated on the engine's memory, and in the best tier that it has reached. */
import { getOrCreate } from "../base/memo.js";
import { nodeProcess } from "../base/node.js";
import type { KernelCode } from "../ir/code.js";
import type { RunTable } from "../native/loader.js";
import { compileNow, TieredKernel } from "../native/tiers.js";
import { moduleOf } from "../wasm/sections.js";
import { type Kernel, unloadKernels } from "./threads/pool.js";

export type Backend = "auto" | "wasm" | "native";

/** A kernel that the library generates. */
export interface KernelSource {
  /** The same array for the same kernel. */
  readonly binary: Uint8Array;
  /** The form for the C printer, if the kernel may go native. */
  readonly wideCode: (() => KernelCode) | undefined;
}

const tieredKernels = new WeakMap<Uint8Array, TieredKernel>();
let nextId = 1;

/** A kernel as WebAssembly, until the process has native code for it. */
export class LoadedKernel {
  #current: Kernel;

  constructor(
    first: Kernel,
    private readonly tiered: TieredKernel | undefined,
  ) {
    this.#current = first;
  }

  /** What to run now. */
  current(): Kernel {
    const native = this.tiered?.native;
    if (native && !this.#current.native) {
      const { entry, loader } = native;
      unloadKernels([this.#current]);
      const run = loader.bind(entry.address, this.#current.env.memory);
      this.#current = { ...this.#current, id: nextId++, native: entry, run, sentTo: 0 };
    }
    return this.#current;
  }

  /** What to charge the time of a run to, while the kernel may still move up. */
  get rising(): TieredKernel | undefined {
    return this.#current.native ? undefined : this.tiered;
  }

  unload(): void {
    unloadKernels([this.#current]);
  }
}

export class KernelTable {
  readonly #loaded = new Map<WebAssembly.Module, LoadedKernel>();

  constructor(
    readonly memory: WebAssembly.Memory,
    private readonly isShared: boolean,
    private readonly backend: Backend,
    /** What checked code imports. */
    private readonly checks: WebAssembly.ModuleImports | undefined,
  ) {}

  /** Loads several at once, since the backend "native" compiles them side by side. */
  generated(sources: readonly KernelSource[]): LoadedKernel[] {
    const mayRise = this.backend !== "wasm" && nodeProcess;
    const tiered = sources.map(({ binary, wideCode }) =>
      mayRise && wideCode ? getOrCreate(tieredKernels, binary, () => new TieredKernel(wideCode)) : undefined,
    );
    if (this.backend === "native") compileNow(tiered.filter((kernel) => kernel !== undefined));
    return sources.map(({ binary }, i) => this.module(moduleOf(binary, this.isShared), tiered[i]));
  }

  module(module: WebAssembly.Module, tiered?: TieredKernel): LoadedKernel {
    return getOrCreate(this.#loaded, module, () => {
      const env = { memory: this.memory };
      const { exports } = new WebAssembly.Instance(module, { env: { ...this.checks, ...env } });
      return new LoadedKernel({ id: nextId++, module, env, run: exports.run as RunTable, sentTo: 0 }, tiered);
    });
  }

  unload(): void {
    for (const kernel of this.#loaded.values()) kernel.unload();
  }
}
