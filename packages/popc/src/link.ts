/** Optimises the IR, and links it with the runtime and the C library. */
import { PoplarError } from "@emu/poplar";
import { NUM_WORKERS, nodeModule } from "@emu/poplar/internal";
import {
  BINARY_SCRATCH,
  CURRENT_RECORD_BEFORE_SCRATCH,
  HALF_OVERFLOWS,
  INITIALISE,
  LINKED_BASE,
  LONG_COUNT,
  MESSAGE,
  POINTER_ACCESS,
  RECORD,
  recordBytes,
  TILE_CONTEXT,
} from "@emu/poplar/internal/codelet";
import { COSTS } from "./cycles/costs.js";
import { CODE_FLAGS, packagePath, STACK_BYTES } from "./frontend.js";
import { splitList } from "./ir/syntax.js";
import { GUARD_BYTES } from "./limits/stack.js";
import { type Clang, type Outcome, PURPOSE } from "./toolchain.js";

/** For one thread, and the vertices of one type in a compute set. */
const MESSAGE_BYTES = { printing: 2 ** 23, silent: 2 ** 12 };
const ALLOCATORS = ["malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "sbrk"];

/** A loop's count is multiplied out after the loop. Added up inside, its 64 bits would limit a vector to two elements. */
const COUNT_AFTER_LOOPS = ["-mllvm", "-replexitval=noharduse"];
const LINK_FLAGS = [
  "-nostartfiles",
  "-lc++",
  "-lc++abi",
  "-Wl,--no-entry,--import-memory,--emit-relocs,--strip-debug,--error-limit=0",
  // The linker's own stack is not used. One this small fits below the data, where some linkers put it.
  `-Wl,--global-base=${LINKED_BASE},-z,stack-size=${LINKED_BASE}`,
  // A tile has no heap. This leaves any use of one undefined.
  ...ALLOCATORS.map((name) => `-Wl,--wrap=${name}`),
  ...["-o", "linked.wasm"],
];
const GIVE_ALL_FILES =
  "Codelets are linked when they are compiled, so also give the files that define these.";
const DECLARATION = /^(declare (?:!dbg !\d+ )?)(?![^@\n]*extern_weak)([^@\n]*@([^(]*)\()/gm;
const EXTERNAL = /^@(\S+) = external .*?\b(?:global|constant) (.*)$/gm;
/** The linker spells out a C++ name, so this finds only C's. */
const UNDEFINED = /(?<=undefined symbol: )\w+$/gm;

function messageBytes(prints: boolean): number {
  return prints ? MESSAGE_BYTES.printing : MESSAGE_BYTES.silent;
}

export function scratchBytes(prints: boolean): number {
  return BINARY_SCRATCH.messages + messageBytes(prints) + GUARD_BYTES + STACK_BYTES;
}

/** What the runtime knows of one entry. */
export interface EntryAbi {
  readonly numFields: number;
  readonly isPlain: boolean;
  readonly waits: boolean;
}

/** The header through which the runtime knows the engine's layouts, and the vertices. */
export function abiHeader(entries: readonly EntryAbi[], prints: boolean): string {
  const HALF_OVERFLOW = Object.fromEntries(HALF_OVERFLOWS.map((mode, i) => [mode, i]));
  const layouts = Object.entries({
    BINARY_SCRATCH,
    COSTS,
    HALF_OVERFLOW,
    LONG_COUNT,
    MESSAGE,
    POINTER_ACCESS,
    RECORD,
    TILE_CONTEXT,
  }).flatMap(([prefix, layout]) =>
    Object.entries(layout).map(([name, value]) => [`${prefix}_${name}`, value]),
  );
  const others = Object.entries({
    CURRENT_RECORD_BEFORE_SCRATCH,
    INITIALISE,
    NUM_WORKERS,
    MESSAGE_BYTES: messageBytes(prints),
    SCRATCH_BYTES: scratchBytes(prints),
    STACK_BYTES,
    "VERTICES(X)": entries
      .map(
        ({ numFields, isPlain, waits }, entry) => `X(${[entry, recordBytes(numFields), +isPlain, +waits]})`,
      )
      .join(" "),
  });
  return [...layouts, ...others].map(([name, value]) => `#define ${name} ${value}\n`).join("");
}

/** The linker makes a trap of a weak function that nothing defines. It crashes on such a variable, so that is defined. */
function withWeak(ir: string, symbols: ReadonlySet<string>): string {
  return ir
    .replace(DECLARATION, (text, start, rest, name) =>
      symbols.has(name) ? `${start}extern_weak ${rest}` : text,
    )
    .replace(EXTERNAL, (text, name, rest) =>
      symbols.has(name) ? `@${name} = global ${splitList(rest)[0]} zeroinitializer` : text,
    );
}

function unsupported(what: string): PoplarError {
  return new PoplarError("unsupported-code", `The codelets use ${what}.`);
}

export interface Linked {
  readonly binary: Uint8Array;
  /** The symbols that nothing defines, with those that were expected. A call of one is a trap. */
  readonly missing: ReadonlySet<string>;
}

/** `folder` holds abi.h. A symbol of C may be missing, since assembly may define it, and so may those of `expected`. */
export function link(
  clang: Clang,
  form: "fast" | "checked",
  ir: string,
  expected: ReadonlySet<string>,
  optimisation: string,
  folder: string,
): Linked {
  const { readFileSync, writeFileSync } = nodeModule("node:fs", PURPOSE);
  const { join } = nodeModule("node:path", PURPOSE);
  // The runtime moves the stack, which only optimised code survives.
  clang.check(
    [
      ...CODE_FLAGS,
      "-O2",
      "-fno-strict-aliasing",
      "-fno-builtin-printf",
      "-I.",
      "-c",
      packagePath(`runtime/${form}.c`),
      "-o",
      "runtime.o",
    ],
    folder,
  );
  const command = [
    ...CODE_FLAGS,
    "-Werror=frame-larger-than",
    optimisation,
    ...COUNT_AFTER_LOOPS,
    "runtime.o",
    "codelets.ll",
    ...LINK_FLAGS,
  ];
  const missing = new Set(expected);
  const attempt = (): Outcome => {
    writeFileSync(join(folder, "codelets.ll"), withWeak(ir, missing));
    return clang.run(command, folder);
  };
  let outcome = attempt();
  if (outcome.stderr.includes("__wrap_"))
    throw unsupported(
      "dynamic memory (malloc, new or a container that grows), but a tile has no heap. Use a fixed array, or an Output as scratch",
    );
  for (const symbol of outcome.stderr.match(UNDEFINED) ?? []) missing.add(symbol);
  if (missing.size > expected.size) outcome = attempt();
  if (!outcome.ok) {
    const advice = outcome.stderr.includes("undefined symbol") ? `\n${GIVE_ALL_FILES}` : "";
    throw new PoplarError("compile-failed", outcome.stderr.trim() + advice);
  }
  const linked = new Uint8Array(readFileSync(join(folder, "linked.wasm")));
  const system = WebAssembly.Module.imports(new WebAssembly.Module(linked)).filter(
    ({ module }) => module !== "env",
  );
  if (system.length > 0)
    throw unsupported(
      `the operating system (${system.map(({ name }) => name).join(", ")}), but a tile has none. printf is all that it can do`,
    );
  return { binary: linked, missing };
}
