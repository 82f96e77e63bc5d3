/** The little of Open MPI that is used, through koffi. Its handles are the addresses of symbols. */
import { PoplarError } from "@emu/poplar";
import { ceilDiv, nodeModule, nodeProcess, sum } from "@emu/poplar/internal";

interface Library {
  func(declaration: string): (...args: unknown[]) => number;
  symbol(name: string): unknown;
}

interface Koffi {
  load(path: string | null, options?: { global: boolean }): Library;
  address(pointer: unknown): bigint;
}

/** Bytes on their way to or from another process. Those between two processes keep their order. */
export interface Transfer {
  readonly direction: "send" | "receive";
  readonly peer: number;
  readonly bytes: Uint8Array;
}

/** Open MPI 3, 4 and 5 share this name. */
const LIBRARY = nodeProcess?.platform === "darwin" ? "libmpi.40.dylib" : "libmpi.so.40";
/** MPI counts in an `int`. */
const MAX_COUNT = 2 ** 30;
const MPI_THREAD_FUNNELED = 1;
const RTLD_LAZY = 1;
const SPIN_MS = 1;
const MAX_NAP_MS = 2;

/** V8 catches WebAssembly's bad accesses with handlers of its own, and Node forks to run compilers. */
const SETTINGS = {
  OMPI_MCA_opal_signal: "",
  OMPI_MCA_mpi_warn_on_fork: "0",
  IPATH_NO_BACKTRACE: "1",
  HFI_NO_BACKTRACE: "1",
};

function missing(what: string, advice: string, cause: unknown): PoplarError {
  const reason = String((cause as Error).message).split("\n")[0];
  return new PoplarError(
    "no-mpi",
    `Several instances need ${what}, which cannot be loaded (${reason}). ${advice}`,
    { cause },
  );
}

function loadKoffi(): Koffi {
  try {
    return nodeModule("node:module", "MPI").createRequire(import.meta.url)("koffi");
  } catch (cause) {
    throw missing("the optional package koffi", "Install @emu/popdist with its optional packages.", cause);
  }
}

export class Mpi {
  readonly #koffi = loadKoffi();
  readonly #library = this.#load();
  readonly #world = this.#handle("ompi_mpi_comm_world");
  readonly #byte = this.#handle("ompi_mpi_byte");
  readonly #start = {
    send: this.#library.func("int MPI_Isend(void *, int, uintptr_t, int, int, uintptr_t, void *)"),
    receive: this.#library.func("int MPI_Irecv(void *, int, uintptr_t, int, int, uintptr_t, void *)"),
  };
  readonly #testAll = this.#library.func("int MPI_Testall(int, void *, void *, void *)");
  readonly #waitAll = this.#library.func("int MPI_Waitall(int, void *, void *)");
  readonly #result = new Int32Array(new SharedArrayBuffer(4));
  /** Keeps the bytes from the collector while MPI has their addresses. */
  readonly #underWay = new Set<readonly Transfer[]>();

  /** Waits for every process to call it. From then on, an error in MPI ends the process. */
  init(): { rank: number; size: number } {
    this.#library.func("int MPI_Init_thread(void *, void *, int, void *)")(
      null,
      null,
      MPI_THREAD_FUNNELED,
      this.#result,
    );
    const ask = (name: string): number => {
      this.#library.func(`int ${name}(uintptr_t, void *)`)(this.#world, this.#result);
      return this.#result[0];
    };
    return { rank: ask("MPI_Comm_rank"), size: ask("MPI_Comm_size") };
  }

  finalize(): void {
    this.#library.func("int MPI_Finalize()")();
  }

  /** Makes transfers with peers that are known to be making theirs. */
  transfer(transfers: readonly Transfer[]): void {
    this.#complete(transfers, (requests) => this.#waitAll(requests.length, requests, null));
  }

  /** The same, with peers that may be long in coming. MPI would spin, and take a core from them. */
  meet(transfers: readonly Transfer[]): void {
    this.#complete(transfers, (requests) => {
      const began = performance.now();
      for (;;) {
        this.#testAll(requests.length, requests, this.#result, null);
        if (this.#result[0] !== 0) return;
        const waited = performance.now() - began;
        if (waited > SPIN_MS) Atomics.wait(this.#result, 0, 0, Math.min(waited / 16, MAX_NAP_MS));
      }
    });
  }

  #complete(transfers: readonly Transfer[], wait: (requests: BigUint64Array) => void): void {
    const count = sum(transfers.map(({ bytes }) => ceilDiv(bytes.length, MAX_COUNT)));
    if (count === 0) return;
    const requests = new BigUint64Array(count);
    let next = 0;
    this.#underWay.add(transfers);
    for (const { direction, peer, bytes } of transfers)
      for (let at = 0; at < bytes.length; at += MAX_COUNT) {
        const part = bytes.subarray(at, at + MAX_COUNT);
        this.#start[direction](
          part,
          part.length,
          this.#byte,
          peer,
          0,
          this.#world,
          requests.subarray(next++),
        );
      }
    wait(requests);
    this.#underWay.delete(transfers);
  }

  #load(): Library {
    for (const [name, value] of Object.entries(SETTINGS)) process.env[name] ??= value;
    const path = process.env.EMU_MPI_LIBRARY || LIBRARY;
    try {
      // Open MPI's plug-ins look for its symbols in the process.
      const library = this.#koffi.load(path, { global: true });
      // koffi unloads a library as Node ends, but Open MPI has hooked `munmap` by then. A second reference keeps it.
      this.#koffi.load(null).func("void dlopen(const char *, int)")(path, RTLD_LAZY);
      return library;
    } catch (cause) {
      const advice = `Install Open MPI (on Debian and Ubuntu: apt-get install openmpi-bin), or name its ${LIBRARY} in EMU_MPI_LIBRARY.`;
      throw missing("Open MPI's library", advice, cause);
    }
  }

  #handle(name: string): bigint {
    try {
      return this.#koffi.address(this.#library.symbol(name));
    } catch (cause) {
      throw missing("Open MPI's library", "Another MPI will not do: install openmpi-bin.", cause);
    }
  }
}
