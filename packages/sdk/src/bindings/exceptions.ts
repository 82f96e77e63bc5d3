/** Which of Poplar's exception classes an error is. */
import { PoplarError } from "@emu/poplar";
import { FINDING_CODES } from "@emu/poplar/internal";

const RUNTIME = "poplar::application_runtime_error";

/** The codes that have a class of their own, whichever library was called. */
const BY_CODE: Readonly<Record<string, string>> = {
  "invalid-option": "poplar::invalid_option",
  "out-of-memory": "poplar::graph_memory_allocation_error",
  unmapped: "poplar::invalid_tile_mapping",
};

/** The classes of Poplar's own calls. */
const BY_POPLARS_CODE: Readonly<Record<string, string>> = {
  "invalid-tile": "poplar::invalid_tile_mapping",
  "invalid-index": "poplar::index_error",
  "type-mismatch": "poplar::type_error",
  "value-out-of-range": "poplar::overflow_error",
  "invalid-target": "poplar::invalid_machine_model",
  "unknown-vertex": "poplar::unknown_vertex_type",
  "unknown-field": "poplar::unknown_field",
  "already-connected": "poplar::graph_connection_error",
  unconnected: "poplar::graph_connection_error",
  "duplicate-handle": "poplar::graph_object_creation_error",
  "read-failed": "poplar::file_load_error",
  "compile-failed": "poplar::graph_program_compilation_error",
  "no-compiler": "poplar::graph_program_compilation_error",
  "invalid-codelets": "poplar::graph_object_load_error",
  "invalid-executable": "poplar::parse_error",
  "unknown-handle": "poplar::stream_connection_error",
  "stream-not-connected": "poplar::stream_connection_error",
  "vertex-failed": RUNTIME,
  aborted: RUNTIME,
  "collective-mismatch": RUNTIME,
  "step-limit": RUNTIME,
  ...Object.fromEntries(FINDING_CODES.map((code) => [code, RUNTIME])),
};

const POPLAR = "poplar::poplar_error";
const POPLIBS = "poputil::poplibs_error";
const POPDIST = "popdist::popdist_error";

/** The few library calls that throw one of Poplar's classes at a bad argument. */
const BY_CALL: Readonly<Record<string, string>> = {
  "popops::sequenceSlice": "poplar::graph_connection_error",
};

/** Every class that `describeError` may name. */
export const EXCEPTIONS: readonly string[] = [
  ...new Set([POPLAR, POPLIBS, POPDIST, ...[BY_CODE, BY_POPLARS_CODE, BY_CALL].flatMap(Object.values)]),
];

export function describeError(call: string, error: unknown): { exception: string; message: string } {
  if (!(error instanceof PoplarError))
    return {
      exception: POPLAR,
      message: `This is a bug in emu: ${call} threw ${(error as Error)?.stack ?? error} [internal-error]`,
    };
  const { code, message } = error;
  const fallback = call.startsWith("poplar::")
    ? (BY_POPLARS_CODE[code] ?? POPLAR)
    : (BY_CALL[call] ?? (call.startsWith("popdist::") ? POPDIST : POPLIBS));
  return { exception: BY_CODE[code] ?? fallback, message: `${message} [${code}]` };
}
