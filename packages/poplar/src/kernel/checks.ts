/**
 * The checked form of a generated kernel. WebAssembly passes an access that is plainly fine, and hands any other
 * to the sanitizer's rules, which alone decide what is a fault.
 */
import { getOrCreate } from "../base/memo.js";
import { type I32, mutable, type Operand, type V128 } from "../ir/builder.js";
import { block, when } from "../ir/control.js";
import { defineFunction, importFunction, type KernelFunction } from "../ir/functions.js";
import { memory } from "../ir/memory.js";
import { i32, i64, select } from "../ir/scalar.js";
import { f32x4, i8x16, v128 } from "../ir/vector.js";
import { NUM_WORKERS } from "../target/architectures.js";
import type { FieldInfo } from "../vertex/vertex-type.js";
import { ACCESS, DEFINED, MAILBOX, NO_ROW, ROUNDED } from "./mailbox.js";
import type { KernelObserver, MemoryAccess } from "./observer.js";

const host = {
  /** (kind, address, bytes, align, field, row, begin, length), and whether the access may be made. */
  access: importFunction("access", ["i32", "i32", "i32", "i32", "i32", "i32", "i32", "i32"], "i32"),
  index: importFunction("index", ["i32", "i32"], undefined),
  enter: importFunction("enter", ["i32"], undefined),
  leave: importFunction("leave", [], undefined),
  launch: importFunction("launch", [], undefined),
  join: importFunction("join", [], undefined),
  sync: importFunction("sync", [], undefined),
};

/** The functions that a checked kernel imports. */
export type CheckImports = Record<keyof typeof host, (...args: number[]) => unknown>;

const ALL_DEFINED = -1;

const mailbox = (name: keyof typeof MAILBOX): I32 => memory.load("i32", 0, MAILBOX[name]);
const shadowOf = (address: I32): I32 => i32.add(address, mailbox("shadow"));

function isUndefined(shadow: I32, bytes: number): I32 {
  if (bytes === 16) return v128.any_true(v128.not(memory.load("v128", shadow)));
  if (bytes === 8) return i64.ne(memory.load("i64", shadow), ALL_DEFINED);
  return i32.ne(memory.load(bytes === 4 ? "i32" : bytes === 2 ? "i16" : "i8", shadow), ALL_DEFINED);
}

function define(shadow: I32, bytes: number): void {
  if (bytes === 16) memory.store("v128", shadow, i8x16.const(DEFINED));
  else memory.store(`i${(bytes * 8) as 8 | 16 | 32 | 64}`, shadow, ALL_DEFINED);
}

/** What is known of an access as its code is generated. A copy has no `width`. */
interface Shape {
  readonly kind: number;
  readonly field: FieldInfo;
  readonly width: number | undefined;
  readonly align: number;
}

/** The address, then the begin, length and row of its edge, then the bytes. */
type Operands = [I32, I32, I32, Operand<"i32">, Operand<"i32">];

/** Emits the check of one access, and returns the address to use. */
function emitGuard(
  { kind, field, width, align }: Shape,
  ...[address, begin, length, row, bytes]: Operands
): I32 {
  const isWrite = (kind & ACCESS.write) !== 0;
  const result = mutable(address);
  block((done) => {
    block((doubt) => {
      if (isWrite && field.access === "input") doubt();
      const size = i32.mul(length, field.type.size);
      const offset = i32.sub(address, begin);
      doubt(i32.gt_u(offset, size));
      doubt(i32.lt_u(i32.sub(size, offset), width ?? bytes));
      doubt(mailbox("concurrent"));
      if (align > 1) doubt(i32.and(address, align - 1));
      if (width !== undefined && field.access !== "state") {
        if (isWrite) define(shadowOf(address), width);
        else doubt(isUndefined(shadowOf(address), width));
      }
      done();
    });
    const allowed = host.access(kind, address, bytes, align, field.index, row, begin, length);
    result.set(select(allowed, address, isWrite ? MAILBOX.sink : MAILBOX.zeros));
  });
  return result;
}

/** An inline check runs twice as fast as a call of one, but is slow to compile. So only this many reads get one. */
const MAX_INLINE_READS = 512;

const guards = new Map<string, KernelFunction<["i32", "i32", "i32", "i32", "i32"], "i32">>();

function guard(kind: number, { origin, address, bytes, align }: MemoryAccess, inline = false): I32 {
  const { field, begin, length, row = NO_ROW } = origin;
  const shape = { kind, field, width: kind & ACCESS.copy ? undefined : (bytes as number), align };
  const operands: Operands = [address, begin, length, row, bytes];
  if (inline) return emitGuard(shape, ...operands);
  const name = `guard ${kind} ${field.index} ${field.access} ${field.type.size} ${shape.width} ${align}`;
  return getOrCreate(guards, name, () =>
    defineFunction(name, ["i32", "i32", "i32", "i32", "i32"], "i32", (...params) =>
      emitGuard(shape, ...params),
    ),
  )(...operands);
}

/** Emitted in line: a call, even one that is not made, has the loop around it keep its values on the stack. */
function noteOverflow(value: V128, overflows: V128): void {
  const isInfinite = f32x4.eq(f32x4.abs(value), Infinity);
  const finite = i32.mul(v128.any_true(v128.andnot(overflows, isInfinite)), ROUNDED.finite);
  const infinite = i32.mul(v128.any_true(isInfinite), ROUNDED.infinite);
  memory.store("i32", 0, i32.or(mailbox("rounded"), i32.or(finite, infinite)), MAILBOX.rounded);
}

export function checkingObserver(): KernelObserver {
  let reads = 0;
  return {
    vertex(record, emitBody) {
      reads = 0;
      memory.store("i32", 0, record, MAILBOX.record);
      when(mailbox("checksFloats"), () => host.enter(record));
      emitBody();
      when(i32.or(mailbox("checksFloats"), mailbox("concurrent")), host.leave);
    },
    worker(workerId, emitBody) {
      host.launch();
      emitBody();
      host.join();
      if (workerId) when(i32.eq(workerId, NUM_WORKERS - 1), host.sync);
    },
    sync: host.sync,
    access: (direction, access) =>
      guard(ACCESS[direction], access, direction === "read" && reads++ < MAX_INLINE_READS),
    copy(to, from, emitCopy) {
      const source = guard(ACCESS.copy, from);
      const destination = guard(ACCESS.copy | ACCESS.write, to);
      when(i32.and(i32.eq(source, from.address), i32.eq(destination, to.address)), () => {
        emitCopy();
        if (to.origin.field.access === "state") return;
        if (from.origin.field.access === "state") memory.fill(shadowOf(destination), DEFINED, to.bytes);
        else memory.copy(shadowOf(destination), shadowOf(source), to.bytes);
      });
    },
    indexOutOfRange: host.index,
    halfOverflow: noteOverflow,
  };
}
