/** The cycles that one instruction of optimised IR takes on a worker. */
import { ceilDiv } from "@emu/poplar/internal";
import { accessOf, argumentsOf, calleeOf, opcodeOf, operandsOf } from "../ir/syntax.js";
import { bitsOf } from "../ir/types.js";
import { COSTS, FLOAT_FUNCTIONS, FLOAT_INSTRUCTIONS } from "./costs.js";

interface Shape {
  readonly element: string;
  readonly lanes: number;
  readonly bits: number;
}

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

/** One instruction for each register's worth, or `software` for each double. */
function floatCost(shape: Shape, software: number): number {
  return isDouble(shape) ? shape.lanes * software : ceilDiv(shape.bits, FLOAT_REGISTER_BITS);
}

function memoryCost(shape: Shape, align: number, isStore: boolean): number {
  if (isStore && shape.bits < WORD_BITS) return shape.bits > 8 ? COSTS.storeHalfWord : COSTS.storeByte;
  // Only the float registers come in pairs.
  return isFloat(shape) && align >= 8 ? ceilDiv(shape.bits, FLOAT_REGISTER_BITS) : words(shape);
}

function conversionCost(from: Shape, to: Shape): number {
  if (isDouble(from) || isDouble(to) || isLong(from) || isLong(to)) return from.lanes * COSTS.doubleConvert;
  if (isFloat(from) && isFloat(to)) return ceilDiv(Math.max(from.bits, to.bits), FLOAT_REGISTER_BITS);
  return from.lanes * (COSTS.moveBetweenPipelines + 1);
}

function divisionCost(shape: Shape, divisor: string): number {
  const isPowerOfTwo = Number.isInteger(Math.log2(Number(divisor)));
  return (isPowerOfTwo ? COSTS.shiftDivide : COSTS.integerDivide) * Math.max(shape.lanes, words(shape));
}

/** The cycles of `memcpy`, `memmove` or `memset` for each byte, or 0 for any other function. */
export function bulkCostPerByte(callee: string): number {
  const kind = /^(?:llvm\.)?mem(cpy|move|set)\b/.exec(callee)?.[1];
  return kind === undefined ? 0 : (kind === "set" ? COSTS.fillWord : COSTS.copyWord) / (WORD_BITS / 8);
}

function mathCost(name: string, shape: Shape): number | undefined {
  if (FLOAT_INSTRUCTIONS.test(name)) return floatCost(shape, COSTS.doubleConvert);
  if (!Object.hasOwn(FLOAT_FUNCTIONS, name)) return undefined;
  const cycles = FLOAT_FUNCTIONS[name];
  if (isDouble(shape))
    return shape.lanes * Math.max(COSTS.doubleFunction, cycles * COSTS.doubleFunctionFactor);
  return cycles * (name.startsWith("fm") ? ceilDiv(shape.bits, FLOAT_REGISTER_BITS) : shape.lanes);
}

function callCost(line: string, isDefined: (name: string) => boolean): number {
  const callee = calleeOf(line);
  if (callee === "" || FREE_INTRINSICS.test(callee)) return 0;
  const args = argumentsOf(line);
  if (callee.startsWith("%") || isDefined(callee)) return COSTS.call + args.length;
  // A length that is not fixed is charged as the code runs.
  const perByte = bulkCostPerByte(callee);
  if (perByte > 0) return Math.ceil(perByte * Number(/ (\d+)$/.exec(args[2])?.[1] ?? 0)) || COSTS.call;

  const shape = shapeIn(args[0] ?? "");
  const intrinsic = /^llvm\.(\w+)/.exec(callee)?.[1];
  const math = mathCost(intrinsic ?? (isDouble(shape) ? callee : callee.replace(/f$/, "")), shape);
  if (math !== undefined) return math;
  if (intrinsic) return isFloat(shape) ? floatCost(shape, 0) : Math.max(shape.lanes, words(shape));
  // The runtime's functions stand for single instructions.
  if (callee.startsWith("__emu_")) return 1;
  return /printf|^put/.test(callee) ? COSTS.print : COSTS.libraryCall;
}

/** `isDefined` says whether a function's own blocks are counted. */
export function costOf(line: string, isDefined: (name: string) => boolean): number {
  const opcode = opcodeOf(line);
  if (FREE_OPCODES.test(opcode)) return 0;
  if (opcode === "call") return callCost(line, isDefined);
  const access = accessOf(line);
  if (access) return memoryCost(shapeIn(access.type), access.align, access.writes);

  const operands = operandsOf(line);
  const shape = shapeIn(operands[0] ?? "");
  switch (opcode) {
    case "br":
      return operands.length > 1 && !operands[0].startsWith("label") ? 1 : 0;
    case "switch":
      // A bounds check, a load from the table and a jump.
      return 4;
    case "fadd":
    case "fsub":
      return floatCost(shape, COSTS.doubleAdd);
    case "fmul":
      return floatCost(shape, COSTS.doubleMultiply);
    case "fneg":
      return floatCost(shape, 1);
    case "fcmp":
      return isDouble(shape) ? floatCost(shape, COSTS.doubleCompare) : floatCost(shape, 0) + 1;
    case "fdiv":
      return isDouble(shape) ? floatCost(shape, COSTS.doubleDivide) : shape.lanes * COSTS.floatDivide;
    case "frem":
      return mathCost("fmod", shape) ?? 0;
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
      return words(shapeIn(operands[1]));
    case "ret":
      return 1;
    default:
      return shape.lanes * (isLong(shape) ? (opcode === "mul" ? COSTS.longMultiply : COSTS.longAdd) : 1);
  }
}
