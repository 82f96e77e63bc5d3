/** Takes the IPU's assembly out of preprocessed text, since clang would read it as WebAssembly's. Lines stay put. */
import { type Token, tokenise } from "./tokens.js";

const KEYWORD = /^(?:asm|__asm|__asm__)$/;
const QUALIFIER = /^(?:__)?(?:volatile|inline|goto)(?:__)?$/;
const ENDS_STATEMENT = /^(?:[;{}:]|else|do|__extension__)$/;
const CONTROLS_STATEMENT = /^(?:if|constexpr|for|while|switch)$/;
const NAKED = /^(?:naked|__naked__)$/;
const ATTRIBUTE = /^(?:__attribute__|gnu)$/;
const REGISTER = /^"(?:\$|[am]\d+(?::\d+)?")/;
const COMMENT = /(?:\/\/|#).*|\/\*[\s\S]*?\*\//g;

const FENCE = `__asm__ volatile("" ::: "memory")`;
/** Declared in ipu_builtins.h, and defined nowhere. */
const REFUSAL = "__emu_assembly()";

/** The index of the bracket that pairs with the one at `index`, or -1. */
function partnerOf(code: readonly Token[], index: number): number {
  const step = code[index].text === "(" ? 1 : -1;
  let depth = 0;
  for (let i = index; code[i]; i += step) {
    depth += Number(code[i].text === "(") - Number(code[i].text === ")");
    if (depth === 0) return i;
  }
  return -1;
}

function isNakedAttribute(code: readonly Token[], index: number): boolean {
  return (
    NAKED.test(code[index].text) && code.slice(index - 3, index).some(({ text }) => ATTRIBUTE.test(text))
  );
}

/** Whether the brace at `index` opens a namespace or an `extern "C"` block. */
function opensFileScope(code: readonly Token[], index: number): boolean {
  if (code[index - 2]?.text === "extern") return true;
  for (let i = index - 1; i >= 0 && !/^[;{}]$/.test(code[i].text); i--)
    if (code[i].text === "namespace") return true;
  return false;
}

/** Otherwise the keyword at `index` is in a declaration, where it names a symbol or a register. */
function startsStatement(code: readonly Token[], index: number): boolean {
  const previous = code[index - 1]?.text ?? ";";
  if (previous !== ")") return ENDS_STATEMENT.test(previous);
  return CONTROLS_STATEMENT.test(code[partnerOf(code, index - 1) - 1]?.text ?? "");
}

function contentOf({ text }: Token): string {
  return text
    .slice(1, -1)
    .replace(/\\n/g, "\n")
    .replace(/\\[tr]/g, " ");
}

/** What stands for a statement with these tokens between its brackets. A fence still evaluates its operands. */
function statementFor(inside: readonly Token[], text: string): string {
  const colon = inside.findIndex((token) => token.text === ":");
  const template = colon < 0 ? inside : inside.slice(0, colon);
  const isEmpty =
    template.every((token) => token.text.startsWith('"')) &&
    template.map(contentOf).join("").replace(COMMENT, "").trim() === "";
  if (!isEmpty) return REFUSAL;
  const operands: string[] = [];
  for (let i = template.length; i < inside.length; i++) {
    if (inside[i].text !== "(") continue;
    // An input that is tied to an output is a move, even with no instruction.
    if (/^"(?:\d|\[)/.test(inside[i - 1].text)) return REFUSAL;
    const end = partnerOf(inside, i);
    const operand = inside.slice(i, end + 1);
    const spaced = operand.map((token) => (/\s/.test(text[token.end]) ? `${token.text} ` : token.text));
    operands.push(`(void)${spaced.join("").trimEnd()};`);
    i = end;
  }
  return `do { ${operands.join(" ")} ${FENCE}; } while (0)`;
}

/** The line breaks and line markers of some text. */
const linesOf = (text: string): string => text.replace(/^(?!# ).+/gm, "");

/**
 * An empty statement stays as a fence, any other becomes a call that refuses the vertices that reach it, and assembly
 * outside functions is dropped.
 */
export function replaceAssembly(text: string): string {
  if (!/\b(?:__)?asm(?:__)?\b/.test(text)) return text;
  const code = tokenise(text);
  const parts: string[] = [];
  let copied = 0;
  const replace = (start: number, end: number, by: string): void => {
    parts.push(text.slice(copied, start), by, linesOf(text.slice(start, end)));
    copied = end;
  };
  const isFileScope = [true];
  for (let i = 0; i < code.length; i++) {
    if (code[i].text === "{") isFileScope.push(opensFileScope(code, i));
    else if (code[i].text === "}") isFileScope.pop();
    // A naked function may hold nothing but assembly, so not what replaces that.
    if (isNakedAttribute(code, i)) replace(code[i].start, code[i].end, "noinline");
    if (!KEYWORD.test(code[i].text)) continue;
    let open = i + 1;
    while (QUALIFIER.test(code[open]?.text ?? "")) open++;
    const close = code[open]?.text === "(" ? partnerOf(code, open) : -1;
    // clang will say what is wrong.
    if (close < 0) continue;
    const inside = code.slice(open + 1, close);
    const isStatement = startsStatement(code, i);
    if (!isStatement && !REGISTER.test(inside[0]?.text ?? "")) continue;
    const [start, end] = [code[i].start, code[close].end];
    const statement = isStatement && !isFileScope.at(-1) ? statementFor(inside, text) : "";
    replace(start, end, statement);
    i = close;
  }
  return parts.join("") + text.slice(copied);
}
