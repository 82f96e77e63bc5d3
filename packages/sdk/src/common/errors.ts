/** What both languages' exceptions say. */
import { PoplarError } from "@emu/poplar";
import { FINDING_CODES } from "@emu/poplar/internal";

/** The codes of what goes wrong on the tiles, for which Poplar has `application_runtime_error`. */
export const ON_TILES: readonly string[] = ["vertex-failed", "aborted", "step-limit", ...FINDING_CODES];

export function messageOf(call: string, error: unknown): string {
  return error instanceof PoplarError
    ? `${error.message} [${error.code}]`
    : `This is a bug in emu: ${call} threw ${(error as Error)?.stack ?? error} [internal-error]`;
}
