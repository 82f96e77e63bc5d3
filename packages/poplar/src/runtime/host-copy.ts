import { nodeProcess } from "../base/node.js";

/** Copies all of `source` into `target`, from index `at`. */
export type HostCopy = (target: Uint8Array, source: Uint8Array, at: number) => void;

const set: HostCopy = (target, source, at) => target.set(source, at);

/** Below this, the call into Node costs more than it saves. */
const NATIVE_BYTES = 1024;

/**
 * `set` copies to or from shared memory a word at a time, at half the speed of `memcpy`. Node's `fill`, given a
 * pattern that is as long as its range, is one `memcpy`.
 */
const fill: HostCopy = (target, source, at) => {
  if (source.length < NATIVE_BYTES) target.set(source, at);
  else Buffer.from(target.buffer, target.byteOffset + at, source.length).fill(source);
};

export function hostCopier(sharedMemory: boolean): HostCopy {
  return sharedMemory && nodeProcess ? fill : set;
}
