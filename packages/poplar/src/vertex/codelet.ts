/** The code behind a vertex type, and the record through which it gets its fields. */
import type { KernelVariant } from "../kernel/variant.js";
import type { CodeletBinary } from "./binary.js";
import type { FieldInfo } from "./vertex-type.js";

/**
 * A vertex's record, in 32-bit words: the address of its tile's context; its cycles, where they follow the data;
 * then two words a field. An edge or a vector of state is (address, length). A list is (address, rows), the
 * address being that of one such pair a row. A scalar of state is its own bytes.
 */
export const RECORD = { context: 0, cycles: 4, fields: 8, bytesPerField: 8 } as const;

/** A tile's context: its number, and the key and position of its random number generator. */
export const TILE_CONTEXT = { tile: 0, key: 4, counter: 12, bytes: 16 } as const;

/** `run` keeps the address of the record in hand this many bytes before its scratch, so that a trap can be placed. */
export const CURRENT_RECORD_BEFORE_SCRATCH = 4;

export function recordBytes(numFields: number): number {
  return RECORD.fields + numFields * RECORD.bytesPerField;
}

export function fieldOffset(index: number): number {
  return RECORD.fields + index * RECORD.bytesPerField;
}

/** Visits the elements of one field of a record: once, or once for each row of a list. */
export function forEachRow(
  words: Uint32Array,
  record: number,
  field: FieldInfo,
  visit: (address: number, length: number, row: number | undefined) => void,
): void {
  const slot = record + fieldOffset(field.index);
  const first = words[slot / 4];
  const count = words[slot / 4 + 1];
  if (field.form === "list")
    for (let row = 0; row < count; row++)
      visit(words[first / 4 + 2 * row], words[first / 4 + 2 * row + 1], row);
  else if (field.access === "state" && field.form === "scalar") visit(slot, 1, undefined);
  else visit(first, count, undefined);
}

/** A user's TypeScript, which runs on the calling thread. */
export interface ScriptCodelet {
  readonly language: "typescript";
  readonly compute: (fields: never, context: never) => unknown;
  readonly cycles: ((fields: never) => number) | undefined;
}

/** WebAssembly that exports `run(records, count, scratch)`, which runs a whole table of vertices. */
interface WasmCode {
  readonly language: "wasm";
  /** Whether it is known to touch its edges only, so that an unchecked run may skip copies for it. */
  readonly trusted: boolean;
  /** From each field's length or value. `"dynamic"` where the code leaves the count in its record. */
  readonly cycles: ((sizes: never) => number) | "dynamic" | undefined;
  readonly flops: ((sizes: never) => number) | undefined;
  readonly scratchBytes: ((sizes: never) => number) | undefined;
  /** An estimate of its size on an IPU. */
  readonly codeBytes: number;
}

/** A library's kernel, which is generated for each variant. */
export interface GeneratedCodelet extends WasmCode {
  readonly binary?: undefined;
  compile(variant: KernelVariant): WebAssembly.Module;
}

/** One entry of what a compiler made. */
export interface CompiledCodelet extends WasmCode {
  readonly binary: CodeletBinary;
  readonly entry: number;
}

export type WasmCodelet = GeneratedCodelet | CompiledCodelet;

export type Codelet = ScriptCodelet | WasmCodelet;
