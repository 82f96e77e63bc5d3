/**
 * The small functions that the stages put into users' code. They are defined in IR, so that they are inlined, and
 * what they seldom need is in the runtime. Their variables are WebAssembly globals, which each thread has to itself.
 */
import type { Module } from "./ir/module.js";

type Argument = string | number;

class Hook {
  constructor(
    readonly name: string,
    private readonly parameters: readonly string[],
    private readonly body: string,
  ) {}

  call(...args: Argument[]): string {
    const typed = this.parameters.map((parameter, i) => `${parameter.split(" ")[0]} ${args[i]}`);
    return `  call void @${this.name}(${typed.join(", ")})`;
  }

  get definition(): string {
    return `define internal void @${this.name}(${this.parameters.join(", ")}) alwaysinline nounwind {${this.body}\n  ret void\n}\n`;
  }
}

/** No memory can alias a global, but LLVM knows that only from these tags. Without them, no loop would vectorise. */
const TAGS = { root: "!4000000000", global: "!4000000001", memory: "!4000000002" };
const TYPES = { global: "!4000000003", memory: "!4000000004" };
const ALIAS_TAG = /, !tbaa(?:\.struct)? !\d+(?=(?:, !\S+ !\d+)*$)/gm;
const MEMORY_ACCESS = /^ {2}(?:%\S+ = load|store|call void @llvm\.mem(?:cpy|move|set)\.).*$/gm;
/** What `const` and `pure` leave. LLVM would drop calls that count, and not the same ones in each form. */
const MEMORY_EFFECTS = /(?<=^attributes #.*) memory\([^)]*\)/gm;

const read = (name: string, type: string): string =>
  `%${name} = load ${type}, ptr addrspace(1) @__emu_${name}, !tbaa ${TAGS.global}`;
const write = (name: string, type: string, value: string): string =>
  `store ${type} ${value}, ptr addrspace(1) @__emu_${name}, !tbaa ${TAGS.global}`;
const when = (condition: string, action: string): string => `
  %is = ${condition}
  br i1 %is, label %then, label %else
then:
  ${action}
  br label %else
else:`;

export const ADD_COUNT = new Hook(
  "__emu_add",
  ["i64 %cycles"],
  `
  ${read("count", "i64")}
  %more = add i64 %count, %cycles
  ${write("count", "i64", "%more")}`,
);

export const ADD_COUNT_BY_LENGTH = new Hook(
  "__emu_add_words",
  ["i32 %bytes", "i64 %perWord"],
  `
  %words = lshr i32 %bytes, 2
  %wide = zext i32 %words to i64
  %cycles = mul i64 %wide, %perWord
${ADD_COUNT.call("%cycles")}`,
);

/** Fails the vertex once it has passed `maxVertexCycles`. */
export const POLL = new Hook(
  "__emu_poll",
  ["i32 %site"],
  `
  ${read("count", "i64")}
  ${read("limit", "i64")}${when("icmp ugt i64 %count, %limit", "call void @__emu_too_long(i32 %site)")}`,
);

/** Gives a failure within a header, or within the runtime, the user's line. */
export const NOTE_LINE = new Hook("__emu_note", ["i32 %site"], `\n  ${write("line", "i32", "%site")}`);

/** What a worker calls to let the others run. A coroutine suspends there instead. */
export const YIELD = "__emu_yield";

/** Yields if another worker's clock is behind this one's. Any memory may have changed afterwards. */
export const TAKE_TURNS = new Hook(
  "__emu_take_turns",
  [],
  `
  ${read("count", "i64")}
  ${read("until", "i64")}${when("icmp ugt i64 %count, %until", `call void @${YIELD}()`)}`,
);

/** A loop that only waits reports after every so many turns. */
const TURNS_PER_REPORT = 1024;

export const COUNT_WAIT = new Hook(
  "__emu_wait",
  ["ptr %turns", "i32 %site"],
  `
  %before = load i64, ptr %turns
  %now = add i64 %before, 1
  store i64 %now, ptr %turns
  %within = urem i64 %now, ${TURNS_PER_REPORT}
  %first = icmp eq i64 %now, ${TURNS_PER_REPORT}
  %isFirst = zext i1 %first to i32${when("icmp eq i64 %within, 0", "call void @__emu_still_waiting(i32 %site, i32 %isFirst)")}`,
);

export const CHECK_STACK = "__emu_check_stack";

const HOOKS = [ADD_COUNT, ADD_COUNT_BY_LENGTH, POLL, NOTE_LINE, TAKE_TURNS, COUNT_WAIT];

const DEFINITIONS = `
@__emu_count = external addrspace(1) global i64
@__emu_limit = external addrspace(1) global i64
@__emu_until = external addrspace(1) global i64
@__emu_line = external addrspace(1) global i32
declare void @__emu_too_long(i32) cold noreturn nounwind
declare void @__emu_still_waiting(i32, i32) cold nounwind
declare void @${YIELD}() nounwind
declare void @${CHECK_STACK}(i32) nounwind
${HOOKS.map((hook) => hook.definition).join("")}
${TAGS.root} = !{!"emu"}
${(["global", "memory"] as const)
  .map(
    (kind) =>
      `${TYPES[kind]} = !{!"${kind}", ${TAGS.root}, i64 0}\n${TAGS[kind]} = !{${TYPES[kind]}, ${TYPES[kind]}, i64 0}`,
  )
  .join("\n")}
`;

/** Codelets read one type's bytes as another's, so the code that runs makes no use of strict aliasing. */
export function withoutAliasTags(module: Module): string {
  return String(module).replace(ALIAS_TAG, "").replace(MEMORY_EFFECTS, "");
}

export function withHooks(ir: string): string {
  return ir.replace(MEMORY_ACCESS, `$&, !tbaa ${TAGS.memory}`) + DEFINITIONS;
}
