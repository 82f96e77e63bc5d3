/** What is read from a file's preprocessed text. */

/** Where the next line is from: its number, its file, and flags, of which 3 means a system header. */
export const LINE_MARKER = /^# (\d+) "((?:[^"\\\n]|\\.)*)"(.*)$/gm;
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

/** The files that are the user's own, and the system headers only if they are asked for. */
export function scanUserFiles(text: string, withSystemHeaders = false): Set<string> {
  const own = [...text.matchAll(LINE_MARKER)].filter(
    ([, , , flags]) => withSystemHeaders || !flags.includes("3"),
  );
  return new Set(own.map(([, , file]) => unescapeText(file, 8)));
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
