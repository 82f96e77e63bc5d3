/**
 * The preprocessor leaves macros in pragmas for the compiler to expand. So the text is made with its definitions kept,
 * and here they are taken out again, but for around a pragma that names them.
 */
import { LINE_MARKER } from "../source.js";
import { isDirective, replaceRanges, type Token, tokenise } from "./tokens.js";

const DEFINITION = /^#(define|undef) (\w+)/;

/** The definitions of the macros that `code` names, and of those that they name. */
function macrosIn(code: string, macros: ReadonlyMap<string, string>): Map<string, string> {
  const found = new Map<string, string>();
  const texts = new Set([code]);
  for (const text of texts)
    for (const [name] of text.matchAll(/\w+/g)) {
      const definition = macros.get(name);
      if (definition === undefined) continue;
      found.set(name, definition);
      texts.add(definition);
    }
  return found;
}

/** The marker that puts the line at `position` where it is now. */
function markerAt(text: string, marker: Token, position: number): string {
  const [[, line, file, flags]] = marker.text.matchAll(LINE_MARKER);
  const below = text.slice(marker.end + 1, position).split("\n").length - 1;
  return `# ${Number(line) + below} "${file}"${flags.includes("3") ? " 3" : ""}`;
}

export function scopeMacros(text: string): string {
  const tokens = tokenise(text);
  const macros = new Map<string, string>();
  const replacements: Token[] = [];
  let marker = tokens[0];
  for (const token of tokens.filter(isDirective)) {
    const [, action, name] = DEFINITION.exec(token.text) ?? [];
    if (action === "define") macros.set(name, token.text);
    else if (action) macros.delete(name);
    if (action) replacements.push({ ...token, text: "" });
    else if (token.text.startsWith("# ")) marker = token;
    else {
      const used = macrosIn(token.text, macros);
      if (used.size === 0) continue;
      const [here, next] = [token.start, token.end + 1].map((position) => markerAt(text, marker, position));
      const undefine = [...used.keys()].map((macro) => `#undef ${macro}`);
      replacements.push({
        ...token,
        text: [...used.values(), here, token.text, ...undefine, next].join("\n"),
      });
    }
  }
  return replaceRanges(text, replacements);
}
