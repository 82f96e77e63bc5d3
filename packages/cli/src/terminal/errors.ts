import { inspect } from "node:util";
import type { Terminal } from "./terminal.js";

const EXIT_FAILED = 1;
export const EXIT_WRONG_CALL = 2;
/** What a shell reports after Ctrl-C. */
const EXIT_INTERRUPTED = 130;

/** A mistake in the command line itself. It is not a `PoplarError`, so that raising it loads no emulator. */
export class UsageError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** The user stopped the command, which has tidied up. The message says what became of the work. */
export class Interruption extends Error {
  constructor(
    message: string,
    readonly status = EXIT_INTERRUPTED,
  ) {
    super(message);
  }
}

/** A program that the command ran has failed, and the command takes its exit status. */
export class ProgramFailure extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

interface Coded {
  code: string;
  message: string;
  findings?: readonly Coded[];
}

/** Goes by shape, since a package that is not in the command's bundle has a `PoplarError` class of its own. */
function isCoded(error: unknown): error is Coded {
  return error instanceof Error && "code" in error && /^[a-z][a-z-]*$/.test(String(error.code));
}

/** Prints an error, or each of the sanitizer's findings, with a code and no stack. Returns the exit status. */
export function reportError(terminal: Terminal, error: unknown): number {
  if (error instanceof Interruption) {
    terminal.tell(error.message);
    return error.status;
  }
  const problems = isCoded(error)
    ? (error.findings ?? [error])
    : [{ code: "internal-error", message: `${error}. This is a bug in emu; EMU_DEBUG=1 shows where.` }];
  for (const { code, message } of problems) terminal.tell(`error [${code}]: ${message}`);
  if (process.env.EMU_DEBUG) terminal.tell(inspect(error));
  if (error instanceof ProgramFailure) return error.status;
  // The engine knows the limits of such options as --threads.
  const isWrongCall = error instanceof UsageError || problems[0].code === "invalid-option";
  return isWrongCall ? EXIT_WRONG_CALL : EXIT_FAILED;
}
