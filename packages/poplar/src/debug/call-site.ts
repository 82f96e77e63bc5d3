import { BoundedCache, getOrCreate } from "../base/memo.js";

/** A line of the user's program. `file` is empty and `line` is 0 where none is known. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
}

export interface Frame {
  readonly location: SourceLocation;
  readonly functionName: string;
}

const UNKNOWN: Frame = { location: { file: "", line: 0 }, functionName: "" };
const FRAME = /^(?:\s*at (?:async )?(?:(.*?) \()?|(.*?)@(?=\w+:\/\/))(.+?):(\d+):\d+\)?$/;
const OWN_FILE =
  /^node:|[\\/](?:@emu|packages)[\\/](?:pop(?:lar|util|ops|lin|nn|rand|art|dist|c)|gcl|report|cli)[\\/](?:dist|src)[\\/]/;
const FRAMES_KEPT = 24;

function toPath(file: string): string {
  if (!file.startsWith("file://")) return file;
  // A Windows drive follows the URL's third slash.
  return decodeURIComponent(new URL(file).pathname).replace(/^\/(?=[A-Za-z]:)/, "");
}

/** The innermost frame of `stack` that is outside the emulator's packages. */
function userFrame(stack: string | undefined): Frame {
  for (const text of (stack ?? "").split("\n")) {
    const frame = FRAME.exec(text);
    if (frame && !OWN_FILE.test(frame[3].replaceAll("%40", "@")))
      return {
        location: { file: toPath(frame[3]), line: Number(frame[4]) },
        functionName: frame[1] ?? frame[2] ?? "",
      };
  }
  return UNKNOWN;
}

/** The calls in a loop have one stack, and parsing a stack takes longer than formatting it. */
const parsed = new BoundedCache<string, Frame>(256);

let foreign: Frame | undefined;

/**
 * Makes `frame` the caller of every call from now on, for a program in another language, whose lines are not on the
 * stack. Returns the frame that was set before.
 */
export function setForeignFrame(frame: Frame | undefined): Frame | undefined {
  const previous = foreign;
  foreign = frame;
  return previous;
}

/** Where the user called the library from. Formatting a stack is slow, so that waits until someone asks. */
export class CallSite {
  #source: Error | Frame;

  /** With no `location`, records the current call. */
  constructor(location?: SourceLocation) {
    if (location) {
      this.#source = { location: { file: location.file, line: location.line }, functionName: "" };
      return;
    }
    if (foreign) {
      this.#source = foreign;
      return;
    }
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = FRAMES_KEPT;
    this.#source = new Error();
    Error.stackTraceLimit = limit;
  }

  get location(): SourceLocation {
    return this.#frame().location;
  }

  get functionName(): string {
    return this.#frame().functionName;
  }

  #frame(): Frame {
    if (this.#source instanceof Error) {
      const { stack = "" } = this.#source;
      this.#source = getOrCreate(parsed, stack, () => userFrame(stack));
    }
    return this.#source;
  }
}

/** ` (file:line)`, or nothing where the location is unknown. */
export function describeLocation({ file, line }: SourceLocation): string {
  return file === "" ? "" : ` (${file}:${line})`;
}
