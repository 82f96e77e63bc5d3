import { crc32 } from "node:zlib";
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { Inflate } from "fflate";
import { invalidFile, MAX_TENSOR_BYTES } from "./limits.js";

/** One file of a zip archive, as its central directory describes it. */
export interface ZipMember {
  name: string;
  /** Inflates the member, never past its declared size, and verifies its checksum. */
  read(): Uint8Array;
}

const END_OF_DIRECTORY = 0x06054b50;
const ZIP64_END = 0x06064b50;
const ZIP64_END_BYTES = 56;
const ZIP64_LOCATOR = 0x07064b50;
const DIRECTORY_ENTRY = 0x02014b50;
const LOCAL_HEADER = 0x04034b50;
const SEE_ZIP64 = 0xffffffff;
const [STORED, DEFLATED] = [0, 8];
const MAX_MEMBERS = 65536;
/** Deflate spends at least two bits on a run of 258 bytes. */
const MAX_DEFLATE_RATIO = 1032;
/** Inflating this much at a time notices a false size within 16 MiB. */
const INFLATE_STEP = 16384;

const damaged = (what: string): PoplarError =>
  invalidFile(`It is truncated or damaged: ${what}. Save it again with numpy.savez.`);

/** Little-endian fields of an archive, with every access checked against its end. */
class Fields {
  constructor(readonly bytes: Uint8Array) {}

  slice(at: number, length: number): Uint8Array {
    if (at < 0 || at + length > this.bytes.length) throw damaged("it points past its own end");
    return this.bytes.subarray(at, at + length);
  }

  uint(at: number, length: number): number {
    return this.slice(at, length).reduceRight((value, byte) => value * 256 + byte, 0);
  }
}

/** `prefix` counts the bytes before the archive, which its offsets may leave out. */
function findDirectory(zip: Fields): { start: number; count: number; prefix: number } {
  const isAt = (at: number, signature: number): boolean => at >= 0 && zip.uint(at, 4) === signature;
  const directory = (end: number, size: number, start: number, count: number) => {
    const prefix = end - size > start && isAt(end - size, DIRECTORY_ENTRY) ? end - size - start : 0;
    return { start: start + prefix, count, prefix };
  };
  const last = zip.bytes.length - 22;
  for (let end = last; end >= Math.max(0, last - 0xffff); end--) {
    if (!isAt(end, END_OF_DIRECTORY)) continue;
    if (!isAt(end - 20, ZIP64_LOCATOR))
      return directory(end, zip.uint(end + 12, 4), zip.uint(end + 16, 4), zip.uint(end + 10, 2));
    const adjacent = end - 20 - ZIP64_END_BYTES;
    const end64 = isAt(adjacent, ZIP64_END) ? adjacent : zip.uint(end - 12, 8);
    return directory(end64, zip.uint(end64 + 40, 8), zip.uint(end64 + 48, 8), zip.uint(end64 + 32, 8));
  }
  throw damaged("it has no zip directory");
}

/** Replaces each value that is too large for 32 bits by the next one of the zip64 extra field. */
function widen(values: number[], extra: Fields): number[] {
  if (!values.includes(SEE_ZIP64)) return values;
  let at = 0;
  while (extra.uint(at, 2) !== 1) at += 4 + extra.uint(at + 2, 2);
  let taken = 0;
  return values.map((value) => (value === SEE_ZIP64 ? extra.uint(at + 4 + 8 * taken++, 8) : value));
}

function inflate(packed: Uint8Array, size: number): Uint8Array | undefined {
  if (size > packed.length * MAX_DEFLATE_RATIO) return undefined;
  const bytes = new Uint8Array(size);
  let filled = 0;
  const stream = new Inflate((chunk) => {
    bytes.set(chunk, filled);
    filled += chunk.length;
  });
  try {
    for (let at = 0; at < packed.length; at += INFLATE_STEP)
      stream.push(packed.subarray(at, at + INFLATE_STEP), at + INFLATE_STEP >= packed.length);
  } catch {
    // Either the stream is invalid, or `set` found it longer than declared.
    return undefined;
  }
  return filled === size ? bytes : undefined;
}

/** Lists the files of a zip archive, zip64 included, without inflating any. */
export function listZip(bytes: Uint8Array): ZipMember[] {
  const zip = new Fields(bytes);
  const { start, count, prefix } = findDirectory(zip);
  if (count > MAX_MEMBERS)
    throw new PoplarError("limit-exceeded", `It has ${count} members; the limit is ${MAX_MEMBERS}.`);
  const members: ZipMember[] = [];
  let total = 0;
  for (let at = start; members.length < count; ) {
    if (zip.uint(at, 4) !== DIRECTORY_ENTRY) throw damaged("its zip directory is invalid");
    const [flags, method, checksum] = [zip.uint(at + 8, 2), zip.uint(at + 10, 2), zip.uint(at + 16, 4)];
    const [nameLength, extraLength, commentLength] = [28, 30, 32].map((field) => zip.uint(at + field, 2));
    const name = new TextDecoder().decode(zip.slice(at + 46, nameLength));
    const [size, packedSize, offset] = widen(
      [24, 20, 42].map((field) => zip.uint(at + field, 4)),
      new Fields(zip.slice(at + 46 + nameLength, extraLength)),
    );
    const header = prefix + offset;
    total += size;
    if (total > MAX_TENSOR_BYTES)
      throw new PoplarError("limit-exceeded", "Its members unpack to more than the limit of 2 GiB.");
    const read = (): Uint8Array => {
      if (flags & 1 || (method !== STORED && method !== DEFLATED))
        throw invalidFile(`${show(name)} is encrypted, or compressed in a way that NumPy does not use.`);
      if (zip.uint(header, 4) !== LOCAL_HEADER) throw damaged(`${show(name)} has no header`);
      const packed = zip.slice(header + 30 + zip.uint(header + 26, 2) + zip.uint(header + 28, 2), packedSize);
      const data = method === STORED ? packed : inflate(packed, size);
      if (data?.length !== size || crc32(data) !== checksum)
        throw damaged(`${show(name)} does not match its size or checksum`);
      return data;
    };
    members.push({ name, read });
    at += 46 + nameLength + extraLength + commentLength;
  }
  return members;
}
