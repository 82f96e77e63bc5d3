/** The cycles that one instruction of optimised IR takes on each of a worker's pipelines. */
import { ceilDiv } from "@emu/poplar/internal";
import { accessOf, argumentsOf, calleeOf, opcodeOf, operandsOf } from "../ir/syntax.js";
import { bitsOf } from "../ir/types.js";
import { COSTS, FLOAT_FUNCTIONS, FLOAT_INSTRUCTIONS } from "./costs.js";

export interface Cost {
  readonly main: number;
  readonly aux: number;
}

interface Shape {
  readonly element: string;
  readonly lanes: number;
  readonly bits: number;
}

const main = (cycles: number): Cost => ({ main: cycles, aux: 0 });
const aux = (cycles: number): Cost => ({ main: 0, aux: cycles });
export const FREE = main(0);

/** Addressing modes, lane selection and the register allocator take care of these. */
const FREE_OPCODES =
  /^(?:phi|alloca|getelementptr|zext|trunc|bitcast|ptrtoint|inttoptr|freeze|(?:extract|insert)(?:element|value)|shufflevector|fence|unreachable)$/;
const FREE_INTRINSICS =
  /^llvm\.(?:pseudoprobe|lifetime|assume|dbg|experimental|invariant|expect|stack|va_|donothing)/;
const TYPE = /<(\d+) x (\w+)>|\b(half|float|double|fp128|ptr|i\d+)\b/;
const WORD_BITS = 32;
const FLOAT_REGISTER_BITS = 64;

/** The first type in some text. */
function shapeIn(text: string): Shape {
  const [, lanes = 1, inVector, element = inVector ?? "i32"] = TYPE.exec(text) ?? [];
  return { element, lanes: Number(lanes), bits: Number(lanes) * bitsOf(element) };
}

const isFloat = ({ element }: Shape): boolean => element === "float" || element === "half";
const isDouble = ({ element }: Shape): boolean => element === "double" || element === "fp128";
const isLong = ({ element }: Shape): boolean => bitsOf(element) > WORD_BITS;
const words = ({ bits }: Shape): number => ceilDiv(bits, WORD_BITS);

/** One aux instruction for each register's worth, or `software` for each double. */
function floatCost(shape: Shape, software: number): Cost {
  return isDouble(shape) ? main(shape.lanes * software) : aux(ceilDiv(shape.bits, FLOAT_REGISTER_BITS));
}

function memoryCost(shape: Shape, align: number, isStore: boolean): Cost {
  if (isStore && shape.bits < WORD_BITS) return main(shape.bits > 8 ? COSTS.storeHalfWord : COSTS.storeByte);
  // Only the float registers come in pairs.
  return main(isFloat(shape) && align >= 8 ? ceilDiv(shape.bits, FLOAT_REGISTER_BITS) : words(shape));
}

function conversionCost(from: Shape, to: Shape): Cost {
  if (isDouble(from) || isDouble(to) || isLong(from) || isLong(to))
    return main(from.lanes * COSTS.doubleConvert);
  if (isFloat(from) && isFloat(to)) return aux(ceilDiv(Math.max(from.bits, to.bits), FLOAT_REGISTER_BITS));
  return { main: from.lanes * COSTS.moveBetweenPipelines, aux: from.lanes };
}

function divisionCost(shape: Shape, divisor: string): Cost {
  const isPowerOfTwo = Number.isInteger(Math.log2(Number(divisor)));
  return main((isPowerOfTwo ? COSTS.shiftDivide : COSTS.integerDivide) * Math.max(shape.lanes, words(shape)));
}

/** The cycles of `memcpy`, `memmove` or `memset` for each byte, or 0 for any other function. */
export function bulkCostPerByte(callee: string): number {
  const kind = /^(?:llvm\.)?mem(cpy|move|set)\b/.exec(callee)?.[1];
  return kind === undefined ? 0 : (kind === "set" ? COSTS.fillWord : COSTS.copyWord) / (WORD_BITS / 8);
}

