import { sum } from "../base/arithmetic.js";
import { PoplarError } from "../base/errors.js";
import { nodeModule } from "../base/node.js";
import { MAX_PAGES } from "../wasm/encoding.js";
import { discardPages } from "./resident-pages.js";

const PAGE_BYTES = 65536;
/** Pages that stay resident are quicker to use again, so the pool keeps this many bytes of them. */
const MAX_RESIDENT_BYTES = 64 * 2 ** 20;

/** A shared memory that a worker has seen is never collected, so engines hand theirs on. Past `written`, each is zeros. */
const idle: { readonly memory: WebAssembly.Memory; readonly written: number }[] = [];
/** For each memory, how far from its start engines may have written. */
const extents = new WeakMap<WebAssembly.Memory, number>();

/** What `ulimit -v` allows, in bytes, if it is set. */
function addressSpaceLimit(): number | undefined {
  try {
    const limits = nodeModule("node:fs", "An engine").readFileSync("/proc/self/limits", "utf8");
    return Number(/^Max address space +(\d+)/m.exec(limits)?.[1]) || undefined;
  } catch {
    return undefined;
  }
}

function noRoom(bytes: number, cause: unknown): PoplarError {
  const limit = addressSpaceLimit();
  const advice =
    limit === undefined
      ? "Dispose of engines that are no longer needed."
      : `The process may have ${(limit / 2 ** 30).toFixed(1)} GiB of address space (ulimit -v), and Node reserves up to 10 GiB for each IPU's memory, however small. ` +
        "Raise that limit, or have Node reserve less with NODE_OPTIONS=--disable-wasm-trap-handler.";
  return new PoplarError(
    "limit-exceeded",
    `The host has no room for an engine of ${bytes} bytes. ${advice}`,
    {
      cause,
    },
  );
}

/** A memory whose first `bytes` are zero. */
export function acquireMemory(bytes: number, shared: boolean): WebAssembly.Memory {
  const initial = Math.ceil(bytes / PAGE_BYTES);
  try {
    const { memory, written } = (shared && idle.pop()) || {
      memory: new WebAssembly.Memory({ initial, maximum: MAX_PAGES, shared }),
      written: 0,
    };
    new Uint8Array(memory.buffer).fill(0, 0, Math.min(written, bytes));
    const missing = initial - memory.buffer.byteLength / PAGE_BYTES;
    if (missing > 0) memory.grow(missing);
    extents.set(memory, Math.max(written, initial * PAGE_BYTES));
    return memory;
  } catch (cause) {
    throw noRoom(bytes, cause);
  }
}

/** The collector takes an unshared memory in its own time, which may be never in a program that allocates little else. */
export function releaseMemory(memory: WebAssembly.Memory): void {
  const extent = extents.get(memory) as number;
  const isShared = !(memory.buffer instanceof ArrayBuffer);
  const resident = extent + (isShared ? sum(idle.map(({ written }) => written)) : 0);
  const isDiscarded = resident > MAX_RESIDENT_BYTES && discardPages(memory);
  if (isShared) idle.push({ memory, written: isDiscarded ? 0 : extent });
}
