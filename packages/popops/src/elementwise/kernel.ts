/** The vertex that evaluates a formula over a block of elements. */
import {
  Field,
  type FieldSpec,
  FLOAT,
  HALF,
  InOut,
  Input,
  Output,
  UNSIGNED_INT,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, largest, NUM_WORKERS, sum } from "@emu/poplar/internal";
import {
  cachedKernel,
  forRange,
  type I32,
  i32,
  type Pointer,
  type StateScalar,
  when,
} from "@emu/poplar/internal/kernel";
import { displayName } from "../expr/tree.js";
import { emitCast, emitOperator } from "./evaluate.js";
import type { Formula, Instruction } from "./formula.js";
import { type Access, fromSplat, LANES, type Lanes, lastElements, wholeVector } from "./lanes.js";

/**
 * How a block's operands lie: for each of its dimensions, outermost first, a "1" for every input slot that varies
 * along it and a "0" for every one that is broadcast. An edge holds only the dimensions that its operand varies in.
 */
export type Pattern = readonly string[];

/** Longer formulas call their operators, to keep the code small. */
const MAX_INLINED_INSTRUCTIONS = 48;
/** Shorter ones are unrolled, since the loop would cost as much as they do. */
const MAX_UNROLLED_CYCLES = 6;
const UNROLL = 4;
const MAX_NAMED_OPERATORS = 6;

const SUPERVISOR_CYCLES = 11;
const WORKER_CYCLES = 29;
const ROW_CYCLES = 5;
/** For one vector. The hardware scales and adds in one instruction, and works on halves in float. */
const SCALED_ADD_CYCLES = 3;
const DATA_PATH_BYTES = 8;

export const inputField = (slot: number): string => `in${slot}`;
export const constantField = (slot: number): string => `constant${slot}`;
export const sizeField = (dimension: number): string => `size${dimension}`;

/** For each instruction, how many of the loops it is inside: it is evaluated as far out as its operands allow. */
function depthsOf({ instructions }: Formula, pattern: Pattern): number[] {
  const depths: number[] = [];
  for (const instruction of instructions) {
    const own =
      instruction.kind === "input"
        ? pattern.findLastIndex((flags) => flags[instruction.slot] === "1") + 1
        : 0;
    depths.push(Math.max(own, largest(instruction.operands.map((operand) => depths[operand]))));
  }
  return depths;
}

/** Worker cycles for one element. */
function cyclesOf(instruction: Instruction, instructions: readonly Instruction[]): number {
  if (instruction.kind === "input" || instruction.kind === "constant") return 0;
  const { type } = instructions[instruction.operands[0]];
  if (instruction.kind !== "operator")
    return type.kind === "float" && instruction.type.kind === "float" ? 0.5 : 2;
  const [float, half, integer] = instruction.operator.cycles;
  return type === FLOAT ? float : type === HALF ? half : integer * ceilDiv(type.size, 4);
}

/** Whether the innermost loop only adds two operands, of which one or both are scaled by something outside it. */
function isScaledAdd(inner: readonly Instruction[], instructions: readonly Instruction[]): boolean {
  const operators = inner.filter((instruction) => instruction.kind === "operator");
  const sums = operators.filter(({ operator }) => operator.name === "ADD" || operator.name === "SUBTRACT");
  const scalings = operators.filter(
    ({ operator, operands }) =>
      operator.name === "MULTIPLY" && operands.some((operand) => !inner.includes(instructions[operand])),
  );
  const fits = sums.length === 1 && scalings.length <= 2 && operators.length === scalings.length + 1;
  return fits && scalings.length > 0 && inner.every(({ type }) => type.kind === "float");
}

function nameOf({ instructions, type }: Formula, inPlace: boolean): string {
  const names = instructions.flatMap((instruction) => {
    if (instruction.kind === "operator") return [displayName(instruction.operator)];
    return instruction.kind === "cast" ? ["Cast"] : [];
  });
  const shown = names.length > MAX_NAMED_OPERATORS ? [...names.slice(0, MAX_NAMED_OPERATORS), "…"] : names;
  return `popops::Map${inPlace ? "InPlace" : ""}<${[...shown, type].join(",")}>`;
}

interface BlockFields {
  readonly out: Pointer;
  readonly inputs: readonly Pointer[];
  readonly constants: readonly StateScalar[];
  readonly sizes: readonly I32[];
}

