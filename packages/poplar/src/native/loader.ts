/** Calls native code through koffi, which is optional and is loaded only once it is needed. */
import { nodeModule } from "../base/node.js";

/** The little of koffi's API that is used. */
export interface Koffi {
  load(path: string | null): {
    symbol(name: string): unknown;
    func(signature: string): (...args: (bigint | number)[]) => number;
  };
  address(pointer: unknown): bigint;
  proto(result: string, parameters: string[]): unknown;
  decode(pointer: bigint, type: unknown): (...args: (bigint | number)[]) => void;
}

/** A kernel's `run`, loaded for good. Any thread can call it. */
export interface NativeEntry {
  /** Where koffi is. */
  readonly loader: string;
  readonly address: bigint;
}

/** What a kernel exports as `run`. */
export type RunTable = (records: number, count: number, first: number, second: number) => void;

/** Makes a function of the entry at `address`, which works on `memory`. */
export type Bind = (address: bigint, memory: WebAssembly.Memory) => RunTable;

/** Once for each thread. Workers get this function as text: it may use nothing but its arguments. */
export function binderOf(koffi: Koffi): Bind {
  // koffi makes calls on a stack of its own, which a thread has only once it has loaded something.
  koffi.load(null);
  const type = koffi.proto("void", ["uint64", "int", "int", "int", "int"]);
  return (address, memory) => {
    const run = koffi.decode(address, type);
    // A number crosses faster than a bigint, and holds any address that a process has.
    const base = Number(koffi.address(new Uint8Array(memory.buffer)));
    return (records, count, first, second) => run(base, records | 0, count, first | 0, second | 0);
  };
}

/** Throws if koffi is not installed, or has no build for this host. */
export function loadKoffi(): { path: string; koffi: Koffi } {
  const require = nodeModule("node:module", "Native code").createRequire(import.meta.url);
  const path = require.resolve("koffi");
  return { path, koffi: require(path) };
}

export class Loader {
  readonly bind: Bind;
  readonly #path: string;
  readonly #koffi: Koffi;
  /** koffi unloads a library that nothing refers to. */
  static readonly #libraries: unknown[] = [];

  /** Throws as `loadKoffi` does. */
  constructor() {
    const { path, koffi } = loadKoffi();
    this.#path = path;
    this.#koffi = koffi;
    this.bind = binderOf(this.#koffi);
  }

  load(path: string): NativeEntry {
    const library = this.#koffi.load(path);
    Loader.#libraries.push(library);
    return { loader: this.#path, address: this.#koffi.address(library.symbol("run")) };
  }
}
