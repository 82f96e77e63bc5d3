/** Vector instructions as C expressions on one register, in the vector extensions that GCC and clang share. */
import { range } from "../base/arithmetic.js";
import { floatExpression, OPERATORS } from "./c-scalars.js";
import { bitsOf, type Lane, vectorOf } from "./c-types.js";

/** What the C is printed for. */
export interface HostVectors {
  /** The size of the widest register: 16, 32 or 64. */
  readonly bytes: number;
  /** Whether the host has x86's AVX2 and FMA, with instructions that a compiler would not find by itself. */
  readonly hasAvx2: boolean;
}

const ROUNDINGS: Readonly<Record<string, number>> = { nearest: 8, floor: 9, ceil: 10, trunc: 11 };

/** Prints the instructions on vectors of one size. Arguments and results are vectors of `u32`. */
export class VectorPrinter {
  constructor(
    readonly bytes: number,
    private readonly hasAvx2: boolean,
  ) {}

  as(lane: Lane, value: string): string {
    return `((${vectorOf(lane, this.bytes)})(${value}))`;
  }

  /** A vector with `expression(i)` in lane i. */
  each(lane: Lane, expression: (i: number) => string): string {
    const lanes = range((8 * this.bytes) / bitsOf(lane)).map(expression);
    return this.as("u32", `(${vectorOf(lane, this.bytes)}){${lanes}}`);
  }

  splat(lane: Lane, value: string): string {
    return `({ ${lane} x = ${value}; ${this.each(lane, () => "x")}; })`;
  }

  replaced(lane: Lane, vector: string, index: number, value: string): string {
    return `({ ${vectorOf(lane, this.bytes)} r = ${this.as(lane, vector)}; r[${index}] = ${value}; ${this.as("u32", "r")}; })`;
  }

  /** The instruction `shape.name`, if there is one. */
  expression(
    shape: string,
    name: string,
    args: readonly string[],
    immediates: readonly number[],
  ): string | undefined {
    if (shape === "v128") return this.#bitwise(name, args);
    const bits = Number.parseInt(shape.slice(1), 10);
    const lane = `${shape[0] === "f" ? "f" : name.endsWith("_s") ? "s" : "u"}${bits}` as Lane;
    const [a, b] = args;
    if (name === "splat") return this.splat(lane, a);
    if (name === "extract_lane") return `${this.as(lane, a)}[${immediates[0]}]`;
    if (name === "replace_lane") return this.replaced(lane, a, immediates[0], b);
    if (name === "shuffle") return this.#shuffle(a, b, immediates);
    const [stem] = name.split("_");
    const result =
      OPERATORS[stem] && args.length === 2
        ? `${this.as(lane, a)} ${OPERATORS[stem]} ${this.as(lane, b)}`
        : lane[0] === "f"
          ? this.#float(lane, name, args)
          : this.#integer(lane, name, args);
    return result && this.as("u32", result);
  }

  /** A sum or a product of floats, whose operands a compiler may not swap: of two NaNs, x86 gives the first. */
  inOrder(op: string, [a, b]: readonly string[]): string | undefined {
    const [, bits, name] = /^f(32|64)x\d\.(add|mul)$/.exec(op) ?? [];
    return name && this.hasAvx2 ? this.#x86(`v${name}${bits === "32" ? "ps" : "pd"}`, a, b) : undefined;
  }

