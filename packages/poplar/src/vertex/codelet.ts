/**
 * The code behind a vertex type, and the record through which the code gets its fields. Saved executables carry
 * code that relies on every layout here, so none may change.
 */
import type { KernelCode } from "../ir/code.js";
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

/** The address of the float that a kernel gives a half that overflows. It lies below the start of every image. */
export const HALF_OVERFLOW_ADDRESS = 896;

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
  /** From each field's length or value. `"dynamic"` where the code leaves the count in its record. */
  readonly cycles?: ((sizes: never) => number) | "dynamic";
  /** Only the compiler asks for these estimates, so a codelet from a saved executable has none. */
  readonly flops?: (sizes: never) => number;
  readonly scratchBytes?: (sizes: never) => number;
  /** The code's size on an IPU. */
  readonly codeBytes?: number;
}

/** Everything outside a kernel's definition that changes its code. A saved executable carries every variant. */
export interface KernelVariant {
  readonly isChecked: boolean;
  readonly stochasticRounding: boolean;
}

/** A library's kernel. It is known to touch its edges only, so an unchecked run may skip copies for it. */
export interface GeneratedCodelet extends WasmCode {
  readonly binary?: undefined;
  /** A module's bytes, for an unshared memory. Equal variants get the same array. */
  code(variant: KernelVariant): Uint8Array;
  /** Whether the code rounds to half. Known for the kernels of whole forms. */
  readonly rounds?: () => boolean;
  /** The unchecked form, recorded with wide vectors. Code from a saved executable has none, and never runs natively. */
  readonly wideCode?: ((stochasticRounding: boolean) => KernelCode) | undefined;
  /** Whether the checked form takes any shadow but 0 for a value, as in a saved executable of version 1. */
  readonly predatesMarks?: boolean;
}

/** One entry of what a compiler made. */
export interface CompiledCodelet extends WasmCode {
  readonly binary: CodeletBinary;
  readonly entry: number;
  /**
   * Whether the code counts its cycles as it runs, and leaves them in its record: a worker's for a plain vertex, else
   * the tile's. Code from a codelets file of version 1 does not.
   */
  readonly isCounted?: boolean;
  /** An estimate of the stack that one worker, or a supervisor, needs on an IPU. */
  readonly stackBytes?: number;
  /** Why no vertex of this type can run, and what to do: the rest of a sentence that starts with the vertex. */
  readonly refusal?: string;
}

export type WasmCodelet = GeneratedCodelet | CompiledCodelet;

export type Codelet = ScriptCodelet | WasmCodelet;

export function isGenerated(codelet: Codelet): codelet is GeneratedCodelet {
  return codelet.language === "wasm" && !codelet.binary;
}

export function isCounted(codelet: Codelet): boolean {
  return codelet.language === "wasm" && codelet.binary !== undefined && codelet.isCounted === true;
}

/** Whether a vertex's cycles are known only once the vertex has run. */
export function countsCycles({ language, cycles }: Codelet): boolean {
  return language === "typescript" ? cycles !== undefined : cycles === "dynamic";
}
