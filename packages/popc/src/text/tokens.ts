/** Splits preprocessed text into tokens, as far as is needed to tell code from strings and directives. */
import { QUOTED, RAW_STRING } from "../source.js";

export interface Token {
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** A number may have apostrophes in it. */
const TOKEN = new RegExp(String.raw`${RAW_STRING}|${QUOTED}|\d(?:'?\w)*|[\w$]+|\S|\n`, "g");

/** A directive is one token, with any raw strings in it, which may span lines. */
export function tokenise(text: string): Token[] {
  const tokens: Token[] = [];
  let directive: number | undefined;
  for (const { 0: found, index } of text.matchAll(TOKEN)) {
    if (found === "\n") {
      if (directive !== undefined)
        tokens.push({ text: text.slice(directive, index), start: directive, end: index });
      directive = undefined;
    } else if (found === "#" && (index === 0 || text[index - 1] === "\n")) directive ??= index;
    else if (directive === undefined) tokens.push({ text: found, start: index, end: index + found.length });
  }
  return tokens;
}

export const isDirective = ({ text }: Token): boolean => text.length > 1 && text.startsWith("#");

/** `text` with some ranges of it replaced. They are in order. */
export function replaceRanges(text: string, replacements: readonly Token[]): string {
  const parts = replacements.map(
    (replacement, i) => text.slice(replacements[i - 1]?.end ?? 0, replacement.start) + replacement.text,
  );
  return parts.join("") + text.slice(replacements.at(-1)?.end ?? 0);
}
