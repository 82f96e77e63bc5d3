/** Takes one file from its source to LLVM's IR, with the code that runs each of its vertices. */
import { PoplarError } from "@emu/poplar";
import { nodeModule } from "@emu/poplar/internal";
import { findVertexClasses, type VertexClass } from "./classes.js";
import type { Flags } from "./flags.js";
import { markConstraints } from "./source.js";
import { type Clang, PURPOSE } from "./toolchain.js";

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
const EMIT_IR = ["-S", "-emit-llvm", "-o", "-", "-Xclang", "-disable-llvm-passes"];
/** What `__attribute__((target("supervisor")))` leaves among a function's features. */
const THREAD_TARGET = /,\+(?:supervisor|worker)(?=[,"])/g;
const UNKNOWN_BUILTIN = /^(.*?): error: .*(?:unknown builtin|undeclared \w+) '(__builtin_\w+)'/m;

const isC = (path: string): boolean => path.endsWith(".c");

export class Frontend {
  constructor(
    private readonly clang: Clang,
    private readonly flags: Flags,
  ) {}

  preprocess(path: string): Unit {
    return { path, text: this.clang.check([...this.#sourceArguments(path), "-E"]).stdout };
  }

  /** `folder` is for temporary files. */
  findClasses({ path, text }: Unit, folder: string): VertexClass[] {
    if (isC(path)) return [];
    const { marked, constraints } = markConstraints(text);
    const describe = ["-w", "-g", "-fstandalone-debug", "-fno-eliminate-unused-debug-types"];
    return findVertexClasses(this.#compile({ path, text: marked }, describe, folder).stdout, constraints);
  }

  /** The IR has not been optimised. `glue` reaches private fields. */
  emitIr({ path, text }: Unit, glue: string, folder: string): { ir: string; warnings: string } {
    const emit = ["-gline-tables-only", "-fno-access-control", `-Wframe-larger-than=${MAX_FRAME_BYTES}`];
    const { stdout, stderr } = this.#compile(
      { path, text: `${text}\n# 1 "<vertices>" 3\n${glue}` },
      emit,
      folder,
    );
    return { ir: stdout.replace(THREAD_TARGET, ""), warnings: stderr };
  }

  #arguments(path: string): string[] {
    const { optimisation, standard, warnings } = this.flags;
    return [
      ...CODE_FLAGS,
      ...HALF_FLAGS,
      ...(isC(path) ? [] : [standard, ...CPP_FLAGS]),
      optimisation,
      ...warnings,
      ...QUIET,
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

  #compile(
    { path, text }: Unit,
    args: readonly string[],
    folder: string,
  ): { stdout: string; stderr: string } {
    const file = nodeModule("node:path", PURPOSE).join(folder, isC(path) ? "unit.i" : "unit.ii");
    nodeModule("node:fs", PURPOSE).writeFileSync(file, text);
    const outcome = this.clang.run([...this.#arguments(path), ...EMIT_IR, ...args, file]);
    if (outcome.ok) return outcome;
    // The file itself gives a better message, with the lines as they were written.
    const original = this.clang.run([...this.#sourceArguments(path), "-fsyntax-only"]);
    const message = (original.ok ? outcome : original).stderr.trim();
    const builtin = UNKNOWN_BUILTIN.exec(message);
    if (!builtin) throw new PoplarError("compile-failed", message);
    throw new PoplarError(
      "unsupported-code",
      `${builtin[1]}: the builtin ${builtin[2]} is not supported. Put it under #ifdef __IPU__, with C++ in the #else.`,
    );
  }
}
