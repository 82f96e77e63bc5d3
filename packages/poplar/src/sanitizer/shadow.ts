import { IntList } from "../base/int-list.js";
import { getOrCreate } from "../base/memo.js";
import { DEFINED, MAILBOX } from "../kernel/mailbox.js";
import type { Image } from "../link/image.js";
import type { VertexRecords } from "../link/vertices.js";
import { forEachRow } from "../vertex/codelet.js";
import type { Access } from "../vertex/fields.js";

type Range = readonly [begin: number, end: number];

/** The (begin, end) pairs of a group's Outputs, less the bytes that the same vertex also has as an Input. */
function outputRanges(words: Uint32Array, { type, address, count, recordBytes }: VertexRecords): Uint32Array {
  const result = new IntList();
  const add = (begin: number, end: number): void => {
    if (begin >= end) return;
    if (result.data[result.length - 1] >>> 0 === begin) result.length--;
    else result.push(begin);
    result.push(end);
  };
  const rangesOf = (record: number, access: Access): Range[] => {
    const ranges: Range[] = [];
    for (const field of type.fields) {
      if (field.access === access)
        forEachRow(words, record, field, (begin, length) =>
          ranges.push([begin, begin + length * field.type.size]),
        );
    }
    return ranges;
  };
  for (let vertex = 0; vertex < count; vertex++) {
    const record = address + vertex * recordBytes;
    const inputs = rangesOf(record, "input");
    for (const [begin, end] of rangesOf(record, "output")) {
      let next = begin;
      for (const alias of inputs
        .filter((input) => input[0] < end && input[1] > begin)
        .sort((a, b) => a[0] - b[0])) {
        add(next, alias[0]);
        next = Math.max(next, alias[1]);
      }
      add(next, end);
    }
  }
  return new Uint32Array(result.toArray().buffer);
}

/** One byte for each byte of an image's tiles, which says whether that holds a value. */
export class Shadow {
  /** The image's whole memory, once it has one. */
  bytes: Uint8Array = new Uint8Array(0);
  words: Uint32Array = new Uint32Array(0);
  readonly #outputs = new Map<VertexRecords, Uint32Array>();

  constructor(
    private readonly image: Image,
    /** What to add to an address to find its shadow. */
    private readonly offset: number,
  ) {}

  attach(bytes: Uint8Array, words: Uint32Array, checksFloats: boolean): void {
    this.bytes = bytes;
    this.words = words;
    words[MAILBOX.shadow / 4] = this.offset;
    words[MAILBOX.checksFloats / 4] = Number(checksFloats);
  }

  /** Whether some bytes lie in the tiles, and so have a shadow. */
  covers(address: number, count: number): boolean {
    return address >= this.image.tilesBegin && address + count <= this.image.tilesEnd;
  }

  /** The shadows of some bytes. */
  of(address: number, count: number): Uint8Array {
    return this.bytes.subarray(address + this.offset, address + this.offset + count);
  }

  /** The address of the first of some bytes that holds no value, or −1. */
  findUndefined(address: number, count: number): number {
    const { bytes, offset } = this;
    for (let at = address; at < address + count; at++) if (bytes[at + offset] !== DEFINED) return at;
    return -1;
  }

  define(address: number, count: number): void {
    const { bytes, offset } = this;
    for (let at = address + offset, end = at + count; at < end; at++) bytes[at] = DEFINED;
  }

  holdsNothing(address: number, count: number): boolean {
    return !this.of(address, count).includes(DEFINED);
  }

  copy(to: number, from: number, count: number): void {
    this.bytes.copyWithin(to + this.offset, from + this.offset, from + this.offset + count);
  }

  /** Sets the shadows of a group's Outputs. */
  fillOutputs(records: VertexRecords, value: number): void {
    const { bytes, offset } = this;
    const ranges = this.#outputsOf(records);
    for (let i = 0; i < ranges.length; i += 2) bytes.fill(value, ranges[i] + offset, ranges[i + 1] + offset);
  }

  outputsInclude(records: VertexRecords, value: number): boolean {
    const ranges = this.#outputsOf(records);
    for (let i = 0; i < ranges.length; i += 2)
      if (this.of(ranges[i], ranges[i + 1] - ranges[i]).includes(value)) return true;
    return false;
  }

  replaceInOutputs(records: VertexRecords, value: number, replacement: number): void {
    const { bytes, offset } = this;
    const ranges = this.#outputsOf(records);
    for (let i = 0; i < ranges.length; i += 2)
      for (let at = ranges[i] + offset; at < ranges[i + 1] + offset; at++)
        if (bytes[at] === value) bytes[at] = replacement;
  }

  #outputsOf(records: VertexRecords): Uint32Array {
    return getOrCreate(this.#outputs, records, () => outputRanges(this.words, records));
  }
}
