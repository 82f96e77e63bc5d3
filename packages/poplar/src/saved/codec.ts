/**
 * The terms in which the schema is written. A field is stored by its position and a choice by its number, so no
 * name of the program's reaches a file, and the compiler refuses a schema that misses a field or a choice.
 */
import { show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import type { ProfileValue } from "../debug/profile-value.js";
import { packWords, unpackWords } from "./words.js";

/** What JSON can hold. */
export type Json = ProfileValue;

export interface BlobWriter {
  /** Numbers each blob as it is first met. */
  readonly blobs: Map<ArrayBufferView, number>;
  /** Whether tables are stored as they lie in memory, which is larger and quicker than packing them. */
  readonly isRaw: boolean;
}

export interface BlobReader {
  /** Raw blobs are aligned, and become the result's arrays. Others are the caller's, and nothing may keep them. */
  readonly blobs: readonly Uint8Array[];
  readonly isRaw: boolean;
  readonly arrays: Map<number, ArrayBufferView>;
}

export interface Codec<T> {
  readonly write: (value: T, writer: BlobWriter) => Json;
  readonly read: (stored: Json, reader: BlobReader) => T;
}

type Codecs<T> = { readonly [K in keyof Required<T>]: Codec<T[K]> };

function expected(what: string, stored: Json): never {
  throw new TypeError(`Expected ${what}, but found ${show(stored)}.`);
}

function itemsOf(stored: Json): readonly Json[] {
  return Array.isArray(stored) ? stored : expected("a list", stored);
}

/** A value that JSON holds as it is. */
export function json<T extends Json>(type: "string" | "boolean" | "object"): Codec<T> {
  return {
    write: (value) => value,
    read: (stored) => (typeof stored === type ? (stored as T) : expected(`a JSON ${type}`, stored)),
  };
}

export const text = json<string>("string");
export const flag = json<boolean>("boolean");

/** JSON has no infinity, so that is stored as text. */
export const number: Codec<number> = {
  write: (value) => (Number.isFinite(value) ? value : String(value)),
  read: (stored) =>
    typeof stored === "number" || typeof stored === "string" ? Number(stored) : expected("a number", stored),
};

/** A `T` that is stored as an `S`. */
export function converted<T, S>(
  codec: Codec<S>,
  toStored: (value: T) => S,
  fromStored: (stored: S) => T,
): Codec<T> {
  return {
    write: (value, writer) => codec.write(toStored(value), writer),
    read: (stored, reader) => fromStored(codec.read(stored, reader)),
  };
}

/** `absent` is stored as null. */
export function or<T, A extends null | undefined>(absent: A, codec: Codec<T>): Codec<T | A> {
  return {
    write: (value, writer) => (value === absent ? null : codec.write(value as T, writer)),
    read: (stored, reader) => (stored === null ? absent : codec.read(stored, reader)),
  };
}

/** A field that a later version put at the end of its record. An earlier file has `fallback` for it. */
export function added<T>(fallback: T, codec: Codec<T>): Codec<T> {
  return {
    write: codec.write,
    read: (stored, reader) => (stored === undefined ? fallback : codec.read(stored, reader)),
  };
}

export function list<T>(codec: Codec<T>): Codec<readonly T[]> {
  return {
    write: (values, writer) => values.map((value) => codec.write(value, writer)),
    read: (stored, reader) => itemsOf(stored).map((item) => codec.read(item, reader)),
  };
}

/** A list of the fields' values, in the order in which `fields` has them. */
export function record<T>(fields: Codecs<T>): Codec<T> {
  const keys = Object.keys(fields) as (keyof T)[];
  return {
    write: (value, writer) => keys.map((key) => fields[key].write(value[key], writer)),
    read(stored, reader) {
      const items = itemsOf(stored);
      const result: Partial<T> = {};
      for (const [i, key] of keys.entries()) {
        const value = fields[key].read(items[i], reader);
        if (value !== undefined) result[key] = value;
      }
      return result as T;
    },
  };
}

/** A list of (name, value) pairs. */
export function byName<T>(codec: Codec<T>): Codec<ReadonlyMap<string, T>> {
  return converted(
    list(record<{ name: string; value: T }>({ name: text, value: codec })),
    (map: ReadonlyMap<string, T>) => Array.from(map, ([name, value]) => ({ name, value })),
    (pairs): ReadonlyMap<string, T> => new Map(pairs.map(({ name, value }) => [name, value])),
  );
}

export function choice<T extends string>(numbers: Readonly<Record<T, number>>): Codec<T> {
  const names = Object.keys(numbers) as T[];
  return {
    write: (value) => numbers[value],
    read: (stored) => names.find((name) => numbers[name] === stored) ?? expected("a known choice", stored),
  };
}

/** A pair: the number of the kind, and a record of the other fields. */
export function kinds<T extends { readonly kind: string }>(
  cases: {
    readonly [K in T["kind"]]: readonly [number, Codecs<Omit<Extract<T, { kind: K }>, "kind">>];
  },
): Codec<T> {
  const entries = Object.entries<readonly [number, object]>(cases);
  const kind = choice(Object.fromEntries(entries.map(([name, [tag]]) => [name, tag])));
  const others = Object.fromEntries(entries.map(([name, [, fields]]) => [name, record<object>(fields)]));
  return {
    write: (value, writer) => [kind.write(value.kind, writer), others[value.kind].write(value, writer)],
    read(stored, reader) {
      const [tag, fields] = itemsOf(stored);
      const name = kind.read(tag, reader);
      return { kind: name, ...others[name].read(fields, reader) } as T;
    },
  };
}

function numberOf(blob: ArrayBufferView, { blobs }: BlobWriter): number {
  return getOrCreate(blobs, blob, () => blobs.size);
}

function blobAt(stored: Json, { blobs }: BlobReader): Uint8Array {
  return blobs[stored as number] ?? expected("the number of a blob", stored);
}

/** One array that is met twice is stored once, and is one array again when read. */
function arrayAt<A extends ArrayBufferView>(
  stored: Json,
  reader: BlobReader,
  of: (blob: Uint8Array) => A,
): A {
  return getOrCreate(reader.arrays, stored as number, () => of(blobAt(stored, reader))) as A;
}

/** The number of a blob. */
export const bytes: Codec<Uint8Array> = {
  write: numberOf,
  read: (stored, reader) => arrayAt(stored, reader, (blob) => (reader.isRaw ? blob : new Uint8Array(blob))),
};

interface TableKind<A> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, byteOffset?: number, length?: number): A;
}

