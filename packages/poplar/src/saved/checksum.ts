/** CRC-32, as zlib defines it. Browsers have no checksum that can be called synchronously, so they use a table. */
import { range } from "../base/arithmetic.js";
import { nodeModule, nodeProcess } from "../base/node.js";

const POLYNOMIAL = 0xedb88320;

export function portableCrc32(bytes: Uint8Array, before = 0): number {
  const table = new Int32Array(256).map((_, byte) =>
    range(8).reduce((crc) => (crc >>> 1) ^ (crc & 1 ? POLYNOMIAL : 0), byte),
  );
  let crc = ~before;
  for (let i = 0; i < bytes.length; i++) crc = table[(crc ^ bytes[i]) & 0xff] ^ (crc >>> 8);
  return ~crc >>> 0;
}

/** `before` is the checksum of what comes before `bytes`. */
export function crc32(bytes: Uint8Array, before = 0): number {
  // zlib starts afresh when it is given no memory, as an empty array may have.
  if (bytes.length === 0) return before;
  return nodeProcess
    ? nodeModule("node:zlib", "A checksum").crc32(bytes, before)
    : portableCrc32(bytes, before);
}
