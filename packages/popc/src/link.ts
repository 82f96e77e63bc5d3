/** Optimises the IR of all the files, and links it with the runtime and the C library. */
import { PoplarError } from "@emu/poplar";
import { NUM_WORKERS, nodeModule } from "@emu/poplar/internal";
import {
  BINARY_SCRATCH,
  CURRENT_RECORD_BEFORE_SCRATCH,
  HALF_OVERFLOWS,
  INITIALISE,
  LINKED_BASE,
  MESSAGE,
  POINTER_ACCESS,
  RECORD,
  recordBytes,
  TILE_CONTEXT,
} from "@emu/poplar/internal/codelet";
import type { VertexClass } from "./classes.js";
import { CODE_FLAGS, packagePath, STACK_BYTES } from "./frontend.js";
import { type Clang, PURPOSE } from "./toolchain.js";

/** For one thread, and the vertices of one type in a compute set. */
const MESSAGE_BYTES = { printing: 2 ** 23, silent: 2 ** 12 };
const ALLOCATORS = ["malloc", "calloc", "realloc", "aligned_alloc", "posix_memalign", "sbrk"];

const LINK_FLAGS = [
  "-nostartfiles",
  "-lc++",
  "-lc++abi",
  "-Wl,--no-entry,--import-memory,--emit-relocs,--strip-debug",
  // The linker's own stack is not used. One this small fits below the data, where some linkers put it.
  `-Wl,--global-base=${LINKED_BASE},-z,stack-size=${LINKED_BASE}`,
  // A tile has no heap. This leaves any use of one undefined.
  ...ALLOCATORS.map((name) => `-Wl,--wrap=${name}`),
];

function messageBytes(prints: boolean): number {
  return prints ? MESSAGE_BYTES.printing : MESSAGE_BYTES.silent;
}

export function scratchBytes(prints: boolean): number {
  return BINARY_SCRATCH.messages + messageBytes(prints) + STACK_BYTES;
}

/** The header through which the runtime knows the engine's layouts, and the vertices. */
export function abiHeader(classes: readonly VertexClass[], prints: boolean): string {
  const HALF_OVERFLOW = Object.fromEntries(HALF_OVERFLOWS.map((mode, i) => [mode, i]));
  const layouts = Object.entries({
    BINARY_SCRATCH,
    HALF_OVERFLOW,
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
    "VERTICES(X)": classes
      .map(
        ({ members, quarterEdges }, entry) =>
          `X(${entry}, ${recordBytes(members.length + quarterEdges.length)})`,
      )
      .join(" "),
  });
  return [...layouts, ...others].map(([name, value]) => `#define ${name} ${value}\n`).join("");
}

function unsupported(what: string): PoplarError {
  return new PoplarError("unsupported-code", `The codelets use ${what}.`);
}

/** `folder` holds abi.h. */
export function link(
  clang: Clang,
  form: "fast" | "checked",
  irs: readonly string[],
  optimisation: string,
  folder: string,
): Uint8Array<ArrayBuffer> {
  const { readFileSync, writeFileSync } = nodeModule("node:fs", PURPOSE);
  const { join } = nodeModule("node:path", PURPOSE);
  const inputs = irs.map((ir, i) => {
    writeFileSync(join(folder, `${i}.ll`), ir);
    return `${i}.ll`;
  });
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
  const { ok, stderr } = clang.run(
    [
      ...CODE_FLAGS,
      "-Werror=frame-larger-than",
      optimisation,
      "runtime.o",
      ...inputs,
      ...LINK_FLAGS,
      "-o",
      "linked.wasm",
    ],
    folder,
  );
  if (stderr.includes("__wrap_"))
    throw unsupported(
      "dynamic memory (malloc, new or a container that grows), but a tile has no heap. Use a fixed array, or an Output as scratch",
    );
  if (!ok) throw new PoplarError("compile-failed", stderr.trim());
  const linked = new Uint8Array(readFileSync(join(folder, "linked.wasm")));
  const system = WebAssembly.Module.imports(new WebAssembly.Module(linked)).filter(
    ({ module }) => module !== "env",
  );
  if (system.length > 0)
    throw unsupported(
      `the operating system (${system.map(({ name }) => name).join(", ")}), but a tile has none. printf is all that it can do`,
    );
  return linked;
}
