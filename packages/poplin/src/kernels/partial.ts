/** The vertex that multiplies: one block of a matrix product or a convolution, as its work list describes it. */
import {
  Field,
  INT,
  InOut,
  Input,
  Output,
  QUARTER,
  QUARTER_METADATA,
  type Type,
  UNSIGNED_INT,
  Vector,
  type VertexType,
} from "@emu/poplar";
import {
  type Cursor,
  cachedKernel,
  forRange,
  type I32,
  i32,
  laneCount,
  type Pointer,
  whileLoop,
} from "@emu/poplar/internal";
import { type Multiplier, partialCycles } from "../plan/cycles.js";
import { type Epilogue, epilogueEstimate, epilogueFields, epilogueKey } from "./epilogue.js";
import { lanesOf } from "./lanes.js";
import { type Item, PIXEL_WORDS, type SumSpec, sumItem, TAP_WORDS } from "./sums.js";
import { widened } from "./widen.js";

export interface PartialSpec extends SumSpec {
  readonly input: Type;
  readonly output: Type;
  readonly epilogue: Epilogue;
  readonly multiplier: Multiplier;
}

/** The channels that are left over after pairs of vectors. A kernel is generated for each number. */
export function tailOf(input: Type, chans: number): number {
  return chans % (2 * laneCount(input));
}

/** Reads the next item of a work list into tables at `scratch`, in the units that the sums want. */
function readItem(
  list: Cursor,
  scratch: Pointer,
  laneBytes: number,
  groups: I32,
  inChans: I32,
  outChans: I32,
): Item {
  const take = (count: number): I32[] => {
    const words = Array.from({ length: count }, (_, i) => list.loadInt(i));
    list.advance(count);
    return words;
  };
  const table = scratch.cursor();
  const put = (...words: I32[]): void => {
    for (const [i, word] of words.entries()) table.store("i32", word, i);
    table.advance(words.length);
  };
  const chanBytes = i32.mul(inChans, laneBytes);
  const pixelBytes = i32.mul(chanBytes, groups);
  const width = i32.mul(groups, outChans);
  const tapBytes = i32.mul(chanBytes, width);
  const [pixelRuns, tapRuns] = take(2);
  forRange(0, pixelRuns, 1, () => {
    const [count, input, inputStep, output, outputStep] = take(5);
    forRange(0, count, 1, (i) =>
      put(
        i32.mul(i32.add(input, i32.mul(i, inputStep)), pixelBytes),
        i32.mul(i32.add(output, i32.mul(i, outputStep)), width),
      ),
    );
  });
  const taps = table.withAddress(i32.add(table.address, 0));
  forRange(0, tapRuns, 1, () => {
    const [input, tap, count] = take(3);
    put(i32.mul(input, pixelBytes), i32.mul(tap, tapBytes), i32.mul(i32.add(tap, count), tapBytes));
  });
  return { pixels: scratch, taps, end: table.address };
}

export function partialKernel(spec: PartialSpec): VertexType {
  const { input, output, accumulates, depthwise, tail, epilogue, multiplier } = spec;
  const lanes = lanesOf(input);
  const key = [
    input,
    output,
    accumulates,
    depthwise,
    tail,
    epilogueKey(epilogue),
    ...Object.values(multiplier),
  ];
  return cachedKernel(`poplin::ConvPartial ${key.join(" ")}`, () => ({
    name: `poplin::ConvPartial${depthwise ? "Depthwise" : ""}<${input},${output}>`,
    fields: {
      in: Input(Vector(input)),
      weights: Input(Vector(input)),
      out: accumulates ? InOut(Vector(output)) : Output(Vector(output)),
      workList: Input(Vector(INT)),
      groups: Field(UNSIGNED_INT),
      inChans: Field(UNSIGNED_INT),
      outChans: Field(UNSIGNED_INT),
      taps: Field(UNSIGNED_INT),
      positions: Field(UNSIGNED_INT),
      ...epilogueFields(epilogue, output),
      ...(input === QUARTER && {
        inMetadata: Input(QUARTER_METADATA),
        weightsMetadata: Input(QUARTER_METADATA),
      }),
    },
    emit(v, tile) {
      const { inMetadata, weightsMetadata } = v as { inMetadata?: Pointer; weightsMetadata?: Pointer };
      const scratch = tile.scratch(INT).cursor();
      const [groups, inChans, outChans] = [v.groups.int, v.inChans.int, v.outChans.int];
      const operands = {
        input: widened(v.in, inMetadata, scratch),
        weights: widened(v.weights, weightsMetadata, scratch),
        edges: v,
        groups,
        inChans,
        outChans,
      };
      const list = v.workList.cursor();
      const end = v.workList.plus(v.workList.length).address;
      whileLoop(
        () => i32.lt_u(list.address, end),
        () =>
          sumItem(spec, lanes, operands, readItem(list, scratch, lanes.type.size, groups, inChans, outChans)),
      );
    },
    cycles: (v) =>
      partialCycles(multiplier, v.positions / Math.max(1, v.taps), v.taps, v.groups, v.inChans, v.outChans) +
      epilogueEstimate(epilogue, output, v.out.length),
    flops: (v) => (input.isFloatingPoint() ? 2 * v.positions * v.groups * v.inChans * v.outChans : 0),
    scratchBytes: (v) =>
      4 *
      ((input.size < 4 ? v.in.length + v.weights.length : 0) +
        (PIXEL_WORDS * v.out.length) / (v.groups * v.outChans) +
        TAP_WORDS * v.taps),
  }));
}
