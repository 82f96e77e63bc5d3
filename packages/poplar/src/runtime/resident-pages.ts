/** Gives a memory's pages back to the system. WebAssembly has no way to, so this asks Linux through koffi. */
import { nodeProcess } from "../base/node.js";
import { loadKoffi } from "../native/loader.js";

const MADV_DONTNEED = 4;

type Discard = (memory: WebAssembly.Memory) => boolean;

let discard: Discard | undefined;

function bind(): Discard {
  // Only Linux promises zeros afterwards.
  if (nodeProcess?.platform !== "linux") return () => false;
  try {
    const { koffi } = loadKoffi();
    const madvise = koffi.load(null).func("int madvise(uint64, size_t, int)");
    return ({ buffer }) =>
      madvise(koffi.address(new Uint8Array(buffer)), buffer.byteLength, MADV_DONTNEED) === 0;
  } catch {
    return () => false;
  }
}

/** Returns whether it could. The memory is then all zeros, and takes no room until it is written. */
export function discardPages(memory: WebAssembly.Memory): boolean {
  discard ??= bind();
  return discard(memory);
}