  #bitwise(name: string, [a, b, c]: readonly string[]): string | undefined {
    if (name === "not") return `~${a}`;
    if (name === "andnot") return `${a} & ~${b}`;
    if (name === "bitselect") return this.#pick(c, a, b);
    if (name !== "any_true") return OPERATORS[name] && `${a} ${OPERATORS[name]} ${b}`;
    if (this.hasAvx2 && this.bytes < 64)
      return `({ int r; __asm__("vptest %1, %1" : "=@ccnz"(r) : "x"(${a})); r; })`;
    return `(${range(this.bytes / 8)
      .map((i) => `${this.as("u64", a)}[${i}]`)
      .join(" | ")}) != 0`;
  }

  #pick(mask: string, a: string, b: string): string {
    const [m, x, y] = [mask, a, b].map((value) => this.as("u32", value));
    return `((${m} & ${x}) | (~${m} & ${y}))`;
  }

  /** An x86 instruction, with its operands in Intel's order. */
  #x86(mnemonic: string, ...operands: string[]): string {
    const inputs = operands.map((operand) => `"v"(${operand})`);
    const places = range(operands.length + 1).map((i) => `%${operands.length - i}`);
    return `({ u32v${this.bytes} r; __asm__("${mnemonic} ${places}" : "=v"(r) : ${inputs}); r; })`;
  }

  /** Whole words are picked where that is the same, since compilers do better with those. */
  #shuffle(a: string, b: string, bytes: readonly number[]): string {
    const size = bytes.every((byte, i) => byte === bytes[i - (i % 4)] + (i % 4) && byte % 4 === i % 4)
      ? 4
      : 1;
    const lane = size === 4 ? "u32" : "u8";
    return this.each(
      lane,
      (i) => `${this.as(lane, bytes[i * size] < 16 ? a : b)}[${(bytes[i * size] % 16) / size}]`,
    );
  }

  #integer(lane: Lane, name: string, [a, b]: readonly string[]): string | undefined {
    const bits = bitsOf(lane);
    const [stem, half] = name.split("_");
    const x = this.as(lane, a);
    const narrow = (value: string, i: number): string =>
      `(${lane})${this.as(`${lane[0]}${bits / 2}` as Lane, value)}[${i + (half === "high" ? 128 / bits : 0)}]`;
    switch (stem) {
      case "neg":
        return `-${x}`;
      case "abs":
        return this.#pick(`${this.as("s32", a)} < 0`, `-${x}`, a);
      case "shl":
      case "shr":
        return `${x} ${stem === "shl" ? "<<" : ">>"} (${lane})(${b} & ${bits - 1})`;
      case "min":
      case "max":
        return this.hasAvx2
          ? this.#x86(`vp${stem}${lane[0]}d`, a, b)
          : this.#pick(`${x} ${stem === "min" ? "<" : ">"} ${this.as(lane, b)}`, a, b);
      case "extend":
        return this.each(lane, (i) => narrow(a, i));
      case "extmul":
        return this.each(lane, (i) => `${narrow(a, i)} * ${narrow(b, i)}`);
      case "trunc": {
        const float = this.as("f32", a);
        const [least, limit, most] =
          lane === "s32" ? ["-0x1p31f", "0x1p31f", "0x7fffffffu"] : ["0.0f", "0x1p32f", "~0u"];
        const [low, high] = [`${float} <= ${least}`, `${float} >= ${limit}`].map((test) =>
          this.as("u32", test),
        );
        const inRange = this.as(
          "f32",
          `${a} & ${this.as("u32", `${float} == ${float}`)} & ~(${low} | ${high})`,
        );
        const whole = this.as("u32", `__builtin_convertvector(${inRange}, ${vectorOf(lane, this.bytes)})`);
        return `${whole} | (${high} & ${most}) | (${low} & ~${most})`;
      }
      default:
        return undefined;
    }
  }

  #float(lane: Lane, name: string, args: readonly string[]): string | undefined {
    const [a, b, c] = args;
    const bits = bitsOf(lane);
    const word = `u${bits}` as Lane;
    const sign = `((${word})1 << ${bits - 1})`;
    const packed = bits === 32 ? "ps" : "pd";
    switch (name) {
      case "abs":
        return `${this.as(word, a)} & ~${sign}`;
      case "neg":
        return `${this.as(word, a)} ^ ${sign}`;
      case "pmin":
      case "pmax":
        return this.#secondIf(lane, name.slice(1), a, b);
      case "min":
      case "max":
        return this.#extreme(lane, name, a, b);
      case "add_exact_product":
        return this.hasAvx2
          ? `({ f32v${this.bytes} r = ${this.as(lane, a)}; __asm__("vfmadd231ps %2, %1, %0" : "+v"(r) : "v"(${b}), "v"(${c})); r; })`
          : `${this.as(lane, a)} + ${this.as(lane, b)} * ${this.as(lane, c)}`;
      case "convert_i32x4_s":
      case "convert_i32x4_u":
        return `__builtin_convertvector(${this.as(`${name.at(-1)}32` as Lane, a)}, f32v${this.bytes})`;
      case "convert_low_i32x4_s":
        return this.each(lane, (i) => `${this.as("s32", a)}[${i}]`);
      case "promote_low_f32x4":
        return this.each(lane, (i) => `${this.as("f32", a)}[${i}]`);
      case "demote_f64x2_zero":
        return this.each(lane, (i) => (i < 2 ? `(f32)${this.as("f64", a)}[${i}]` : "0"));
      default:
        if (name !== "sqrt" && !ROUNDINGS[name]) return undefined;
        if (!this.hasAvx2)
          return this.each(lane, (i) => `${floatExpression(bits, name, [`${this.as(lane, a)}[${i}]`])}`);
        // Only AVX-512 has the second name, but with it the operands may be registers that the first cannot reach.
        return name === "sqrt"
          ? this.#x86(`vsqrt${packed}`, a)
          : this.#x86(`" ROUND "${packed} $${ROUNDINGS[name]},`, a);
    }
  }

  /** `b` where it is beyond `a`, and `a` elsewhere, NaNs included. */
  #secondIf(lane: Lane, extreme: string, a: string, b: string): string {
    return this.hasAvx2
      ? this.#x86(`v${extreme}${lane === "f32" ? "ps" : "pd"}`, b, a)
      : this.#pick(`${this.as(lane, b)} ${extreme === "min" ? "<" : ">"} ${this.as(lane, a)}`, b, a);
  }

  /** Takes the extreme both ways round, and merges the two so that zeros and NaNs get the bits that V8 gives them on x86. */
  #extreme(lane: Lane, extreme: string, a: string, b: string): string {
    const word = lane === "f32" ? "u32" : "u64";
    const type = vectorOf(word, this.bytes);
    const [p, q] = [this.#secondIf(lane, extreme, a, b), this.#secondIf(lane, extreme, b, a)];
    const merged = extreme === "min" ? "p | q" : `${this.as(lane, "p | q")} - ${this.as(lane, "p ^ q")}`;
    const isNan = this.as(word, `${this.as(lane, "s")} != ${this.as(lane, "s")}`);
    const kept = extreme === "min" ? "(s | n)" : "s";
    return `({ ${type} p = ${this.as(word, p)}, q = ${this.as(word, q)}, s = ${this.as(word, merged)}, n = ${isNan}; ${kept} & ~(n >> ${word === "u32" ? 10 : 13}); })`;
  }
}

/** What `VectorPrinter`'s expressions need before them. */
export function vectorPrelude({ bytes }: HostVectors): string {
  return `#define ROUND "${bytes === 64 ? "vrndscale" : "vround"}"`;
}
