/**
 * Makes the code of a worker that waits into one of LLVM's coroutines, which the runtime resumes in turn. Only a
 * coroutine's own body can suspend, so every function on the way to a turn is first inlined.
 */
import { TAKE_TURNS, YIELD } from "../hooks.js";
import { CallGraph } from "../ir/calls.js";
import { type IrFunction, isDynamicAlloca, linesOf, Module, prepend } from "../ir/module.js";
import { calleeOf, opcodeOf, targetsOf } from "../ir/syntax.js";
import type { Passes } from "../passes.js";

const START = [
  // Nothing uses the promise, but LLVM 19 crashes on a coroutine of C++ that has none.
  "  %emu.promise = alloca i32",
  "  %emu.id = call token @llvm.coro.id(i32 0, ptr %emu.promise, ptr null, ptr null)",
  "  %emu.bytes = call i32 @llvm.coro.size.i32()",
  "  %emu.align = call i32 @llvm.coro.align.i32()",
  "  %emu.frame = call ptr @__emu_frame(i32 %emu.bytes, i32 %emu.align)",
  "  %emu.handle = call ptr @llvm.coro.begin(token %emu.id, ptr %emu.frame)",
  // Unless the handle escapes, LLVM takes every store to the frame for dead.
  "  call void @__emu_started(ptr %emu.handle)",
];
const OUT = {
  label: "emu.out",
  lines: ["  %emu.ended = call i1 @llvm.coro.end(ptr %emu.handle, i1 false, token none)", "  ret void"],
};
const DEFINITIONS = `
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i32 @llvm.coro.size.i32()
declare i32 @llvm.coro.align.i32()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare i1 @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare ptr @__emu_frame(i32, i32)
declare void @__emu_started(ptr)
declare void @__emu_finished()
define void @__emu_continue(ptr %handle) {
  call void @llvm.coro.resume(ptr %handle)
  ret void
}
`;

function inlineTurns(module: Module, roots: readonly string[]): void {
  const calls = new CallGraph(module);
  const takesTurns = calls.reaching([TAKE_TURNS.name]);
  const recursive = calls.recursive();
  for (const fn of calls.functionsFrom(roots)) {
    if (!takesTurns.has(fn.name) || fn.name === TAKE_TURNS.name) continue;
    // A coroutine's frame has a fixed size.
    const staysApart = roots.includes(fn.name) || recursive.has(fn.name) || linesOf(fn).some(isDynamicAlloca);
    module.setInlining(fn, staysApart ? "noinline" : "alwaysinline");
  }
}

function makeCoroutine(module: Module, fn: IrFunction): void {
  fn.blocks.forEach(({ lines }, i) => {
    const [before = "", last] = [lines.at(-2), lines[lines.length - 1]];
    if (opcodeOf(last) === "ret")
      lines.splice(-1, 1, "  call void @__emu_finished()", `  br label %${OUT.label}`);
    else if (calleeOf(before) === YIELD)
      lines.splice(
        -2,
        2,
        `  %emu.why.${i} = call i8 @llvm.coro.suspend(token none, i1 false)`,
        `  switch i8 %emu.why.${i}, label %${OUT.label} [i8 0, label %${targetsOf(last)[0]}]`,
      );
  });
  prepend(fn.blocks[0], ...START);
  fn.blocks.push(OUT);
  module.setInlining(fn, "noinline", "presplitcoroutine ");
}

/** `roots` return nothing. A call of one then runs as far as the first turn that it gives up. */
export function withCoroutines(ir: string, roots: readonly string[], passes: Passes): string {
  if (roots.length === 0) return ir;
  const marked = new Module(ir);
  inlineTurns(marked, roots);
  const inlined = new Module(passes.optimise(String(marked), ["-O0"]));
  for (const root of roots) makeCoroutine(inlined, inlined.functions.get(root) as IrFunction);
  return inlined + DEFINITIONS;
}
