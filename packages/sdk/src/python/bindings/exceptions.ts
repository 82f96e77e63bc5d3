/** Which of PopART's exception classes an error is. */
import { PoplarError } from "@emu/poplar";
import { messageOf, ON_TILES } from "../../common/errors.js";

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
  const exception = error instanceof PoplarError ? classOf(call, error.code) : "popart_internal_exception";
  return { exception, message: messageOf(call, error) };
}
