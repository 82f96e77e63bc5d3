/** Splits our own headers into tokens, and expands their macros. This is no general C++ lexer. */

const TOKEN = /"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[\w.]+|::|##|&&|<<|<=|>=|==|!=|->|\S/g;
const COMMENT_OR_STRING = /("(?:\\.|[^"\\\n])*")|\/\/.*|\/\*[\s\S]*?\*\//g;
const DEFINITION = /^#define (\w+)(?:\(([^)]*)\))?(.*)$/gm;

interface Macro {
  readonly parameters: readonly string[] | undefined;
  readonly body: readonly string[];
}

const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "{": "}", "[": "]", "<": ">" };

/** The index just past the bracket that closes the one at `start`. Angle brackets count only in angle brackets. */
export function skipBrackets(tokens: readonly string[], start: number): number {
  const closer = CLOSERS[tokens[start]];
  for (let at = start + 1; at < tokens.length; ) {
    if (tokens[at] === closer) return at + 1;
    const opens = Object.hasOwn(CLOSERS, tokens[at]) && (tokens[at] !== "<" || closer === ">");
    at = opens ? skipBrackets(tokens, at) : at + 1;
  }
  throw new SyntaxError(`Nothing closes: ${tokens.slice(start, start + 20).join(" ")}`);
}

/** Splits at each `separator` that is outside all the brackets that `openers` start. */
export function splitAt(
  tokens: readonly string[],
  separator: string,
  openers = Object.keys(CLOSERS),
): string[][] {
  const parts: string[][] = [[]];
  for (let at = 0; at < tokens.length; ) {
    const next = openers.includes(tokens[at]) ? skipBrackets(tokens, at) : at + 1;
    if (tokens[at] === separator) parts.push([]);
    else parts[parts.length - 1].push(...tokens.slice(at, next));
    at = next;
  }
  return tokens.length === 0 ? [] : parts;
}

function substitute({ parameters = [], body }: Macro, args: readonly string[][]): string[] {
  const tokens = body.flatMap((token) => args[parameters.indexOf(token)] ?? token);
  return tokens.join(" ").replaceAll(" ## ", "").match(TOKEN) ?? [];
}

function expand(tokens: readonly string[], macros: ReadonlyMap<string, Macro>): string[] {
  const result: string[] = [];
  for (let at = 0; at < tokens.length; ) {
    const macro = macros.get(tokens[at++]);
    if (!macro) {
      result.push(tokens[at - 1]);
      continue;
    }
    const end = macro.parameters ? skipBrackets(tokens, at) : at;
    result.push(...expand(substitute(macro, splitAt(tokens.slice(at + 1, end - 1), ",", ["("])), macros));
    at = end;
  }
  return result;
}

/** The tokens of each header. Any header may use any other's macros. An empty macro is a mark, and stays. */
export function tokenise(headers: readonly string[]): string[][] {
  const texts = headers.map((text) => text.replaceAll("\\\n", " ").replace(COMMENT_OR_STRING, "$1"));
  const macros = new Map<string, Macro>();
  for (const [, name, parameters, text] of texts.flatMap((header) => [...header.matchAll(DEFINITION)])) {
    const body = text.match(TOKEN);
    if (body) macros.set(name, { parameters: parameters?.split(/,\s*/), body });
  }
  return texts.map((text) => expand(text.replace(/^#.*$/gm, "").match(TOKEN) ?? [], macros));
}
