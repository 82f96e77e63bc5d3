/**
 * Packs a table of 32-bit words. Each word becomes its difference from the word above it, in zigzag LEB128, and a
 * difference of 0 is followed by the number of further zeros. A general compressor takes longer than compiling does.
 */

/** The most that one difference, or one run of zeros, can take. */
const MAX_ENTRY_BYTES = 6;

function putNumber(bytes: Uint8Array, start: number, value: number): number {
  let at = start;
  let rest = value;
  for (; (rest & ~0x7f) !== 0; rest >>>= 7) bytes[at++] = rest | 0x80;
  bytes[at] = rest;
  return at + 1;
}

export function packWords(words: Int32Array, columns: number): Uint8Array {
  const { length } = words;
  let bytes = new Uint8Array(length + MAX_ENTRY_BYTES);
  let at = 0;
  for (let i = 0; i < length; i++) {
    if (at + MAX_ENTRY_BYTES > bytes.length) {
      const grown = new Uint8Array(2 * bytes.length);
      grown.set(bytes);
      bytes = grown;
    }
    const difference = i < columns ? words[i] : (words[i] - words[i - columns]) | 0;
    at = putNumber(bytes, at, (difference << 1) ^ (difference >> 31));
    if (difference !== 0) continue;
    const first = i;
    while (i + 1 < length && words[i + 1] === (i + 1 < columns ? 0 : words[i + 1 - columns])) i++;
    at = putNumber(bytes, at, i - first);
  }
  return bytes.subarray(0, at);
}

export function unpackWords(bytes: Uint8Array, length: number, columns: number): Int32Array {
  const words = new Int32Array(length);
  let i = 0;
  let isCount = false;
  for (let at = 0; at < bytes.length; ) {
    let value = 0;
    for (let shift = 0, byte = 0x80; byte & 0x80; shift += 7) {
      byte = bytes[at++];
      value |= (byte & 0x7f) << shift;
    }
    const difference = isCount ? 0 : (value >>> 1) ^ -(value & 1);
    for (const end = Math.min(i + (isCount ? value : 1), length + 1); i < end; i++)
      words[i] = i < columns ? difference : words[i - columns] + difference;
    isCount = !isCount && value === 0;
  }
  if (i !== length) throw new RangeError(`A table should have ${length} words.`);
  return words;
}
