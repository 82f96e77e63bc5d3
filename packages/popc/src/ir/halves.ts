/**
 * Turns halves into 16-bit integers, and makes each operation on them round, as the IPU's do. Left alone, LLVM would
 * keep floats between operations, and would know nothing of the engine's options. A double holds each result closely
 * enough that rounding twice is harmless.
 */
import { range } from "@emu/poplar/internal";

const HALVES = String.raw`(half|<\d+ x half>)`;
const OPERAND = String.raw`(<[^>]*>|(?:splat|bitcast) \((?:[^()]|\([^()]*\))*\)|[^,\s]+)`;

const instruction = (pattern: string): RegExp => new RegExp(String.raw`^  (%\S+) = ${pattern}`, "gm");
const ARITHMETIC = instruction(
  String.raw`(fadd|fsub|fmul|fdiv|frem|fcmp \w+) ${HALVES} ${OPERAND}, ${OPERAND}`,
);
const NEGATION = instruction(`fneg ${HALVES} ${OPERAND}`);
const FROM_HALF = instruction(`(fpext|fptosi|fptoui) ${HALVES} ${OPERAND} to ${OPERAND}`);
const TO_HALF = instruction(`(fptrunc|sitofp|uitofp) (.+) to ${HALVES}`);
/** A call of one of LLVM's functions from halves to halves, such as `llvm.sqrt.v4f16`. */
const INTRINSIC = instruction(
  String.raw`(?:tail )?call [\w ()]*?${HALVES} @llvm\.(\w+)\.(?:v\d+)?f16\((.*)\)(?: #\d+)?`,
);
const ARGUMENT = new RegExp(`${HALVES} (?:noundef )?${OPERAND}`, "g");
const INTRINSIC_DECLARATION = /^declare .*@llvm\.\w+\.(?:v\d+)?f16\(.*$/gm;
/** The type and its constants; and first, the strings and names that must be passed over. */
const TOKEN = /"[^"]*"|[%@$!][\w.$-]+|\b(half)\b|\b0xH([0-9A-F]{4})\b/g;

const lanesOf = (type: string): number => Number(/\d+/.exec(type)?.[0] ?? 0);
const shaped = (type: string, element: string): string => type.replace("half", element);

function constant(type: string, element: string, value: string | number): string {
  const lanes = range(lanesOf(type)).map(() => `${element} ${value}`);
  return lanes.length === 0 ? `${value}` : `<${lanes.join(", ")}>`;
}

function define(signature: string, body: readonly string[]): string {
  return `define internal ${signature} alwaysinline {\n  ${body.join("\n  ")}\n}\n`;
}

/** Moves the bits into a float's places, and corrects the exponent by multiplying by 2^112. */
function defineWiden(type: string): string {
  const [ints, floats, doubles] = ["i32", "float", "double"].map((element) => shaped(type, element));
  const each = (value: number): string => constant(type, "i32", value | 0);
  return define(`${doubles} @__emu_widen.${lanesOf(type)}(${type} %x)`, [
    `%wide = sext ${type} %x to ${ints}`,
    `%shifted = shl ${ints} %wide, ${each(13)}`,
    `%masked = and ${ints} %shifted, ${each(0x8fffe000)}`,
    `%small = bitcast ${ints} %masked to ${floats}`,
    `%finite = fmul ${floats} %small, ${constant(type, "float", "0x46F0000000000000")}`,
    `%filled = or ${ints} %masked, ${each(0x7f800000)}`,
    `%special = bitcast ${ints} %filled to ${floats}`,
    `%exponent = and ${ints} %wide, ${each(0x7c00)}`,
    `%isSpecial = icmp eq ${ints} %exponent, ${each(0x7c00)}`,
    `%value = select ${shaped(type, "i1")} %isSpecial, ${floats} %special, ${floats} %finite`,
    `%result = fpext ${floats} %value to ${doubles}`,
    `ret ${doubles} %result`,
  ]);
}