/**
 * A table of `columns` 32-bit words a row: its length in words, and the number of the blob that packs them. A raw
 * table is only the number of its blob.
 */
function table<A extends Int32Array | Uint32Array | Float64Array>(
  kind: TableKind<A>,
  columns: number,
): Codec<A> {
  const viewOf = ({ buffer, byteOffset, length }: Uint8Array): A =>
    new kind(buffer as ArrayBuffer, byteOffset, length / kind.BYTES_PER_ELEMENT);
  return {
    write(value, writer) {
      if (writer.isRaw) return numberOf(value, writer);
      const words = new Int32Array(value.buffer, value.byteOffset, value.byteLength / 4);
      return [words.length, numberOf(packWords(words, columns), writer)];
    },
    read(stored, reader) {
      if (reader.isRaw) return arrayAt(stored, reader, viewOf);
      const [length, blob] = itemsOf(stored);
      return new kind(
        unpackWords(blobAt(blob, reader), number.read(length, reader), columns).buffer as ArrayBuffer,
      );
    },
  };
}

export const int32s = (columns = 1): Codec<Int32Array> => table<Int32Array>(Int32Array, columns);
export const uint32s = (columns = 1): Codec<Uint32Array> => table<Uint32Array>(Uint32Array, columns);
export const float64s = (columns = 1): Codec<Float64Array> => table<Float64Array>(Float64Array, 2 * columns);

/** A long list of records of numbers, as a table with a column for each of `keys`. */
export function rows<K extends string>(...keys: K[]): Codec<readonly Readonly<Record<K, number>>[]> {
  const toTable = (records: readonly Record<K, number>[]): Float64Array => {
    const cells = new Float64Array(records.length * keys.length);
    let at = 0;
    for (const row of records) for (const key of keys) cells[at++] = row[key];
    return cells;
  };
  const fromTable = (cells: Float64Array): readonly Record<K, number>[] => {
    const records: Record<K, number>[] = [];
    for (let at = 0; at < cells.length; ) {
      const row = {} as Record<K, number>;
      for (const key of keys) row[key] = cells[at++];
      records.push(row);
    }
    return records;
  };
  return converted(float64s(keys.length), toTable, fromTable);
}
