/** LLVM's printed IR, taken apart as far as its functions, blocks and lines, so that stages can read and change them. */
import { NAME, opcodeOf, targetsOf } from "./syntax.js";

export interface BasicBlock {
  /** "" for the entry. */
  readonly label: string;
  /** One for each instruction. */
  lines: string[];
}

export interface IrFunction {
  readonly name: string;
  /** The line that starts with `define`. */
  head: string;
  readonly blocks: BasicBlock[];
}

const FUNCTION = new RegExp(String.raw`^(define [^@]*@(${NAME})\(.*)\n([\s\S]*?)\n\}$`, "gm");
const BLOCK = new RegExp(String.raw`^(${NAME}):.*\n`, "m");
const DECLARATION = new RegExp(String.raw`^declare [^@]*@(${NAME})\(`, "gm");
const VARIABLE = new RegExp(`^@(${NAME}) = (.*)$`, "gm");
const ATTRIBUTE_GROUP = /^attributes #(\d+) = \{(.*)\}$/gm;
const GROUP_OF_FUNCTION = / #(\d+)(?=[^)]*$)/;
const LINKAGE =
  /^define (?:(?:private|internal|available_externally|linkonce|weak)\w* )?(?:dso_local )?(?:hidden |protected )?/;
const INLINING = /\b(?:alwaysinline|noinline|optnone|inlinehint) /g;
/** The cases of a `switch` have lines of their own. */
const INSTRUCTION_BREAK = /\n(?! {4}| {2}\])/;

function parseBlocks(body: string): BasicBlock[] {
  const parts = ["", ...body.split(BLOCK)];
  const blocks: BasicBlock[] = [];
  for (let i = 0; i < parts.length; i += 2) {
    const lines = parts[i + 1].split(INSTRUCTION_BREAK).filter((line) => line.startsWith("  "));
    if (lines.length > 0) blocks.push({ label: parts[i], lines });
  }
  return blocks;
}

function printFunction({ head, blocks }: IrFunction): string {
  return `${head}\n${blocks.map(({ label, lines }) => `${label && `${label}:\n`}${lines.join("\n")}\n`).join("")}}\n`;
}

export class Module {
  readonly functions = new Map<string, IrFunction>();
  /** All but the functions that are defined: types, variables, declarations, attributes and metadata. */
  rest: string;
  readonly #attributes = new Map<string, string>();

  constructor(ir: string) {
    this.rest = ir.replace(FUNCTION, (_, head: string, name: string, body: string) => {
      this.functions.set(name, { name, head, blocks: parseBlocks(body) });
      return "";
    });
    for (const [, group, text] of this.rest.matchAll(ATTRIBUTE_GROUP)) this.#attributes.set(group, text);
  }

  /** The functions that are defined elsewhere. */
  declarations(): string[] {
    return [...this.rest.matchAll(DECLARATION)].map((match) => match[1]);
  }

  /** The definition of each variable and alias. */
  variables(): Map<string, string> {
    return new Map([...this.rest.matchAll(VARIABLE)].map(([, name, text]) => [name, text]));
  }

  /** Replaces what follows the name of each variable in `definitions` that the module has. */
  setVariables(definitions: ReadonlyMap<string, string>): void {
    this.rest = this.rest.replace(VARIABLE, (_, name, text) => `@${name} = ${definitions.get(name) ?? text}`);
  }

  isNoInline(fn: IrFunction): boolean {
    return /\bnoinline\b/.test(this.#attributesOf(fn));
  }

  /** Says whether a function is inlined, whatever the source said. `more` are further attributes. */
  setInlining(fn: IrFunction, inlining: "alwaysinline" | "noinline", more = ""): void {
    const kept = this.#attributesOf(fn).replace(INLINING, "");
    // clang numbers its groups from 0, with no gaps.
    const group = `${this.#attributes.size}`;
    const text = ` ${inlining} ${more}${kept}`;
    this.#attributes.set(group, text);
    this.rest += `\nattributes #${group} = {${text}}`;
    fn.head = fn.head.replace(GROUP_OF_FUNCTION, ` #${group}`);
  }

  #attributesOf({ head }: IrFunction): string {
    return this.#attributes.get(GROUP_OF_FUNCTION.exec(head)?.[1] ?? "") ?? " ";
  }

  toString(): string {
    return `${this.rest}\n${[...this.functions.values()].map(printFunction).join("")}`;
  }
}

export const linesOf = ({ blocks }: { readonly blocks: Iterable<BasicBlock> }): string[] =>
  [...blocks].flatMap(({ lines }) => lines);

export const terminatorOf = ({ lines }: BasicBlock): string => lines[lines.length - 1];

export function setLinkage(fn: IrFunction, linkage: string): void {
  fn.head = fn.head.replace(LINKAGE, `define ${linkage} `);
}

export function successorsIn({ blocks }: IrFunction): Map<BasicBlock, BasicBlock[]> {
  const byLabel = new Map(blocks.map((block) => [block.label, block]));
  return new Map(
    blocks.map((block) => [
      block,
      targetsOf(terminatorOf(block)).map((label) => byLabel.get(label) as BasicBlock),
    ]),
  );
}

/** Adds instructions at the start of a block. Phis must come first, and only the entry's first allocas are fixed. */
export function prepend(block: BasicBlock, ...lines: string[]): void {
  const isLeading = (line: string): boolean =>
    opcodeOf(line) === "phi" || (opcodeOf(line) === "alloca" && !isDynamicAlloca(line));
  block.lines.splice(
    block.lines.findIndex((line) => !isLeading(line)),
    0,
    ...lines,
  );
}

/** Adds instructions at the end of a block, before it branches. */
export function append(block: BasicBlock, ...lines: string[]): void {
  block.lines.splice(-1, 0, ...lines);
}

/** Replaces each instruction of a function by any number. */
export function rewrite(fn: IrFunction, replace: (line: string) => string | readonly string[]): void {
  for (const block of fn.blocks) block.lines = block.lines.flatMap((line) => replace(line));
}

/** A variable-length array, or a call of `alloca`, which takes more stack each time that it runs. */
export const isDynamicAlloca = (line: string): boolean => /^ +%\S+ = alloca .*, i\d+ [%\d]/.test(line);
