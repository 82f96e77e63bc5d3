/** Takes one file from its source to LLVM's IR, with the code that runs each of its vertices. */
import { PoplarError } from "@emu/poplar";
import { nodeModule } from "@emu/poplar/internal";
import { findVertexClasses, type VertexClass } from "./classes.js";
import type { Flags } from "./flags.js";
import { markConstraints } from "./source.js";
import { replaceAssembly } from "./text/assembly.js";
import { parseDiagnostics, withoutHalfPromotions } from "./text/diagnostics.js";
import { scopeMacros } from "./text/pragmas.js";
import { repair } from "./text/repairs.js";
import { escapeRawStrings } from "./text/tokens.js";
import { type Clang, type Outcome, PURPOSE } from "./toolchain.js";

/** A file, with all that it includes. */
export interface Unit {
  readonly path: string;
  readonly text: string;
}

/** A folder or a file that ships in this package. */
export function packagePath(path: string): string {
  return nodeModule("node:url", PURPOSE).fileURLToPath(new URL(`../${path}`, import.meta.url));
}

/** The same bits on every host: no fused multiply-add, and no traps in conversions. */
export const CODE_FLAGS = ["-msimd128", "-mbulk-memory", "-mnontrapping-fptoint", "-ffp-contract=off"];
/** More than any tile has in all. */
const MAX_FRAME_BYTES = 2 ** 20;
export const STACK_BYTES = 2 * MAX_FRAME_BYTES;
const HALF_FLAGS = ["-Xclang", "-fnative-half-type", "-Xclang", "-fnative-half-arguments-and-returns"];
const CPP_FLAGS = ["-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics", "-fno-c++-static-destructors"];
/** Poplar's own attributes mean nothing to this clang. */
const QUIET = [
  "-Wno-unknown-attributes",
  "-Wno-ignored-attributes",
  "-Wno-unused-command-line-argument",
  "-Wno-gnu-line-marker",
];
/** What Graphcore's older clang lets pass. Not every clang knows all of these. */
const OLDER_RULES = [
  "-Wno-unknown-warning-option",
  "-Wno-register",
  "-Wno-vla-cxx-extension",
  "-Wno-enum-constexpr-conversion",
  "-Wno-c++11-narrowing-const-reference",
  "-Wno-missing-template-arg-list-after-template-kw",
];
/** With the assembly gone, nothing uses its inputs or sets its outputs. */
const WITHOUT_ASSEMBLY = ["-Wno-unused", "-Wno-unused-parameter", "-Wno-uninitialized", "-Wno-return-type"];
const LENIENT_PROMOTIONS = "-Wno-error=double-promotion";
export const NO_PASSES = ["-Xclang", "-disable-llvm-passes"];
const EMIT_IR = ["-S", "-emit-llvm", "-o", "-", ...NO_PASSES];
/** What `__attribute__((target("supervisor")))` leaves among a function's features. */
const THREAD_TARGET = /,\+(?:supervisor|worker)(?=[,"])/g;
const UNKNOWN_BUILTIN = /^(.*?): error: .*(?:unknown builtin|undeclared \w+) '(__builtin_\w+)'/m;

const isC = (path: string): boolean => path.endsWith(".c");

/** A unit's text as clang is given it. */
interface Source extends Unit {
  readonly hasAssembly: boolean;
  readonly isRepaired: boolean;
}

function sourceOf({ path, text }: Unit): Source {
  const plain = scopeMacros(escapeRawStrings(text));
  const replaced = replaceAssembly(plain);
  return { path, text: replaced, hasAssembly: replaced !== plain, isRepaired: false };
}

function failure(message: string): PoplarError {
  const builtin = UNKNOWN_BUILTIN.exec(message);
  if (!builtin) return new PoplarError("compile-failed", message);
  return new PoplarError(
    "unsupported-code",
    `${builtin[1]}: the builtin ${builtin[2]} is not supported. Write it in C++, or keep it under #ifdef __IPU__ and leave that undefined.`,
  );
}

export class Frontend {
  /** For each unit, the source that last compiled. */
  readonly #sources = new Map<Unit, Source>();

  constructor(
    private readonly clang: Clang,
    private readonly flags: Flags,
  ) {}

  preprocess(path: string): Unit {
    return { path, text: this.clang.check([...this.#sourceArguments(path), "-E", "-dD"]).stdout };
  }

  /** `folder` is for temporary files. */
  findClasses(unit: Unit, folder: string): VertexClass[] {
    if (isC(unit.path)) return [];
    const describe = ["-w", "-g", "-fstandalone-debug", "-fno-eliminate-unused-debug-types"];
    let constraints: string[][] = [];
    const mark = (text: string): string => {
      const found = markConstraints(text);
      constraints = found.constraints;
      return found.marked;
    };
    const { stdout } = this.#compile(unit, mark, describe, folder);
    return findVertexClasses(stdout, constraints);
  }

  /** The IR has not been optimised. `glue` reaches private fields. */
  emitIr(unit: Unit, glue: string, folder: string): { ir: string; warnings: string } {
    const emit = ["-gline-tables-only", "-fno-access-control", `-Wframe-larger-than=${MAX_FRAME_BYTES}`];
    const addGlue = (text: string): string => `${text}\n# 1 "<vertices>" 3\n${glue}`;
    const { stdout, stderr } = this.#compile(unit, addGlue, emit, folder);
    return { ir: stdout.replace(THREAD_TARGET, ""), warnings: stderr };
  }

  #arguments(path: string): string[] {
    const { optimisation, standard, language, warnings } = this.flags;
    return [
      ...CODE_FLAGS,
      ...HALF_FLAGS,
      ...(isC(path) ? [] : [standard, ...CPP_FLAGS]),
      optimisation,
      ...language,
      ...warnings,
      ...QUIET,
      ...OLDER_RULES,
    ];
  }

  #sourceArguments(path: string): string[] {
    return [
      ...this.#arguments(path),
      ...["-isystem", packagePath("include"), "-include", "ipu_builtins.h"],
      ...["-D__POPC__", "-D_LIBCPP_VERBOSE_ABORT(...)=__builtin_abort()", ...this.flags.preprocessor],
      ...["-x", isC(path) ? "c" : "c++", path],
    ];
  }

  /** Runs clang as if a half's promotion to float were no cause for a warning. */
  #run(args: readonly string[]): Outcome {
    const lenient = this.clang.run([...args, LENIENT_PROMOTIONS]);
    const stderr = withoutHalfPromotions(lenient.stderr);
    if (!lenient.ok || !stderr.includes("[-Wdouble-promotion]")) return { ...lenient, stderr };
    // clang knows best whether the user's flags make errors of those that remain.
    const strict = this.clang.run([...args, "-ferror-limit=0"]);
    return { ...strict, stderr: withoutHalfPromotions(strict.stderr) };
  }

  /** `complete` gives the text to compile, from the source's. */
  #compile(unit: Unit, complete: (text: string) => string, args: readonly string[], folder: string): Outcome {
    const file = nodeModule("node:path", PURPOSE).join(folder, isC(unit.path) ? "unit.i" : "unit.ii");
    let source = this.#sources.get(unit) ?? sourceOf(unit);
    const quiet = source.hasAssembly ? WITHOUT_ASSEMBLY : [];
    const failures: { source: Source; stderr: string; count: number }[] = [];
    for (;;) {
      nodeModule("node:fs", PURPOSE).writeFileSync(file, complete(source.text));
      const outcome = this.#run([...this.#arguments(unit.path), ...quiet, ...EMIT_IR, ...args, file]);
      if (outcome.ok) {
        this.#sources.set(unit, source);
        return outcome;
      }
      const errors = parseDiagnostics(outcome.stderr).filter(({ severity }) => severity === "error");
      failures.push({ source, stderr: outcome.stderr, count: errors.length });
      const text = repair(source.text, errors, packagePath("include"));
      if (text === undefined) break;
      source = { ...source, text, isRepaired: true };
    }
    const [nearest] = failures.sort((a, b) => a.count - b.count);
    throw failure((this.#errorsAsWritten(nearest.source) ?? nearest.stderr).trim());
  }

  /** The file itself gives a better message, with its macros unexpanded, unless it has errors that its source has not. */
  #errorsAsWritten({ path, hasAssembly, isRepaired }: Source): string | undefined {
    if (hasAssembly || isRepaired) return undefined;
    const { ok, stderr } = this.#run([...this.#sourceArguments(path), "-fsyntax-only"]);
    return ok ? undefined : stderr;
  }
}