function emitBlock(formula: Formula, pattern: Pattern, unrolled: boolean, block: BlockFields): void {
  const { instructions } = formula;
  const { constants, sizes } = block;
  const depths = depthsOf(formula, pattern);
  const values: Lanes[] = [];

  const evaluate = (depth: number, load: (slot: number) => Lanes): void => {
    for (const [number, instruction] of instructions.entries()) {
      if (depths[number] !== depth) continue;
      const operands = instruction.operands.map((operand) => values[operand]);
      const types = instruction.operands.map((operand) => instructions[operand].type);
      if (instruction.kind === "operator")
        values[number] = emitOperator(
          instruction.operator,
          operands,
          types,
          instructions.length > MAX_INLINED_INSTRUCTIONS,
        );
      else if (instruction.kind === "cast")
        values[number] = emitCast(operands[0], types[0], instruction.type);
      else if (instruction.kind === "input") values[number] = load(instruction.slot);
      else values[number] = fromSplat(constants[instruction.slot].splat(), instruction.type);
    }
  };

  const length = sizes[sizes.length - 1];
  const inGroups = unrolled ? i32.and(length, -UNROLL * LANES) : 0;
  const inVectors = i32.and(length, -LANES);
  const emitRow = ([out, ...inputs]: readonly Pointer[]): void => {
    const pass = (access: Access): void => {
      evaluate(pattern.length, (slot) => access.load(inputs[slot]));
      access.store(out, values[instructions.length - 1]);
    };
    if (unrolled)
      forRange(0, inGroups, UNROLL * LANES, (index) => {
        for (let i = 0; i < UNROLL; i++) pass(wholeVector(index, i * LANES));
      });
    forRange(inGroups, inVectors, LANES, (index) => pass(wholeVector(index, 0)));
    when(i32.lt_s(inVectors, length), () => pass(lastElements(inVectors, length)));
  };

  // The output comes first among the edges, and varies along every dimension.
  const varies = (edge: number, dimension: number): boolean =>
    edge === 0 || pattern[dimension][edge - 1] === "1";
  const strideOf = (edge: number, dimension: number): I32 =>
    sizes.reduce(
      (stride, size, inner) => (inner > dimension && varies(edge, inner) ? i32.mul(stride, size) : stride),
      i32.const(1),
    );

  const emitLoops = (depth: number, edges: readonly Pointer[]): void => {
    evaluate(depth, (slot) => fromSplat(edges[slot + 1].loadSplat(), edges[slot + 1].type));
    if (depth === pattern.length - 1) {
      emitRow(edges);
      return;
    }
    const moving = edges.map((pointer, edge) =>
      varies(edge, depth)
        ? { cursor: pointer.cursor(), bytes: pointer.bytes(strideOf(edge, depth)) }
        : undefined,
    );
    forRange(0, sizes[depth], 1, () => {
      emitLoops(
        depth + 1,
        edges.map((pointer, edge) => moving[edge]?.cursor ?? pointer),
      );
      for (const edge of moving) edge?.cursor.advanceBytes(edge.bytes);
    });
  };
  emitLoops(0, [block.out, ...block.inputs]);
}

/** The kernel for `formula` on blocks of `pattern`. The input slot `inPlace`, unless it is −1, is the output itself. */
export function mapKernel(formula: Formula, pattern: Pattern, inPlace: number): VertexType {
  return cachedKernel(`map ${formula.key} | ${pattern.length} ${pattern} | ${inPlace}`, () => {
    const { instructions, type } = formula;
    const fields: Record<string, FieldSpec> = {
      out: inPlace < 0 ? Output(Vector(type)) : InOut(Vector(type)),
    };
    for (const instruction of instructions) {
      if (instruction.kind === "constant") fields[constantField(instruction.slot)] = Field(instruction.type);
      else if (instruction.kind === "input" && instruction.slot !== inPlace)
        fields[inputField(instruction.slot)] = Input(Vector(instruction.type));
    }
    const isFlat = pattern.length === 1;
    if (!isFlat) for (const dimension of pattern.keys()) fields[sizeField(dimension)] = Field(UNSIGNED_INT);

    const depths = depthsOf(formula, pattern);
    const inner = instructions.filter((_, number) => depths[number] === pattern.length);
    const elementCycles = Math.max(
      type.size / DATA_PATH_BYTES,
      sum(inner.map((instruction) => cyclesOf(instruction, instructions))),
    );
    const widest = largest([
      type.size,
      ...inner.map((instruction) => (instruction.kind === "input" ? instruction.type.size : 0)),
    ]);
    const estimate = isScaledAdd(inner, instructions)
      ? (SCALED_ADD_CYCLES * widest) / DATA_PATH_BYTES
      : elementCycles;
    const flops = inner.filter(
      (instruction) => instruction.kind === "operator" && instruction.type.kind === "float",
    ).length;
    const unrolled =
      elementCycles <= MAX_UNROLLED_CYCLES &&
      instructions.length <= MAX_INLINED_INSTRUCTIONS &&
      instructions.every((instruction) => instruction.type === FLOAT);
    return {
      name: nameOf(formula, inPlace >= 0),
      fields,
      emit(v) {
        const edge = (name: string): Pointer => v[name] as Pointer;
        const state = (name: string): StateScalar => v[name] as unknown as StateScalar;
        emitBlock(formula, pattern, unrolled, {
          out: edge("out"),
          inputs: formula.inputs.map((_, slot) => edge(slot === inPlace ? "out" : inputField(slot))),
          constants: formula.constants.map((_, slot) => state(constantField(slot))),
          sizes: isFlat
            ? [edge("out").length]
            : pattern.map((_, dimension) => state(sizeField(dimension)).int),
        });
      },
      cycles(sizes) {
        const { length } = sizes.out as { length: number };
        const rows = isFlat ? 0 : length / (sizes[sizeField(pattern.length - 1)] as unknown as number);
        const loop =
          ceilDiv(rows, NUM_WORKERS) * ROW_CYCLES + Math.ceil(ceilDiv(length, NUM_WORKERS) * estimate);
        return SUPERVISOR_CYCLES + NUM_WORKERS * (WORKER_CYCLES + loop);
      },
      flops: (sizes) => flops * (sizes.out as { length: number }).length,
    };
  });
}
