import { InvalidArgumentError } from "commander";

/** `word` in quotes, as a shell reads it. */
export function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** The same, but only if the word needs them. */
export function quotedIfNeeded(word: string): string {
  return /^[\w/.,:=@-]+$/.test(word) ? word : quoted(word);
}

const PIECE = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)/gs;
const WORD = new RegExp(`(?:${PIECE.source})+`, "gs");

/** Collects the words of a repeated option, split as a shell would, but with nothing expanded. */
export function wordList(text: string, earlier: readonly string[] = []): string[] {
  const line = text.replaceAll("\\\n", "");
  if (line.replace(PIECE, "").trim() !== "") throw new InvalidArgumentError("A quote in it is not closed.");
  const unquoted = (word: string): string =>
    word.replace(
      PIECE,
      (_, single, double, escaped, plain) =>
        single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? plain,
    );
  return [...earlier, ...(line.match(WORD) ?? []).map(unquoted)];
}
