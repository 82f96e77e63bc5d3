/**
 * The preprocessor leaves macros in pragmas for the compiler to expand. So the text is made with its definitions kept,
 * and here they are taken out again, but for around a pragma that names them.
 */
import { LINE_MARKER } from "../source.js";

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

/** A marker for the line that is some lines below the one that `marker` stands before. */
function markerBelow(marker: string, lines: number): string {
  return marker.replace(
    LINE_MARKER,
    (_, line, file, flags: string) => `# ${Number(line) + lines} "${file}"${flags.includes("3") ? " 3" : ""}`,
  );
}

export function scopeMacros(text: string): string {
  const macros = new Map<string, string>();
  const lines = text.split("\n");
  let marker = 0;
  const rewritten = lines.map((line, index) => {
    const [, action, name] = DEFINITION.exec(line) ?? [];
    if (action === "define") macros.set(name, line);
    else if (action) macros.delete(name);
    if (action) return "";
    if (line.startsWith("# ")) marker = index;
    const used = line.startsWith("#pragma") ? macrosIn(line, macros) : undefined;
    if (!used?.size) return line;
    const [here, next] = [index - marker - 1, index - marker].map((below) =>
      markerBelow(lines[marker], below),
    );
    return [...used.values(), here, line, ...[...used.keys()].map((macro) => `#undef ${macro}`), next].join(
      "\n",
    );
  });
  return rewritten.join("\n");
}
