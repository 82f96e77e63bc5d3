/** A line of the user's program. `file` is empty and `line` is 0 where none is known. */
export interface SourceLocation {
  readonly file: string;
  readonly line: number;
}

const UNKNOWN: SourceLocation = { file: "", line: 0 };
const FRAME = /^(?:\s*at (?:async )?(?:.*? \()?|.*?@(?=\w+:\/\/))(.+?):(\d+):\d+\)?$/;
const OWN_FILE =
  /^node:|[\\/](?:@emu|packages)[\\/](?:pop(?:lar|util|ops|lin|nn|rand|art|c)|report|cli)[\\/](?:dist|src)[\\/]/;
const FRAMES_KEPT = 24;

function toPath(file: string): string {
  if (!file.startsWith("file://")) return file;
  // A Windows drive follows the URL's third slash.
  return decodeURIComponent(new URL(file).pathname).replace(/^\/(?=[A-Za-z]:)/, "");
}

/** The innermost frame of `stack` that is outside the emulator's packages. */
export function userFrame(stack: string | undefined): SourceLocation {
  for (const text of (stack ?? "").split("\n")) {
    const frame = FRAME.exec(text);
    if (frame && !OWN_FILE.test(frame[1].replaceAll("%40", "@")))
      return { file: toPath(frame[1]), line: Number(frame[2]) };
  }
  return UNKNOWN;
}

/** Where the user called the library from. Formatting a stack is slow, so that waits until someone asks. */
export class CallSite {
  #source: Error | SourceLocation;

  /** With no `location`, records the current call. */
  constructor(location?: SourceLocation) {
    if (location) {
      this.#source = { file: location.file, line: location.line };
      return;
    }
    const limit = Error.stackTraceLimit;
    Error.stackTraceLimit = FRAMES_KEPT;
    this.#source = new Error();
    Error.stackTraceLimit = limit;
  }

  get location(): SourceLocation {
    if (this.#source instanceof Error) this.#source = userFrame(this.#source.stack);
    return this.#source;
  }
}

/** ` (file:line)`, or nothing where the location is unknown. */
export function describeLocation({ file, line }: SourceLocation): string {
  return file === "" ? "" : ` (${file}:${line})`;
}
