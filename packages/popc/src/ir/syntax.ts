/** The parts of one instruction, as LLVM prints it. */

export const NAME = String.raw`(?:[\w.$-]+|"[^"]*")`;

const HEAD = new RegExp(String.raw`^ +(?:(%${NAME}) = )?(?:(?:must|no)?tail )?(\w+)`);
const CALLEE = new RegExp(String.raw`^ +(?:%${NAME} = )?(?:\w*tail )?call [^@]*?([@%]${NAME})\(`);
const LOCAL = new RegExp(`(?<!label )%${NAME}`, "g");
const LABEL = new RegExp(`label %(${NAME})`, "g");
const INCOMING = new RegExp(String.raw`\[ (.*?), %${NAME} \]`, "g");
const LAST_VALUE = new RegExp(`%${NAME}$`);
const BRACKET_OR_COMMA = /"[^"]*"|[[({<]|[\])}>]|,/g;

export const opcodeOf = (line: string): string => HEAD.exec(line)?.[2] ?? "";

/** The value that an instruction defines, with its `%`, or "". */
export const resultOf = (line: string): string => HEAD.exec(line)?.[1] ?? "";

/** The function that an instruction calls: its name, a value with its `%`, or "" if the instruction is no call. */
export const calleeOf = (line: string): string => CALLEE.exec(line)?.[1].replace(/^@/, "") ?? "";

/** The values that an instruction uses. The names of types and of a phi's blocks are among them, and match no value. */
export const usesOf = (line: string): string[] => line.replace(HEAD, "").match(LOCAL) ?? [];

export const targetsOf = (line: string): string[] => [...line.matchAll(LABEL)].map((match) => match[1]);

/** The values that a phi chooses among. */
export const incomingOf = (phi: string): string[] => [...phi.matchAll(INCOMING)].map((match) => match[1]);

/** Splits at the commas that no bracket encloses, up to a bracket that closes nothing. */
export function splitList(text: string): string[] {
  const items: string[] = [];
  let [depth, from, end] = [0, 0, text.length];
  for (const { 0: token, index } of text.matchAll(BRACKET_OR_COMMA)) {
    if ("[({<".includes(token)) depth++;
    else if ("])}>".includes(token) && --depth < 0) {
      end = index;
      break;
    } else if (token === "," && depth === 0) {
      items.push(text.slice(from, index).trim());
      from = index + 1;
    }
  }
  return [...items, text.slice(from, end).trim()].filter(Boolean);
}

/** What follows the opcode, item by item. */
export const operandsOf = (line: string): string[] => splitList(line.replace(HEAD, ""));

/** The arguments of a call, each with its type and attributes. */
export const argumentsOf = (call: string): string[] => splitList(call.replace(CALLEE, ""));

/** The value that ends an operand such as `i32 noundef %4`, or "" for a constant. */
export const valueIn = (operand: string): string => LAST_VALUE.exec(operand)?.[0] ?? "";

/** An instruction that reads or writes memory through one pointer. */
export interface Access {
  readonly reads: boolean;
  readonly writes: boolean;
  /** Whether the access is `volatile` or atomic: what workers use to signal each other. */
  readonly isVolatile: boolean;
  readonly type: string;
  /** A value, a global or a constant expression. */
  readonly pointer: string;
  readonly align: number;
}

const QUALIFIERS = /^(?:(?:atomic|volatile|weak) )*/;
const ORDERING = /(?: syncscope\("\w*"\))?(?: (?:unordered|monotonic|acquire|release|acq_rel|seq_cst))+$/;
const LEADING_TYPE = new RegExp(String.raw`^(?:<\{.*?\}>|<[^>]*>|\{.*?\}|\[.*?\]+|%${NAME}|\w+)`);

export function accessOf(line: string): Access | undefined {
  const opcode = opcodeOf(line);
  const isPlain = opcode === "load" || opcode === "store";
  if (!isPlain && opcode !== "atomicrmw" && opcode !== "cmpxchg") return undefined;
  const [first, second] = operandsOf(line);
  const [value, address] = isPlain ? [first, second] : [second, first];
  const pointer = /\bptr (?!addrspace)(.*)$/.exec(address.replace(ORDERING, ""))?.[1];
  if (pointer === undefined) return undefined;
  return {
    reads: opcode !== "store",
    writes: opcode !== "load",
    isVolatile: !isPlain || /^(?:atomic|volatile) /.test(first),
    type: LEADING_TYPE.exec(value.replace(QUALIFIERS, ""))?.[0] ?? "",
    pointer,
    align: Number(/, align (\d+)/.exec(line)?.[1] ?? 1),
  };
}

/** An empty `asm`, or an atomic fence. */
export const isFence = (line: string): boolean =>
  /^ +(?:fence |(?:%\S+ = )?(?:tail )?call [^@]*\basm )/.test(line);
