/** Calls native code through koffi, which is optional and is loaded only once a kernel is to go native. */
import { nodeModule } from "../base/node.js";

/** The little of koffi's API that is used. */
export interface Koffi {
  load(path: string | null): { symbol(name: string): unknown };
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

export class Loader {
  readonly bind: Bind;
  readonly #path: string;
  readonly #koffi: Koffi;
  /** koffi unloads a library that nothing refers to. */
  static readonly #libraries: unknown[] = [];

  /** Throws if koffi is not installed, or has no build for this host. */
  constructor() {
    const require = nodeModule("node:module", "Native code").createRequire(import.meta.url);
    this.#path = require.resolve("koffi");
    this.#koffi = require(this.#path);
    this.bind = binderOf(this.#koffi);
  }

  load(path: string): NativeEntry {
    const library = this.#koffi.load(path);
    Loader.#libraries.push(library);
    return { loader: this.#path, address: this.#koffi.address(library.symbol("run")) };
  }
}
