/** Which of PopART's exception classes an error is. */
import { PoplarError } from "@emu/poplar";
import { FINDING_CODES } from "@emu/poplar/internal";

/** What goes wrong on the tiles is Poplar's to raise. */
const ON_TILES: readonly string[] = ["vertex-failed", "aborted", "step-limit", ...FINDING_CODES];

function classOf(call: string, code: string): string {
  if (code === "out-of-memory") return "OutOfMemoryException";
  if (ON_TILES.includes(code)) return "poplar_application_runtime_error";
  return call.startsWith("Session.run") ? "popart_runtime_error" : "popart_exception";
}

export function describeError(call: string, thrown: unknown): { exception: string; message: string } {
  // The engine wraps an error of ours that a stream's callback throws.
  const isWrapped =
    (thrown as PoplarError)?.code === "callback-failed" && (thrown as Error).cause instanceof PoplarError;
  const error = isWrapped ? (thrown as Error).cause : thrown;
  if (error instanceof PoplarError)
    return { exception: classOf(call, error.code), message: `${error.message} [${error.code}]` };
  return {
    exception: "popart_internal_exception",
    message: `This is a bug in emu: ${call} threw ${(error as Error)?.stack ?? error} [internal-error]`,
  };
}
