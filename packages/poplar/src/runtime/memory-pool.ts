import { PoplarError } from "../base/errors.js";
import { MAX_PAGES } from "../wasm/encoding.js";

const PAGE_BYTES = 65536;

/** A shared memory that a worker has seen is never collected, so engines hand theirs on. */
const idle: WebAssembly.Memory[] = [];

/** A memory whose first `bytes` are zero. */
export function acquireMemory(bytes: number, shared: boolean): WebAssembly.Memory {
  const initial = Math.ceil(bytes / PAGE_BYTES);
  try {
    const reused = shared ? idle.pop() : undefined;
    if (!reused) return new WebAssembly.Memory({ initial, maximum: MAX_PAGES, shared });
    const used = reused.buffer.byteLength;
    new Uint8Array(reused.buffer).fill(0, 0, Math.min(used, bytes));
    if (used < bytes) reused.grow(initial - used / PAGE_BYTES);
    return reused;
  } catch (cause) {
    throw new PoplarError(
      "limit-exceeded",
      `The host has no room for an engine of ${bytes} bytes. Dispose of engines that are no longer needed.`,
      { cause },
    );
  }
}

export function releaseSharedMemory(memory: WebAssembly.Memory): void {
  idle.push(memory);
}
