/** Which of Poplar's exception classes an error is. */
import { PoplarError } from "@emu/poplar";
import { messageOf, ON_TILES } from "../common/errors.js";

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
  ...Object.fromEntries(
    [...ON_TILES, "collective-mismatch"].map((code) => [code, "poplar::application_runtime_error"]),
  ),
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

function classOf(call: string, code: string): string {
  const fallback = call.startsWith("poplar::")
    ? (BY_POPLARS_CODE[code] ?? POPLAR)
    : (BY_CALL[call] ?? (call.startsWith("popdist::") ? POPDIST : POPLIBS));
  return BY_CODE[code] ?? fallback;
}

export function describeError(call: string, error: unknown): { exception: string; message: string } {
  const exception = error instanceof PoplarError ? classOf(call, error.code) : POPLAR;
  return { exception, message: messageOf(call, error) };
}
