/** Scalar instructions as C expressions, with none of C's undefined cases. An argument may be evaluated more than once. */
import { bitsOf, reinterpret } from "./c-types.js";

export const OPERATORS: Readonly<Record<string, string>> = {
  ...{ add: "+", sub: "-", mul: "*", div: "/", and: "&", or: "|", xor: "^" },
  ...{ eq: "==", ne: "!=", lt: "<", gt: ">", le: "<=", ge: ">=" },
};

const FUNCTIONS: Readonly<Record<string, string>> = {
  ...{ abs: "fabs", ceil: "ceil", floor: "floor", trunc: "trunc", nearest: "nearbyint" },
  ...{ sqrt: "sqrt", copysign: "copysign" },
};

/** The float `value` as the integer type `to`: the nearest toward zero that fits, and 0 for NaN. */
export function saturated(value: string, to: string): string {
  const bits = bitsOf(to);
  const [limit, most] = to[0] === "s" ? [bits - 1, `(~(u${bits})0 >> 1)`] : [bits, `~(u${bits})0`];
  const least = to[0] === "s" ? `-0x1p${limit}` : "0";
  return `(${value} >= 0x1p${limit} ? ${most} : ${value} <= ${least} ? ~${most} : ${value} == ${value} ? (u${bits})(${to})${value} : 0)`;
}

function integerExpression(bits: number, name: string, [a, b]: readonly string[]): string | undefined {
  const [stem] = name.split("_");
  const type = `${name.endsWith("_s") ? "s" : "u"}${bits}`;
  const [x, y] = [`(${type})${a}`, `(${type})${b}`];
  const count = `(${b} & ${bits - 1})`;
  const suffix = bits === 64 ? "ll" : "";
  switch (stem) {
    case "eqz":
      return `!${a}`;
    case "clz":
    case "ctz":
      return `${a} ? __builtin_${stem}${suffix}(${a}) : ${bits}`;
    case "popcnt":
      return `__builtin_popcount${suffix}(${a})`;
    // Where WebAssembly traps, which no library kernel lets happen, these give some number and no signal.
    case "div":
      return `!${b} ? 0 : ${type[0] === "s" ? `${y} == -1 ? -${a} : ` : ""}${x} / ${y}`;
    case "rem":
      return `!${b}${type[0] === "s" ? ` || ${y} == -1` : ""} ? 0 : ${x} % ${y}`;
    case "shl":
      return `${a} << ${count}`;
    case "shr":
      return `${x} >> ${count}`;
    case "rotl":
      return `${a} << ${count} | ${a} >> (-${b} & ${bits - 1})`;
    case "rotr":
      return `${a} >> ${count} | ${a} << (-${b} & ${bits - 1})`;
    case "trunc":
      return saturated(a, type);
    case "wrap":
      return `(u32)${a}`;
    case "extend":
      return `(${type[0]}32)${a}`;
    case "extend8":
    case "extend16":
      return `(s${stem.slice("extend".length)})${a}`;
    case "reinterpret":
      return reinterpret(a, `f${bits}`, `u${bits}`);
    default:
      return OPERATORS[stem] && `${x} ${OPERATORS[stem]} ${y}`;
  }
}

export function floatExpression(bits: number, name: string, args: readonly string[]): string | undefined {
  const [a, b] = args;
  const [stem, from, sign] = name.split("_");
  const [float, word] = [`f${bits}`, `u${bits}`];
  // A compiler would merge a negation into a sum, and so change the sign of a NaN.
  if (stem === "neg")
    return reinterpret(`${reinterpret(a, float, word)} ^ (${word})1 << ${bits - 1}`, word, float);
  if (stem === "min" || stem === "max") {
    // Of two zeros, the negative is the lesser.
    const merged = `${reinterpret(a, float, word)} ${stem === "min" ? "|" : "&"} ${reinterpret(b, float, word)}`;
    const [wins, loses] = stem === "min" ? ["<", ">"] : [">", "<"];
    return `${a} ${wins} ${b} ? ${a} : ${a} ${loses} ${b} ? ${b} : ${a} == ${b} ? ${reinterpret(merged, word, float)} : -(${float})__builtin_nan("")`;
  }
  if (stem === "convert") return `(${float})(${sign}${bitsOf(from)})${a}`;
  if (stem === "demote" || stem === "promote") return `(${float})${a}`;
  if (stem === "reinterpret") return reinterpret(a, word, float);
  if (FUNCTIONS[stem]) return `__builtin_${FUNCTIONS[stem]}${bits === 32 ? "f" : ""}(${args})`;
  return OPERATORS[stem] && `${a} ${OPERATORS[stem]} ${b}`;
}

/** The instruction `type.name`, if there is one. */
export function scalarExpression(type: string, name: string, args: readonly string[]): string | undefined {
  return (type[0] === "i" ? integerExpression : floatExpression)(bitsOf(type), name, args);
}
