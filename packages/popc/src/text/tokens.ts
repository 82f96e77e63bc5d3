/** Splits preprocessed text into tokens, as far as is needed to tell code from strings and directives. */

export interface Token {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** A string, a character, or a number, which may have apostrophes in it. */
const OPAQUE = String.raw`"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\b\d(?:'?\w)*`;
const RAW_STRING = String.raw`\b(u8|[uUL]|)R"([^(\s]*)\(([\s\S]*?)\)\2"`;
const TOKEN = new RegExp(String.raw`^#.*|${OPAQUE}|[\w$]+|\S`, "gm");

/**
 * Makes raw strings ordinary ones. The preprocessor does not count the line breaks in them, and adds as many again,
 * which would put every later line out.
 */
export function escapeRawStrings(text: string): string {
  if (!text.includes('R"')) return text;
  return text.replace(new RegExp(`${RAW_STRING}|${OPAQUE}`, "g"), (found, prefix, _, content?: string) =>
    content === undefined
      ? found
      : `${prefix}"${content.replace(/["\\]/g, "\\$&").replace(/\r?\n/g, "\\n")}"`,
  );
}

/** Directives are left out. The text must have no raw strings. */
export function tokenise(text: string): Token[] {
  return Array.from(text.matchAll(TOKEN), ({ 0: found, index }) => ({
    text: found,
    start: index,
    end: index + found.length,
  })).filter((token) => !token.text.startsWith("#"));
}