function defineRound(type: string): string {
  const lanes = lanesOf(type);
  const doubles = shaped(type, "double");
  const round = (id: string): string[] => [
    `%word${id} = call i32 @__emu_round_half(double %x${id})`,
    `%bits${id} = trunc i32 %word${id} to i16`,
  ];
  const eachLane = range(lanes).flatMap((i) => [
    `%x${i} = extractelement ${doubles} %x, i32 ${i}`,
    ...round(`${i}`),
    `${i === lanes - 1 ? "%bits" : `%some${i}`} = insertelement ${type} ${i === 0 ? "poison" : `%some${i - 1}`}, i16 %bits${i}, i32 ${i}`,
  ]);
  return define(`${type} @__emu_round.${lanes}(${doubles} %x)`, [
    ...(lanes === 0 ? round("") : eachLane),
    `ret ${type} %bits`,
  ]);
}

/** The instructions that stand for one. The last is left open for what followed that one on its line. */
class Replacement {
  readonly types = new Set<string>();
  /** The declarations of the functions of floats that are called, by name. */
  readonly functions = new Map<string, string>();
  #lines: string[] = [];
  #count = 0;

  value(text: string): string {
    this.#lines.push(`  %soft.${++this.#count} = ${text}\n`);
    return `%soft.${this.#count}`;
  }

  widen(type: string, operand: string): string {
    this.types.add(type);
    return this.value(`call ${shaped(type, "double")} @__emu_widen.${lanesOf(type)}(${type} ${operand})`);
  }

  round(result: string, type: string, exact: string): string {
    this.types.add(type);
    return this.finish(
      result,
      `call ${type} @__emu_round.${lanesOf(type)}(${shaped(type, "double")} ${this.value(exact)})`,
    );
  }

  /** Computes in float, as the C library's functions of halves do. */
  call(result: string, type: string, operation: string, operands: readonly string[]): string {
    const [floats, doubles] = ["float", "double"].map((element) => shaped(type, element));
    const name = `@llvm.${operation}.${lanesOf(type) ? `v${lanesOf(type)}` : ""}f32`;
    this.functions.set(name, `declare ${floats} ${name}(${operands.map(() => floats).join(", ")})\n`);
    const args = operands.map(
      (operand) => `${floats} ${this.value(`fptrunc ${doubles} ${this.widen(type, operand)} to ${floats}`)}`,
    );
    const value = this.value(`call ${floats} ${name}(${args.join(", ")})`);
    return this.round(result, type, `fpext ${floats} ${value} to ${doubles}`);
  }

  finish(result: string, text: string): string {
    return `${this.#lines.splice(0).join("")}  ${result} = ${text}`;
  }
}

export function lowerHalves(ir: string): string {
  const code = new Replacement();
  const rewritten = ir
    .replace(ARITHMETIC, (_, result, operation: string, type, a, b) => {
      const exact = `${operation} ${shaped(type, "double")} ${code.widen(type, a)}, ${code.widen(type, b)}`;
      return operation.startsWith("fcmp") ? code.finish(result, exact) : code.round(result, type, exact);
    })
    .replace(INTRINSIC, (_, result, type, operation, args: string) =>
      code.call(
        result,
        type,
        operation,
        [...args.matchAll(ARGUMENT)].map((match) => match[2]),
      ),
    )
    .replace(INTRINSIC_DECLARATION, "")
    .replace(NEGATION, (_, result, type, a) =>
      code.finish(result, `xor ${type} ${a}, ${constant(type, "i16", -0x8000)}`),
    )
    .replace(FROM_HALF, (_, result, operation, type, a, to) => {
      const fromDouble = to.includes("float") ? "fptrunc" : to.includes("double") ? "bitcast" : operation;
      return code.finish(result, `${fromDouble} ${shaped(type, "double")} ${code.widen(type, a)} to ${to}`);
    })
    .replace(TO_HALF, (_, result, operation, source: string, type) => {
      const from = /^(?:<\d+ x )?(\w+)/.exec(source)?.[1];
      const toDouble = from === "float" ? "fpext" : from === "double" ? "bitcast" : operation;
      return code.round(result, type, `${toDouble} ${source} to ${shaped(type, "double")}`);
    });
  const helpers = [...code.types].map((type) => defineWiden(type) + defineRound(type));
  const declarations = [...code.functions]
    .filter(([name]) => !ir.includes(`${name}(`))
    .map(([, text]) => text);
  return `${rewritten}\ndeclare i32 @__emu_round_half(double)\n${declarations.join("")}${helpers.join("")}`.replace(
    TOKEN,
    (text, type, bits) => (type ? "i16" : bits ? `${(Number.parseInt(bits, 16) << 16) >> 16}` : text),
  );
}
