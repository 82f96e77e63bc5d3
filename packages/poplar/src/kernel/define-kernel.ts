import { BoundedCache, getOrCreate } from "../base/memo.js";
import type { I32, Operand, V128, Value } from "../ir/builder.js";
import { type KernelCode, NARROW_LANES, WIDE_LANES } from "../ir/code.js";
import { forRange, when } from "../ir/control.js";
import { defineFunction, recordKernel } from "../ir/functions.js";
import { memory } from "../ir/memory.js";
import { i32 } from "../ir/scalar.js";
import { NUM_WORKERS } from "../target/architectures.js";
import { FLOAT, HALF, type Type } from "../target/type.js";
import {
  CURRENT_RECORD_BEFORE_SCRATCH,
  fieldOffset,
  type GeneratedCodelet,
  type KernelVariant,
  RECORD,
  recordBytes,
  TILE_CONTEXT,
} from "../vertex/codelet.js";
import type { FieldSpec, Fields } from "../vertex/fields.js";
import { type FieldInfo, type VertexKind, VertexType } from "../vertex/vertex-type.js";
import { printWasm } from "../wasm/print.js";
import { checkingObserver } from "./checks.js";
import { withKernel } from "./context.js";
import type { KernelObserver } from "./observer.js";
import { Pointer } from "./pointer.js";
import { randomLanes } from "./random.js";
import { emitSuspect } from "./suspects.js";

/** A list field, in a kernel. */
export interface PointerList {
  /** The number of rows. */
  readonly length: I32;
  row(index: Operand<"i32">): Pointer;
}

/** A scalar of state, in a kernel. */
export interface StateScalar {
  /** As an integer of at most 32 bits. */
  readonly int: I32;
  /** In every lane, as `Pointer.loadSplat` gives it. */
  splat(): V128;
}

type KernelField<S> =
  S extends FieldSpec<infer A, infer F>
    ? F extends "list"
      ? PointerList
      : [A, F] extends ["state", "scalar"]
        ? StateScalar
        : Pointer
    : never;

type FieldSize<S> =
  S extends FieldSpec<infer A, infer F>
    ? [A, F] extends ["state", "scalar"]
      ? number
      : A extends "state"
        ? ArrayLike<number>
        : { readonly length: number; readonly elements: number }
    : never;

export type KernelFields<F extends Fields> = { readonly [K in keyof F]: KernelField<F[K]> };

/** What an estimate sees: the value of state, and the size of each edge. A list's `length` counts rows. */
export type KernelSizes<F extends Fields> = { readonly [K in keyof F]: FieldSize<F[K]> };

/** What a kernel can ask of the tile that it runs on. */
export interface KernelTile {
  id(): I32;
  /** In a multi vertex, which worker this is. */
  readonly workerId: I32;
  /** Launches a worker from a supervisor. It runs at once, which is one of the orders that the hardware allows. */
  run(emitWorker: () => void): void;
  sync(): void;
  /** Adds to the estimate of a kernel whose `cycles` is `"dynamic"`. */
  addCycles(cycles: Operand<"i32">): void;
  /** Unless `index` is below `limit` or is `exempt`, a run warns, or has a finding if checked. The kernel must stay in bounds. */
  checkIndex(index: I32, limit: Operand<"i32">, exempt?: I32): void;
  /** `scratchBytes` of memory outside the tile, aligned to 16 and undefined on entry. It stands for registers. */
  scratch(type: Type): Pointer;
  /** Four values from the tile's random number generator. */
  random(): V128;
  /** Restarts that generator with a new key. */
  seedRandom(low: I32, high: I32): void;
}

export interface KernelDefinition<F extends Fields> {
  readonly name: string;
  /** `"supervisor"` unless given: one call does the work of the tile's six workers, and costs tile cycles. */
  readonly kind?: VertexKind;
  readonly fields: F;
  readonly constraints?: readonly string[];
  /** Generates the code. It runs once for each variant, so it must do the same each time. */
  emit(fields: KernelFields<F>, tile: KernelTile): void;
  /** Worker cycles for a plain vertex, and tile cycles for the other kinds. */
  readonly cycles: ((sizes: KernelSizes<F>) => number) | "dynamic";
  flops?(sizes: KernelSizes<F>): number;
  scratchBytes?(sizes: KernelSizes<F>): number;
  readonly codeBytes?: number;
}

interface Generated<Code> {
  readonly code: Code;
  /** Whether the code rounds to half. If not, one form serves both ways of rounding. */
  readonly rounds: boolean;
}

const kernels = new BoundedCache<string, VertexType>(4096);

