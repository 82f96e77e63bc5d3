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
import { cachedKernel, i32, laneCount, type Pointer, whileLoop } from "@emu/poplar/internal/kernel";
import { epilogueCycles, type Multiplier, partialCycles } from "../plan/cycles.js";
import { type Epilogue, epilogueEstimate, epilogueFields, epilogueKey } from "./epilogue.js";
import { lanesOf } from "./lanes.js";
import { type SumSpec, sumItem } from "./sums.js";
import { widened } from "./widen.js";
import { PIXEL_WORDS, readItem } from "./work-item.js";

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

export function partialKernel(spec: PartialSpec): VertexType {
  const { input, output, accumulates, depthwise, singleTaps, tail, epilogue, multiplier } = spec;
  const lanes = lanesOf(input);
  const key = [input, output, accumulates, depthwise, singleTaps, tail, epilogueKey(epilogue)];
  return cachedKernel(`poplin::ConvPartial ${key} ${Object.values(multiplier)}`, () => ({
    name: `poplin::ConvPartial${depthwise ? "Depthwise" : ""}<${input},${output}>`,
    fields: {
      in: Input(Vector(input)),
      weights: Input(Vector(input)),
      out: accumulates ? InOut(Vector(output)) : Output(Vector(output)),
      workList: Input(Vector(INT)),
      groups: Field(UNSIGNED_INT),
      inChans: Field(UNSIGNED_INT),
      outChans: Field(UNSIGNED_INT),
      positions: Field(UNSIGNED_INT),
      rows: Field(UNSIGNED_INT),
      ...epilogueFields(epilogue, output),
      ...(input === QUARTER && {
        inMetadata: Input(QUARTER_METADATA),
        weightsMetadata: Input(QUARTER_METADATA),
      }),
    },
    emit(v, tile) {
      const { inMetadata, weightsMetadata } = v as { inMetadata?: Pointer; weightsMetadata?: Pointer };
      const scratch = tile.scratch(INT).cursor();
      const operands = {
        input: widened(v.in, inMetadata, scratch),
        weights: widened(v.weights, weightsMetadata, scratch),
        edges: v,
        groups: v.groups.int,
        inChans: v.inChans.int,
        outChans: v.outChans.int,
      };
      const list = v.workList.cursor();
      const end = v.workList.plus(v.workList.length).address;
      whileLoop(
        () => i32.lt_u(list.address, end),
        () => sumItem(spec, lanes, operands, readItem(list, scratch)),
      );
    },
    cycles({ weights, out, positions, rows, groups, inChans, outChans }) {
      const taps = Math.max(1, weights.length / Math.max(1, groups * inChans * outChans));
      const sums = partialCycles(multiplier, positions / taps, rows, taps, groups, inChans, outChans);
      return (
        sums +
        epilogueCycles(output, Number(accumulates), out.length) +
        epilogueEstimate(epilogue, output, out.length)
      );
    },
    flops: (v) => (input.isFloatingPoint() ? 2 * v.positions * v.groups * v.inChans * v.outChans : 0),
    scratchBytes(v) {
      const copies = input.size < lanes.type.size ? v.in.length + v.weights.length : 0;
      return INT.size * (copies + (PIXEL_WORDS * v.out.length) / (v.groups * v.outChans));
    },
  }));
}
