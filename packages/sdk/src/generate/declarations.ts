/** Reads what a header declares. */
import { skipBrackets, splitAt } from "./tokens.js";

export interface Parameter {
  /** With single spaces between its tokens. */
  readonly type: string;
  /** A parameter with no name is accepted, and not sent. */
  readonly name: string | undefined;
}

/** A function with no body. */
export interface Prototype {
  readonly namespaces: readonly string[];
  readonly classes: readonly string[];
  readonly name: string;
  /** The name that the server knows: see `Bindings`. */
  readonly call: string;
  readonly kind: "function" | "method" | "constructor";
  readonly mode: "call" | "defer" | "cached";
  readonly result: string;
  readonly parameters: readonly Parameter[];
  readonly isConst: boolean;
}

/** An enum with its enumerators, or a record with its fields. */
export interface Members {
  readonly name: string;
  readonly members: readonly string[];
}

export interface Declarations {
  readonly prototypes: Prototype[];
  readonly enums: Members[];
  readonly records: Members[];
  /** The qualified name of everything, with a body or without. */
  readonly names: string[];
}

const SPECIFIERS = new Set([
  "static",
  "explicit",
  "inline",
  "constexpr",
  "virtual",
  "EMU_DEFERRED",
  "EMU_CACHED",
]);
const TYPE_WORDS = new Set(["bool", "char", "short", "int", "long", "unsigned", "float", "double", "void"]);
const isWord = (token: string | undefined): boolean => /^[A-Za-z_]\w*$/.test(token ?? "");

function parameterOf(tokens: string[]): Parameter {
  const [declared] = splitAt(tokens, "=");
  const [before, last] = [declared.at(-2), declared[declared.length - 1]];
  const isNamed = isWord(last) && !TYPE_WORDS.has(last) && ![undefined, "::", "const"].includes(before);
  return { type: (isNamed ? declared.slice(0, -1) : declared).join(" "), name: isNamed ? last : undefined };
}

class Parser {
  readonly found: Declarations = { prototypes: [], enums: [], records: [], names: [] };

  /** Returns the names of the fields that `tokens` declare. */
  scope(tokens: readonly string[], namespaces: readonly string[], classes: readonly string[]): string[] {
    const qualified = (name: string): string => [...namespaces, ...classes, name].join("::");
    const fields: string[] = [];
    for (let at = 0; at < tokens.length; ) {
      if (/^(?:public|protected|private)$/.test(tokens[at])) {
        at += 2;
        continue;
      }
      const isTemplate = tokens[at] === "template";
      if (isTemplate) at = skipBrackets(tokens, at + 1);
      const { head, body, end } = statementAt(tokens, at);
      at = end;
      if (head[0] === "namespace" && body) this.scope(body, [...namespaces, head[1]], []);
      else if (head[0] === "enum" && body) {
        const name = qualified(head[head[1] === "class" ? 2 : 1]);
        const members = splitAt(body, ",").flatMap((enumerator) => enumerator.slice(0, 1));
        this.found.enums.push({ name, members });
        this.found.names.push(name);
      } else if (/^(?:class|struct)$/.test(head[0]) && body) {
        const members = isTemplate ? [] : this.scope(body, namespaces, [...classes, head[1]]);
        if (body.join(" ").startsWith(RECORD_MARK))
          this.found.records.push({ name: qualified(head[1]), members });
        this.found.names.push(qualified(head[1]));
      } else if (head[0] === "using")
        this.found.names.push(qualified(head[head[2] === "=" ? 1 : head.length - 1]));
      else if (!/^(?:class|struct|friend|static_assert|undefined)$/.test(head[0])) {
        const name = this.#member(head, !body && !isTemplate, namespaces, classes, fields);
        this.found.names.push(qualified(name));
      }
    }
    return fields;
  }

  /** Reads a function or a variable, and returns its name. */
  #member(
    tokens: string[],
    needsBody: boolean,
    namespaces: readonly string[],
    classes: readonly string[],
    fields: string[],
  ): string {
    const renamed = tokens.indexOf("EMU_CALLS");
    const target = renamed >= 0 ? tokens.splice(renamed, 4)[2] : undefined;
    const [start, open] = nameOf(tokens);
    const name = tokens.slice(start, open).join("");
    if (tokens[open] !== "(") {
      if (!tokens.includes("static")) fields.push(name);
      return name;
    }
    const close = skipBrackets(tokens, open);
    if (!needsBody || tokens.includes("=", close) || namespaces[0] === "emu") return name;
    const isMember = classes.length > 0 && !tokens.includes("static");
    const kind = name === classes.at(-1) ? "constructor" : isMember ? "method" : "function";
    this.found.prototypes.push({
      namespaces,
      classes,
      name,
      call: [...namespaces, ...classes].join("::") + (kind === "method" ? "." : "::") + (target ?? name),
      kind,
      mode: tokens.includes("EMU_DEFERRED") ? "defer" : tokens.includes("EMU_CACHED") ? "cached" : "call",
      result: tokens
        .slice(0, start)
        .filter((token) => !SPECIFIERS.has(token))
        .join(" "),
      parameters: splitAt(tokens.slice(open + 1, close - 1), ",").map(parameterOf),
      isConst: tokens[close] === "const",
    });
    return name;
  }
}

/** What `EMU_RECORD` expands to. */
const RECORD_MARK = "template < typename > friend struct :: emu :: Fields ;";

/** Where the name of a function or a variable starts and ends. */
function nameOf(tokens: readonly string[]): [start: number, end: number] {
  let at = 0;
  while (at < tokens.length && !["(", "=", "{", "operator"].includes(tokens[at]))
    at = tokens[at] === "<" ? skipBrackets(tokens, at) : at + 1;
  return tokens[at] === "operator" ? [at, tokens.indexOf("(", at + 2)] : [at - 1, at];
}

/** One declaration: up to a semicolon, or to the end of a body in braces. */
function statementAt(
  tokens: readonly string[],
  start: number,
): { head: string[]; body?: string[]; end: number } {
  let at = start;
  while (tokens[at] !== ";" && tokens[at] !== "{") {
    if (at >= tokens.length) throw new SyntaxError(`Nothing ends: ${tokens.slice(start).join(" ")}`);
    at = tokens[at] === "(" ? skipBrackets(tokens, at) : at + 1;
  }
  const head = tokens.slice(start, at);
  if (tokens[at] === ";") return { head, end: at + 1 };
  const end = skipBrackets(tokens, at);
  return { head, body: tokens.slice(at + 1, end - 1), end };
}

export function readDeclarations(headers: readonly (readonly string[])[]): Declarations {
  const parser = new Parser();
  for (const tokens of headers) parser.scope(tokens, [], []);
  return parser.found;
}
