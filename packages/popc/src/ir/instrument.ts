/**
 * The checked form of a module: each load and store first has its pointer checked, and then uses the one that it is
 * given back. This is done before any optimisation, so the accesses are those that the user wrote.
 */
import { POINTER_ACCESS } from "@emu/poplar/internal/codelet";
import { narrowLanes } from "./lanes.js";
import type { Sites } from "./lines.js";
import { type IrFunction, linesOf, Module, rewrite } from "./module.js";
import { type Access, accessOf, argumentsOf, calleeOf, opcodeOf, resultOf } from "./syntax.js";

const POINTER_ARGUMENT = /\b(ptr(?: (?:[a-z_]+(?:\([^)]*\))?|\d+))* )(%[\w.$-]+)(?=[,)])/g;
const BY_VALUE = /\b(ptr [^,]*?\bbyval\(((?:%"[^"]*"|[^)])*)\)[^,%]*)(%[\w.$-]+)(?=[,)])/g;
const BULK = /^llvm\.mem(cpy|move|set)\./;
/** The intrinsics that take a pointer, and touch no memory of the user's through it. */
const TOUCHES_NOTHING =
  /^llvm\.(?:lifetime|invariant|launder|strip|stack|va_|objectsize|is\.constant|ptrmask|prefetch|ptr\.annotation|var\.annotation|assume|dbg|threadlocal)/;
/** The runtime's own functions, and those that print. */
const NEEDS_NO_WARNING = /^(?:__emu_|__assert_fail|__cxa_|v?printf$|puts$|nan[fl]?$)/;
/** The functions of libm that write a second result through each pointer, and the type of that result. */
const SECOND_RESULT = new Map([
  ...["frexp", "frexpf", "remquo", "remquof", "modff", "sincosf"].map((name) => [name, "i32"] as const),
  ...["modf", "sincos"].map((name) => [name, "i64"] as const),
]);

/** No access on an IPU needs more. */
const MAX_ALIGN = 8;

const RUNTIME = `
@__emu_site = external global i32
declare ptr @__emu_access(ptr, i32, i32, i32)
declare ptr @__emu_escape(ptr)
declare void @__emu_copy(ptr, ptr, i32)
declare void @__emu_fill(ptr, i8 signext, i32)
`;

export interface Instrumented {
  readonly ir: string;
  /** The intrinsics and the library's functions that are given pointers, and may use them unchecked. */
  readonly unchecked: ReadonlySet<string>;
}

class Instrumenter {
  readonly unchecked = new Set<string>();
  /** The functions outside the module, which are given real addresses. */
  readonly #library: ReadonlySet<string>;
  #before: string[] = [];
  #count = 0;

  constructor(
    module: Module,
    private readonly sites: Sites,
  ) {
    this.#library = new Set(module.declarations());
  }

  function(fn: IrFunction, hasHandshakes: boolean): void {
    const locals = new Set(
      linesOf(fn)
        .filter((line) => opcodeOf(line) === "alloca")
        .map(resultOf),
    );
    rewrite(fn, (line) => {
      const access = accessOf(line);
      const checked = access ? this.#access(line, access, locals, hasHandshakes) : this.#call(line);
      return [...this.#before.splice(0), checked];
    });
  }

  #access(line: string, access: Access, locals: ReadonlySet<string>, hasHandshakes: boolean): string {
    const { pointer, type, align, reads, writes } = access;
    const handshake = hasHandshakes && access.isVolatile ? POINTER_ACCESS.handshake : 0;
    if (locals.has(pointer) || (pointer.includes("@") && !handshake)) return line;
    this.#noteSite(line);
    if (reads && writes) this.#check(pointer, type, align, handshake);
    const real = this.#check(pointer, type, align, handshake | (writes ? POINTER_ACCESS.write : 0));
    // The same pointer may also be the value that is stored.
    const at =
      opcodeOf(line) === "store" ? line.lastIndexOf(`ptr ${pointer}`) : line.indexOf(`ptr ${pointer}`);
    return `${line.slice(0, at)}ptr ${real}${line.slice(at + `ptr ${pointer}`.length)}`;
  }

  #call(line: string): string {
    const callee = calleeOf(line);
    if (callee === "" || TOUCHES_NOTHING.test(callee)) return line;
    const bulk = BULK.exec(callee)?.[1];
    const takesPointer = line.search(POINTER_ARGUMENT) >= 0;
    if (callee.startsWith("llvm.") && !takesPointer && !bulk) return line;
    this.#noteSite(line);
    if (bulk) {
      const [to, from, length] = argumentsOf(line);
      return `  call void @__emu_${bulk === "set" ? "fill" : "copy"}(${to}, ${from}, ${this.#word(length)})`;
    }
    // The call itself copies a struct that is passed by value.
    if (!this.#library.has(callee))
      return line.replace(BY_VALUE, (_, before, type, pointer) => before + this.#check(pointer, type, 1, 0));

    const result = SECOND_RESULT.get(callee);
    if (takesPointer && !result && !NEEDS_NO_WARNING.test(callee)) this.unchecked.add(callee);
    const realOf = (pointer: string): string =>
      result
        ? this.#check(pointer, result, 1, POINTER_ACCESS.write)
        : this.#value(`call ptr @__emu_escape(ptr ${pointer})`);
    return line.replace(POINTER_ARGUMENT, (_, type, pointer) => type + realOf(pointer));
  }

  #word(length: string): string {
    return length.startsWith("i32") ? length : `i32 ${this.#value(`trunc ${length} to i32`)}`;
  }

  #check(pointer: string, type: string, align: number, kind: number): string {
    const bytes = `ptrtoint (ptr getelementptr (${type}, ptr null, i32 1) to i32)`;
    return this.#value(
      `call ptr @__emu_access(ptr ${pointer}, i32 ${bytes}, i32 ${Math.min(align, MAX_ALIGN)}, i32 ${kind})`,
    );
  }

  #value(instruction: string): string {
    this.#before.push(`  %checked.${++this.#count} = ${instruction}`);
    return `%checked.${this.#count}`;
  }

  /** A library's header has no sites, so an access there is put down to the user's line that called it. */
  #noteSite(line: string): void {
    const site = this.sites.of(line);
    if (site > 0) this.#before.push(`  store volatile i32 ${site}, ptr @__emu_site`);
  }
}

/** In the functions `handshaking`, a `volatile` access is a handshake. */
export function instrument(ir: string, handshaking: ReadonlySet<string>, sites: Sites): Instrumented {
  const module = new Module(narrowLanes(ir));
  const instrumenter = new Instrumenter(module, sites);
  for (const fn of module.functions.values()) instrumenter.function(fn, handshaking.has(fn.name));
  return { ir: module + RUNTIME, unchecked: instrumenter.unchecked };
}
