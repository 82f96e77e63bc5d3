/** The vertex that evaluates a formula over a block of elements. */
import {
  Field,
  type FieldSpec,
  FLOAT,
  InOut,
  Input,
  Output,
  UNSIGNED_INT,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { largest } from "@emu/poplar/internal";
import {
  cachedKernel,
  forRange,
  forWideLanes,
  type I32,
  i32,
  type Pointer,
  type StateScalar,
  when,
} from "@emu/poplar/internal/kernel";
import { displayName } from "../expr/tree.js";
import { elementCycles, vertexCycles } from "./cost.js";
import { emitCast, emitOperator } from "./evaluate.js";
import type { Formula } from "./formula.js";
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

/** For each instruction, whether it is evaluated for every element. */
export function innermostOf(formula: Formula, pattern: Pattern): boolean[] {
  return depthsOf(formula, pattern).map((depth) => depth === pattern.length);
}

function nameOf({ instructions, type }: Formula, inPlace: boolean): string {
  const names = instructions.flatMap((instruction) => {
    if (instruction.kind === "operator") return [displayName(instruction.operator)];
    return instruction.operands.length > 0 ? ["Cast"] : [];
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
      else if (instruction.kind === "input") values[number] = load(instruction.slot);
      else if (instruction.kind === "constant")
        values[number] = fromSplat(constants[instruction.slot].splat(), instruction.type);
      else values[number] = emitCast(operands[0], types[0], instruction.type);
    }
  };

  const length = sizes[sizes.length - 1];
  const mayBeWide =
    instructions.length <= MAX_INLINED_INSTRUCTIONS && instructions.every(({ type }) => type.size <= 4);
  const inVectors = i32.and(length, -LANES);
  const emitRow = ([out, ...inputs]: readonly Pointer[]): void => {
    const pass = (access: Access): void => {
      evaluate(pattern.length, (slot) => access.load(inputs[slot]));
      access.store(out, values[instructions.length - 1]);
    };
    let done = mayBeWide ? forWideLanes(length, (index, lanes) => pass(wholeVector(index, 0, lanes))) : 0;
    if (unrolled && done === 0) {
      done = i32.and(length, -UNROLL * LANES);
      forRange(0, done, UNROLL * LANES, (index) => {
        for (let i = 0; i < UNROLL; i++) pass(wholeVector(index, i * LANES));
      });
    }
    forRange(done, inVectors, LANES, (index) => pass(wholeVector(index, 0)));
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

    const inLoop = innermostOf(formula, pattern);
    const inner = instructions.filter((_, number) => inLoop[number]);
    const cycles = elementCycles(formula, inLoop, inPlace);
    const flops = inner.filter(
      (instruction) => instruction.kind === "operator" && instruction.type.kind === "float",
    ).length;
    const unrolled =
      cycles <= MAX_UNROLLED_CYCLES &&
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
        return vertexCycles(cycles, length, rows);
      },
      flops: (sizes) => flops * (sizes.out as { length: number }).length,
    };
  });
}
