/** What is read from a file's preprocessed text. */
import { PoplarError } from "@emu/poplar";

const LINE_MARKER = /^# (\d+) "((?:[^"\\]|\\.)*)"(.*)$/;
const LITERAL = /R"([^(\s]*)\(.*?\)\1"|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g;
const ASSEMBLY = /\b(?:asm|__asm|__asm__)\b/;
/** The attribute with its strings, and then the rest of the class's head. */
const CONSTRAINED = /\bpoplar\s*::\s*constraint\s*\([^{;]*\{/g;
const CONSTRAINT_ARGUMENTS = /\bconstraint\s*\(((?:\s|,|"[^"]*")*)\)/g;

/** Undoes clang's escapes, each of which stands for one byte: its digits in `radix`, or the character itself. */
export function unescapeText(text: string, radix: 8 | 16): string {
  const pattern = radix === 8 ? /\\([0-7]{3})|\\(.)|%/g : /\\([0-9A-F]{2})|\\(.)|%/g;
  return decodeURIComponent(
    text.replace(pattern, (_, digits?: string, character = "%") =>
      digits
        ? `%${Number.parseInt(digits, radix).toString(16).padStart(2, "0")}`
        : encodeURIComponent(character),
    ),
  );
}

/** The files that are the user's own, not system headers. Inline assembly in any of them is refused. */
export function scanUserFiles(text: string): Set<string> {
  const files = new Set<string>();
  let file: string | undefined;
  let line = 0;
  for (const content of text.split("\n")) {
    const marker = LINE_MARKER.exec(content);
    if (marker) {
      file = marker[3].includes("3") ? undefined : unescapeText(marker[2], 8);
      line = Number(marker[1]);
      if (file) files.add(file);
      continue;
    }
    if (file && ASSEMBLY.test(content.replace(LITERAL, "")))
      throw new PoplarError(
        "unsupported-code",
        `${file}:${line}: inline assembly (asm) is not supported, since the IPU's instructions are not emulated. Put it under #ifdef __IPU__, with C++ in the #else.`,
      );
    line++;
  }
  return files;
}

export const CONSTRAINT_MEMBER = "__emu_constraint_";

/**
 * clang drops an attribute that it doesn't know. So each class with constraints gets a member whose name is the
 * index of them, which then shows in its debug information, and in that of its instances.
 */
export function markConstraints(text: string): { marked: string; constraints: string[][] } {
  const constraints: string[][] = [];
  const marked = text.replace(CONSTRAINED, (head) => {
    const strings = [...head.matchAll(CONSTRAINT_ARGUMENTS)].flatMap(([, list]) => list.split(","));
    const index = constraints.push(strings.map((parts) => parts.replace(/"\s*"|"/g, "").trim())) - 1;
    return `${head} static const int ${CONSTRAINT_MEMBER}${index} = 0;`;
  });
  return { marked, constraints };
}
