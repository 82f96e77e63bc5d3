/** What a formula costs on a tile, after the estimators of PopLibs' element-wise kernels. */
import { FLOAT, HALF, type Type } from "@emu/poplar";
import { ceilDiv, DATA_PATH_BYTES, largest, NUM_WORKERS, sum } from "@emu/poplar/internal";
import type { Cycles } from "../expr/operators/operator.js";
import type { Formula, Instruction } from "./formula.js";

const SUPERVISOR_CYCLES = 11;
const WORKER_CYCLES = 29;
const ROW_CYCLES = 5;
/** For one vector. The hardware scales and adds in one instruction, and works on halves in float. */
const SCALED_ADD_CYCLES = 3;
const FLOAT_CAST_CYCLES = 0.5;
const INTEGER_CAST_CYCLES = 2;

/** The share of a vector that one element takes: the cost of one load, one store or one instruction. */
const shareOfVector = (type: Type): number => type.size / DATA_PATH_BYTES;

function cyclesFor(type: Type, [float, half, integer, longInteger = 2 * integer]: Cycles): number {
  return type === FLOAT ? float : type === HALF ? half : type.size === 8 ? longInteger : integer;
}

/** The type that PopLibs would hold each value in: half, for the floats that come only of widened halves. */
function nominalTypes(instructions: readonly Instruction[]): Type[] {
  const types: Type[] = [];
  for (const { kind, type, operands } of instructions) {
    const floats = operands.filter(
      (operand) => instructions[operand].type === FLOAT && instructions[operand].kind !== "constant",
    );
    const ofHalves =
      type === FLOAT && floats.length > 0 && floats.every((operand) => types[operand] === HALF);
    types.push(kind === "widen" || ofHalves ? HALF : type);
  }
  return types;
}

/** Whether the loop only adds two operands, of which one or both are scaled by something outside it. */
function isScaledAdd(instructions: readonly Instruction[], inLoop: readonly boolean[]): boolean {
  const inner = instructions.filter((_, number) => inLoop[number]);
  const operators = inner.filter((instruction) => instruction.kind === "operator");
  const sums = operators.filter(({ operator }) => operator.name === "ADD" || operator.name === "SUBTRACT");
  const scalings = operators.filter(
    ({ operator, operands }) => operator.name === "MULTIPLY" && operands.some((operand) => !inLoop[operand]),
  );
  const fits = sums.length === 1 && scalings.length <= 2 && operators.length === scalings.length + 1;
  return fits && scalings.length > 0 && inner.every(({ type }) => type.kind === "float");
}

/**
 * Worker cycles for one element. `inLoop` marks the instructions that run for each, and `inPlace` is the input slot
 * that is overwritten, or −1. It is the cheaper of PopLibs' two ways: a kernel for each operator, or one fused loop.
 */
export function elementCycles(
  { instructions, type }: Formula,
  inLoop: readonly boolean[],
  inPlace: number,
): number {
  const types = nominalTypes(instructions);
  const loaded = instructions.filter(({ kind }, number) => kind === "input" && inLoop[number]);
  const moved = [type, ...loaded.map((input) => input.type)].map(shareOfVector);
  if (isScaledAdd(instructions, inLoop)) return SCALED_ADD_CYCLES * largest(moved);

  // A kernel may overwrite an earlier kernel's result.
  const mayOverwrite = (operand: Instruction): boolean =>
    operand.kind === "widen"
      ? mayOverwrite(instructions[operand.operands[0]])
      : operand.kind !== "input" || operand.slot === inPlace;
  let separate = 0;
  let fused = sum(moved);
  for (const [number, instruction] of instructions.entries()) {
    const { operands } = instruction;
    if (!inLoop[number] || operands.length === 0) continue;
    const first = operands.find((operand) => instructions[operand].kind !== "constant") ?? operands[0];
    const from = types[instruction.kind === "operator" && !instruction.operator.result ? number : first];
    let alone = 0;
    let isOneInstruction = false;
    if (instruction.kind === "operator") {
      const { cycles, cyclesInPlace, cyclesWithScalar } = instruction.operator;
      const withScalar = operands.some((operand) => !inLoop[operand]) ? cyclesWithScalar : undefined;
      const overwriting = mayOverwrite(instructions[first]) ? cyclesInPlace : undefined;
      alone = cyclesFor(from, withScalar ?? overwriting ?? cycles);
      isOneInstruction = instruction.operator.isOneInstruction === true && from.kind === "float";
    } else if (from !== types[number])
      alone =
        from.kind === "float" && instruction.type.kind === "float" ? FLOAT_CAST_CYCLES : INTEGER_CAST_CYCLES;
    separate += alone;
    fused += isOneInstruction ? shareOfVector(from) : alone;
  }
  const isFused = instructions.filter(({ kind }, number) => kind === "operator" && inLoop[number]).length > 1;
  return Math.max(shareOfVector(type), isFused ? Math.min(separate, fused) : separate);
}

/** Tile cycles for a vertex whose six workers share `length` elements, in so many `rows` if it loops over any. */
export function vertexCycles(elementCycles: number, length: number, rows = 0): number {
  const loop =
    ceilDiv(rows, NUM_WORKERS) * ROW_CYCLES + Math.ceil(ceilDiv(length, NUM_WORKERS) * elementCycles);
  return SUPERVISOR_CYCLES + NUM_WORKERS * (WORKER_CYCLES + loop);
}