/** Defines a library vertex, whose code is generated when an engine first needs it. */
export function defineKernel<const F extends Fields>(definition: KernelDefinition<F>): VertexType<F> {
  const {
    name,
    kind = "supervisor",
    fields,
    constraints = [],
    cycles,
    flops,
    scratchBytes,
    codeBytes,
  } = definition;
  const variants = new Map<string, Generated<Uint8Array>>();
  const generated = (variant: KernelVariant): Generated<Uint8Array> =>
    getOrCreate(variants, `${variant.isChecked} ${variant.stochasticRounding}`, () => {
      const { code, rounds } = generate(type, definition, variant, NARROW_LANES);
      return { code: printWasm(code), rounds };
    });
  const code = (variant: KernelVariant): Uint8Array => {
    const nearest = generated({ isChecked: variant.isChecked, stochasticRounding: false });
    return (nearest.rounds ? generated(variant) : nearest).code;
  };
  const rounds = (): boolean => generated({ isChecked: false, stochasticRounding: false }).rounds;
  const wideCode = (stochasticRounding: boolean): KernelCode =>
    generate(type, definition, { isChecked: false, stochasticRounding }, WIDE_LANES).code;
  const codelet: GeneratedCodelet = {
    language: "wasm",
    code,
    rounds,
    wideCode,
    cycles,
    flops,
    scratchBytes,
    codeBytes,
  };
  const type = new VertexType(name, kind, fields, constraints, codelet);
  return type;
}

/** `defineKernel`, once for each `key`, which must tell apart everything that `define` depends on. */
export function cachedKernel<const F extends Fields>(
  key: string,
  define: () => KernelDefinition<F>,
): VertexType<F> {
  return getOrCreate(kernels, key, () => defineKernel(define())) as VertexType<F>;
}

function bindField(field: FieldInfo, record: I32): Pointer | PointerList | StateScalar {
  const offset = fieldOffset(field.index);
  const { type } = field;
  if (field.access === "state" && field.form === "scalar") {
    const value = new Pointer(type, i32.add(record, offset), undefined);
    const isInt = type.size <= 4 && type !== FLOAT && type !== HALF;
    return { int: isInt ? value.loadInt() : value.load("i32"), splat: () => value.loadSplat() };
  }
  const edge = (pair: I32, at: number, row: I32 | undefined): Pointer => {
    const begin = memory.load("i32", pair, at);
    return new Pointer(type, begin, { field, row, begin, length: memory.load("i32", pair, at + 4) });
  };
  if (field.form !== "list") return edge(record, offset, undefined);
  const rows = memory.load("i32", record, offset);
  return {
    length: memory.load("i32", record, offset + 4),
    row: (index) => edge(i32.add(rows, i32.shl(index, 3)), 0, i32.add(index, 0)),
  };
}

function makeTile(
  record: I32,
  tileContext: I32,
  scratch: I32,
  workerId: I32,
  observer: KernelObserver | undefined,
): KernelTile {
  return {
    id: () => memory.load("i32", tileContext, TILE_CONTEXT.tile),
    workerId,
    run: (emitWorker) => (observer ? observer.worker(undefined, emitWorker) : emitWorker()),
    sync: () => observer?.sync(),
    addCycles: (cycles) =>
      memory.store("i32", record, i32.add(memory.load("i32", record, RECORD.cycles), cycles), RECORD.cycles),
    checkIndex(index, limit, exempt) {
      const report = (): void =>
        observer ? observer.indexOutOfRange(index, limit) : emitSuspect("indexOutOfRange");
      when(i32.ge_u(index, limit), () => (exempt ? when(i32.ne(index, exempt), report) : report()));
    },
    scratch: (type) => new Pointer(type, scratch, undefined),
    random: randomLanes,
    seedRandom(low, high) {
      memory.store("i32", tileContext, low, TILE_CONTEXT.key);
      memory.store("i32", tileContext, high, TILE_CONTEXT.key + 4);
      memory.store("i32", tileContext, 0, TILE_CONTEXT.counter);
    },
  };
}

function generate<F extends Fields>(
  type: VertexType<F>,
  definition: KernelDefinition<F>,
  { isChecked, stochasticRounding }: KernelVariant,
  widest: number,
): Generated<KernelCode> {
  const observer = isChecked ? checkingObserver() : undefined;
  let rounds = false;
  const onRounding = (): void => {
    rounds = true;
  };
  const emitVertex = (record: I32, tileContext: I32, scratch: I32): void => {
    if (definition.cycles === "dynamic") memory.store("i32", record, 0, RECORD.cycles);
    const fields = Object.fromEntries(
      type.fields.map((field) => [field.name, bindField(field, record)]),
    ) as KernelFields<F>;
    const emit = (workerId: Value<"i32">): void =>
      definition.emit(fields, makeTile(record, tileContext, scratch, workerId, observer));
    if (type.kind !== "multi") emit(i32.const(0));
    else forRange(0, NUM_WORKERS, 1, (id) => (observer ? observer.worker(id, () => emit(id)) : emit(id)));
  };
  // The vertex is a function of its own because the host swaps in optimised code only at a call.
  const vertex = defineFunction(type.name, ["i32", "i32"], undefined, (record, scratch) => {
    const tileContext = memory.load("i32", record, RECORD.context);
    const emitBody = (): void => emitVertex(record, tileContext, scratch);
    withKernel({ observer, stochasticRounding, tileContext, onRounding }, () =>
      observer ? observer.vertex(record, emitBody) : emitBody(),
    );
  });
  const run = defineFunction("run", ["i32", "i32", "i32"], undefined, (records, count, scratch) =>
    forRange(0, count, 1, (i) => {
      const record = i32.add(records, i32.mul(i, recordBytes(type.fields.length)));
      memory.store("i32", i32.sub(scratch, CURRENT_RECORD_BEFORE_SCRATCH), record);
      vertex(record, scratch);
    }),
  );
  const code = recordKernel(run, widest);
  return { code, rounds };
}
