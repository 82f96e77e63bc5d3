/** Where a command writes. `process` is one. */
export interface Streams {
  readonly stdout: { write(text: string): unknown };
  readonly stderr: { write(text: string): unknown; readonly isTTY?: boolean; readonly columns?: number };
}

/** What a terminal would act on, and what would reorder or break a line. */
const CONTROLS = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const CLEAR_LINE = "\r\x1b[K";

/** `text` on one line, with its control characters as escapes. JSON stays valid. */
export function printable(text: string): string {
  return text.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/** Results on stdout; everything else on stderr. No text of a model or a file can control the terminal. */
export class Terminal {
  private shown = "";
  private results: keyof Streams = "stdout";

  constructor(private readonly streams: Streams) {}

  /** Prints a result. */
  print(text: string): void {
    this.writeLines(this.streams[this.results], text);
  }

  /** Prints results on stderr from now on, because a file's bytes go to stdout. */
  leaveStdout(): void {
    this.results = "stderr";
  }

  /** Prints a note, a warning or an error. */
  tell(text: string): void {
    this.writeLines(this.streams.stderr, text);
  }

  /** Passes on what the user's own program wrote, as it is. */
  relay(stream: keyof Streams, text: string): void {
    this.streams[stream].write(text);
  }

  /** Shows one line until the next write replaces it, if stderr is a terminal. */
  progress(text: string): void {
    const { stderr } = this.streams;
    if (!stderr.isTTY || text === this.shown) return;
    stderr.write(CLEAR_LINE + printable(text).slice(0, (stderr.columns || 80) - 1));
    this.shown = text;
  }

  private writeLines(stream: Streams["stdout"], text: string): void {
    this.progress("");
    stream.write(`${text.split("\n").map(printable).join("\n")}\n`);
  }
}
