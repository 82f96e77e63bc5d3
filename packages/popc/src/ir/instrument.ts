/**
 * The checked form of a file: each load and store first has its pointer checked, and then uses the one that it is
 * given back. This is done before any optimisation, so the accesses are those that the user wrote.
 */
import { narrowLanes } from "./lanes.js";

const NAME = String.raw`[\w.$-]+|"[^"]*"`;
const POINTER = String.raw`(%[\w.$-]+|null|inttoptr \(i32 -?\d+ to ptr\))`;
const TYPE = String.raw`(<[^>]*>|\{[^}]*\}|\[[^\]]*\]|%"[^"]*"|[^\s,]+)`;
const ACCESS = new RegExp(
  String.raw`^(  (?:%\S+ = load|(store)) (?:volatile )?${TYPE}.*, ptr )${POINTER}(, align (\d+).*)$`,
);
const CALL = new RegExp(String.raw`^  (?:%\S+ = )?(?:tail )?call [^@]*?[@%](${NAME})\(`);
const POINTER_ARGUMENT = /\b(ptr(?: (?:[a-z_]+(?:\([^)]*\))?|\d+))* )(%[\w.$-]+)(?=[,)])/g;
const BULK = /^ {2}call void @llvm\.(memcpy|memmove|memset)\.[\w.]+\((.*), i1 (?:true|false)\)/;
const DEFINITION = new RegExp(`^define [^@]*@(${NAME})\\(`, "gm");
const DECLARATION = new RegExp(`^declare [^@]*@(${NAME})\\(`, "gm");

/** No access on an IPU needs more. */
const MAX_ALIGN = 8;

const RUNTIME = `
@__emu_site = external global i32
declare ptr @__emu_access(ptr, i32, i32, i32)
declare ptr @__emu_escape(ptr)
declare void @__emu_copy(ptr, ptr, i32)
declare void @__emu_fill(ptr, i8 signext, i32)
`;

function namesIn(ir: string, pattern: RegExp): string[] {
  return [...ir.matchAll(pattern)].map((match) => match[1]);
}

export function definedFunctions(ir: string): string[] {
  return namesIn(ir, DEFINITION);
}

/** `checkedFunctions` are those of all the files that are linked together. Any other is given real addresses. */
export function instrument(
  ir: string,
  checkedFunctions: ReadonlySet<string>,
  siteOf: (instruction: string) => number,
): string {
  const unchecked = new Set(
    namesIn(ir, DECLARATION).filter((name) => !checkedFunctions.has(name) && !name.startsWith("llvm.")),
  );
  const output: string[] = [];
  let locals = new Set<string>();
  let count = 0;
  const through = (call: string): string => {
    output.push(`  %checked.${++count} = call ptr ${call}`);
    return `%checked.${count}`;
  };
  // A library's header has no sites, so an access there is put down to the user's line that called it.
  const noteSite = (line: string): void => {
    const site = siteOf(line);
    if (site > 0) output.push(`  store volatile i32 ${site}, ptr @__emu_site`);
  };

  const rewrite = (line: string): string => {
    const access = ACCESS.exec(line);
    if (access) {
      const [, before, isStore, type, pointer, after, align] = access;
      if (locals.has(pointer)) return line;
      noteSite(line);
      const bytes = `ptrtoint (ptr getelementptr (${type}, ptr null, i32 1) to i32)`;
      return (
        before +
        through(
          `@__emu_access(ptr ${pointer}, i32 ${bytes}, i32 ${Math.min(Number(align), MAX_ALIGN)}, i32 ${isStore ? 1 : 0})`,
        ) +
        after
      );
    }
    const bulk = BULK.exec(line);
    const callee = CALL.exec(line)?.[1];
    if (callee === undefined || (!bulk && callee.startsWith("llvm."))) return line;
    noteSite(line);
    if (bulk) return `  call void @__emu_${bulk[1] === "memset" ? "fill" : "copy"}(${bulk[2]})`;
    if (!unchecked.has(callee)) return line;
    return line.replace(
      POINTER_ARGUMENT,
      (_, type, pointer) => type + through(`@__emu_escape(ptr ${pointer})`),
    );
  };

  for (const line of narrowLanes(ir).split("\n")) {
    if (line.startsWith("define ")) locals = new Set();
    const local = /^ {2}(%\S+) = alloca /.exec(line);
    if (local) locals.add(local[1]);
    output.push(line.startsWith("  ") ? rewrite(line) : line);
  }
  return output.join("\n") + RUNTIME;
}
