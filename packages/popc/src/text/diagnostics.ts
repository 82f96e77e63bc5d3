/** What clang prints, as data. */

export interface Message {
  readonly file: string;
  readonly severity: string;
  readonly message: string;
  /** The identifier that it points at, or "". */
  readonly name: string;
}

/** An error or a warning, with its notes. */
export interface Diagnostic extends Message {
  readonly notes: Message[];
  /** All that was printed for it. */
  text: string;
}

/** The files that included this one, the message, and then the code that is quoted. */
const MESSAGE =
  /^(?:In file included from .*\n)*(.+?):\d+:(\d+): (?:fatal )?(error|warning|note): (.*)\n(?: +\d+ \| (.*)\n)?(?: +\d* \|.*\n)*/gm;

/** A literal's operator is named by its suffix. */
const NAME = /^(?:operator\s*""\s*)?(\w*)/;

export function parseDiagnostics(stderr: string): Diagnostic[] {
  const diagnostics: Diagnostic[] = [];
  for (const [text, file, column, severity, message, code = ""] of stderr.matchAll(MESSAGE)) {
    const found = { file, severity, message, name: NAME.exec(code.slice(Number(column) - 1))?.[1] ?? "" };
    const last = diagnostics.at(-1);
    if (severity !== "note" || !last) diagnostics.push({ ...found, notes: [], text });
    else {
      last.notes.push(found);
      last.text += text;
    }
  }
  return diagnostics;
}

/** Graphcore's compiler does not count this under -Wdouble-promotion, and no double is involved. */
const HALF_PROMOTION =
  /precision: (?:'[^']*' \(aka )?'[^']*__fp16'\)? to (?:'[^']*' \(aka )?'[^']*float'\)? \[/;

export function withoutHalfPromotions(stderr: string): string {
  const all = parseDiagnostics(stderr);
  const kept = all.filter(({ message }) => !HALF_PROMOTION.test(message));
  return kept.length === all.length ? stderr : kept.map(({ text }) => text).join("");
}
