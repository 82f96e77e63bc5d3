/**
 * An executable as a cache keeps it: a header, the schema's document, its raw tables, and then the initial values. Only
 * the build that wrote an entry reads it. Fresh memory costs more than the disk does, so writing copies nothing, and
 * reading passes the initial values through one buffer on their way to the tiles.
 */
import { largest, roundUp, sum } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { ExecutableParts } from "../compiled/compiled-graph.js";
import type { KernelVariant } from "../vertex/codelet.js";
import { crc32 } from "./checksum.js";
import type { Json } from "./codec.js";
import { invalidExecutable } from "./container.js";
import { fromContents, toContents } from "./saved.js";

/** What the writer and the reader of an entry both have. */
export interface EntryContext {
  /** Must follow from all that the executable depends on, and from the other two members. */
  readonly key: string;
  /** The kernels that the engine starts with. */
  readonly variant: KernelVariant;
  /** The initial values that the reader can make again, which are not stored. */
  readonly known: {
    /** Plain JSON. */
    recipeOf(bytes: Uint8Array): object | undefined;
    /** May put the value in `room`, which begins its buffer and is as long as the value. */
    make(recipe: object, room: Uint8Array): Uint8Array;
  };
}

export interface EntryFile {
  readonly size: number;
  /** Returns how many bytes it has read, which may be fewer than `into` has room for. */
  read(into: Uint8Array, position: number): number;
}

/** An initial value: how the context makes it, or its place after the tables. */
type Value = { readonly length: number } & (
  | { readonly recipe: object }
  | { readonly at: number; readonly checksum: number }
);

interface Document {
  readonly key: string;
  readonly notes: unknown;
  readonly root: Json;
  readonly blobLengths: readonly number[];
  readonly values: readonly Value[];
}

/** In doubles. The checksum covers the document and the tables. */
const HEADER = { checksum: 0, documentBytes: 1, tablesEnd: 2, fileBytes: 3, bytes: 32 } as const;
const ALIGN = 8;
const PADDINGS = Array.from({ length: ALIGN }, (_, length) => new Uint8Array(length));

/** Describes each initial value, and lists the arrays that must be stored. */
function placeValues(
  initialValues: Iterable<Uint8Array>,
  known: EntryContext["known"],
): { values: Value[]; stored: Uint8Array[] } {
  const stored: Uint8Array[] = [];
  let end = 0;
  const place = (bytes: Uint8Array): Value => {
    const { length } = bytes;
    const recipe = known.recipeOf(bytes);
    if (recipe) return { length, recipe };
    stored.push(bytes);
    end += length;
    return { length, at: end - length, checksum: crc32(bytes) };
  };
  const placed = new Map<Uint8Array, Value>();
  return {
    values: Array.from(initialValues, (bytes) => getOrCreate(placed, bytes, () => place(bytes))),
    stored,
  };
}

/** `notes` is any JSON, for the reader. */
export function writeEntry(
  parts: ExecutableParts,
  { key, variant, known }: EntryContext,
  notes: unknown,
): Uint8Array[] {
  const { root, blobs } = toContents({ ...parts, initialValues: [] }, variant);
  const { values, stored } = placeValues(parts.initialValues, known);
  const document: Document = { key, notes, root, blobLengths: blobs.map(({ length }) => length), values };
  const text = new TextEncoder().encode(JSON.stringify(document));
  const front = [text, ...blobs]
    .flatMap((blob) => [blob, PADDINGS[roundUp(blob.length, ALIGN) - blob.length]])
    .filter(({ length }) => length > 0);

  const header = new Float64Array(HEADER.bytes / Float64Array.BYTES_PER_ELEMENT);
  header[HEADER.checksum] = front.reduce((checksum, part) => crc32(part, checksum), 0);
  header[HEADER.documentBytes] = text.length;
  header[HEADER.tablesEnd] = HEADER.bytes + sum(front.map(({ length }) => length));
  header[HEADER.fileBytes] = header[HEADER.tablesEnd] + sum(stored.map(({ length }) => length));
  return [new Uint8Array(header.buffer), ...front, ...stored];
}

function fill(file: EntryFile, bytes: Uint8Array, position: number): Uint8Array {
  try {
    for (let done = 0; done < bytes.length; ) {
      const count = file.read(bytes.subarray(done), position + done);
      if (count === 0) throw new RangeError("it is cut short");
      done += count;
    }
    return bytes;
  } catch (cause) {
    throw invalidExecutable(`cannot be read (${(cause as Error).message})`, cause);
  }
}

function verified(bytes: Uint8Array, checksum: number): Uint8Array {
  if (crc32(bytes) === checksum) return bytes;
  throw invalidExecutable("is damaged: its checksum does not match");
}

export function readEntry(
  file: EntryFile,
  { key, known }: EntryContext,
): { parts: ExecutableParts; notes: unknown } {
  const header = new Float64Array(fill(file, new Uint8Array(HEADER.bytes), 0).buffer);
  const tablesEnd = header[HEADER.tablesEnd];
  if (header[HEADER.fileBytes] !== file.size || !(tablesEnd >= HEADER.bytes && tablesEnd <= file.size))
    throw invalidExecutable("is not as long as its header says");
  const front = fill(file, new Uint8Array(tablesEnd - HEADER.bytes), HEADER.bytes);
  const text = verified(front, header[HEADER.checksum]).subarray(0, header[HEADER.documentBytes]);
  const { notes, root, blobLengths, values, ...document }: Document = JSON.parse(
    new TextDecoder().decode(text),
  );
  if (document.key !== key) throw invalidExecutable("is of another graph");

  let end = text.length;
  const blobs = blobLengths.map((length) => {
    end = roundUp(end, ALIGN) + length;
    return front.subarray(end - length, end);
  });
  function* readValues(): Iterator<Uint8Array> {
    const buffer = new Uint8Array(largest(values.map(({ length }) => length)));
    for (const value of values) {
      const room = buffer.subarray(0, value.length);
      yield "recipe" in value
        ? known.make(value.recipe, room)
        : verified(fill(file, room, tablesEnd + value.at), value.checksum);
    }
  }
  const initialValues = { [Symbol.iterator]: readValues };
  return { parts: { ...fromContents({ root, blobs }, [], true), initialValues, needsWholes: true }, notes };
}