function mathCost(name: string, shape: Shape): Cost | undefined {
  if (FLOAT_INSTRUCTIONS.test(name)) return floatCost(shape, COSTS.doubleConvert);
  if (!Object.hasOwn(FLOAT_FUNCTIONS, name)) return undefined;
  const cycles = FLOAT_FUNCTIONS[name];
  if (isDouble(shape))
    return main(shape.lanes * Math.max(COSTS.doubleFunction, cycles * COSTS.doubleFunctionFactor));
  return aux(cycles * (name.startsWith("fm") ? ceilDiv(shape.bits, FLOAT_REGISTER_BITS) : shape.lanes));
}

function callCost(line: string, isDefined: (name: string) => boolean): Cost {
  const callee = calleeOf(line);
  if (callee === "" || FREE_INTRINSICS.test(callee)) return FREE;
  const args = argumentsOf(line);
  if (callee.startsWith("%") || isDefined(callee)) return main(COSTS.call + args.length);
  // A length that is not fixed is charged as the code runs.
  const perByte = bulkCostPerByte(callee);
  if (perByte > 0) return main(Math.ceil(perByte * Number(/ (\d+)$/.exec(args[2])?.[1] ?? 0)) || COSTS.call);

  const shape = shapeIn(args[0] ?? "");
  const intrinsic = /^llvm\.(\w+)/.exec(callee)?.[1];
  const math = mathCost(intrinsic ?? (isDouble(shape) ? callee : callee.replace(/f$/, "")), shape);
  if (math) return math;
  if (intrinsic) return isFloat(shape) ? floatCost(shape, 0) : main(Math.max(shape.lanes, words(shape)));
  // The runtime's functions stand for single instructions.
  if (callee.startsWith("__emu_")) return main(1);
  return main(/printf|^put/.test(callee) ? COSTS.print : COSTS.libraryCall);
}

/** `isDefined` says whether a function's own blocks are counted. */
export function costOf(line: string, isDefined: (name: string) => boolean): Cost {
  const opcode = opcodeOf(line);
  if (FREE_OPCODES.test(opcode)) return FREE;
  if (opcode === "call") return callCost(line, isDefined);
  const access = accessOf(line);
  if (access) return memoryCost(shapeIn(access.type), access.align, access.writes);

  const operands = operandsOf(line);
  const shape = shapeIn(operands[0] ?? "");
  switch (opcode) {
    case "br":
      return operands.length > 1 && !operands[0].startsWith("label") ? main(1) : FREE;
    case "switch":
      // A bounds check, a load from the table and a jump.
      return main(4);
    case "fadd":
    case "fsub":
      return floatCost(shape, COSTS.doubleAdd);
    case "fmul":
      return floatCost(shape, COSTS.doubleMultiply);
    case "fneg":
      return floatCost(shape, 1);
    case "fcmp":
      return isDouble(shape) ? floatCost(shape, COSTS.doubleCompare) : { ...floatCost(shape, 0), main: 1 };
    case "fdiv":
      return isDouble(shape) ? floatCost(shape, COSTS.doubleDivide) : aux(shape.lanes * COSTS.floatDivide);
    case "frem":
      return mathCost("fmod", shape) ?? FREE;
    case "fpext":
    case "fptrunc":
    case "fptosi":
    case "fptoui":
    case "sitofp":
    case "uitofp":
      return conversionCost(shape, shapeIn(operands[0].slice(operands[0].lastIndexOf(" to "))));
    case "udiv":
    case "sdiv":
    case "urem":
    case "srem":
      return divisionCost(shape, operands[1]);
    case "select":
      return main(words(shapeIn(operands[1])));
    case "ret":
      return main(1);
    default:
      return main(
        shape.lanes * (isLong(shape) ? (opcode === "mul" ? COSTS.longMultiply : COSTS.longAdd) : 1),
      );
  }
}
