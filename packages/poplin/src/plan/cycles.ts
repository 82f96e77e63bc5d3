/** The estimates of poplin's vertices, in tile cycles. The planner and the profile both use them. */
import { FLOAT, HALF, QUARTER, type Target, type Type } from "@emu/poplar";
import { ceilDiv, DATA_PATH_BYTES, NUM_WORKERS, roundUp } from "@emu/poplar/internal";
import type { Types } from "./problem.js";

/** How one tile multiplies values of one type. */
export interface Multiplier {
  /** The output and input channels in one pass of the AMP unit. With no `units`, there is no such pass. */
  readonly units: number;
  readonly depth: number;
  /** What a pass costs to start, with its weights loaded, and then for each pixel. */
  readonly passCycles: number;
  readonly pixelCycles: number;
  /** For each pixel, clearing the sums of one pass's output channels, where the first pass does not do so itself. */
  readonly zeroCycles: number;
  /** One multiply-add by a worker, without the AMP unit. */
  readonly macCycles: number;
}

const VERTEX_CYCLES = 62;
const PASS_CYCLES = 25;
const WEIGHT_BYTES_PER_UNIT = 32;
/** A load of each operand, and a multiply-add of 64 bits. */
const VECTOR_MAC_CYCLES = 2;
const INTEGER_MAC_CYCLES = 4;
/** What a kernel of several taps adds: to the vertex, to each pass, and to a worker for each row of pixels. */
const WINDOW_CYCLES = { vertex: 160, pass: 5, row: 16 };
/** A reduction's supervisor and each worker's start; then for 128 bits of sums, each partial sum and the rest. */
const REDUCE_CYCLES = { supervisor: 33, worker: 20, partial: 2, half: 9, float: 7 };
/** An IPU's vertex only overwrites its sums, so each further operation on them costs an element-wise kernel. */
const EPILOGUE_CYCLES = { launch: 360, vector: 2 };
const WORKER_START_CYCLES = 40;

export function multiplierOf(target: Target, { input, partials }: Types): Multiplier {
  // Where the unit takes no quarters, they go through it as halves.
  const type = input === QUARTER && target.getNumConvUnits(input, partials) === 0 ? HALF : input;
  const units = target.getNumConvUnits(type, partials);
  const workerCycles = type === FLOAT ? 22 : type === HALF ? 19 : 32;
  const loadCycles = (units * WEIGHT_BYTES_PER_UNIT) / target.getConvUnitCoeffLoadBytesPerCycle();
  return {
    units,
    depth: target.getWeightsPerConvUnit(type),
    passCycles: PASS_CYCLES + loadCycles + NUM_WORKERS * workerCycles,
    pixelCycles: type === FLOAT ? 8 : 4,
    zeroCycles: type === FLOAT ? units / 2 : 0,
    macCycles: type.isFloatingPoint()
      ? VECTOR_MAC_CYCLES / target.getVectorWidth(type)
      : INTEGER_MAC_CYCLES * ceilDiv(type.size, 4) ** 2,
  };
}

/** One block of sums, by the faster of the AMP unit and the workers. `pixels` is the mean for one tap, in `rows`. */
export function partialCycles(
  { units, depth, passCycles, pixelCycles, zeroCycles, macCycles }: Multiplier,
  pixels: number,
  rows: number,
  taps: number,
  groups: number,
  inChans: number,
  outChans: number,
): number {
  const shared = roundUp(pixels, NUM_WORKERS);
  const direct =
    NUM_WORKERS * WORKER_START_CYCLES + shared * groups * outChans * (taps * inChans + 1) * macCycles;
  if (units === 0) return VERTEX_CYCLES + direct;
  const columns = groups * ceilDiv(outChans, units);
  const passes = columns * ceilDiv(taps * inChans, depth);
  const { vertex, pass, row } = WINDOW_CYCLES;
  const windows = taps > 1 ? vertex + passes * (pass + row * roundUp(rows, NUM_WORKERS)) : 0;
  const amp = passes * (passCycles + shared * pixelCycles) + columns * shared * zeroCycles + windows;
  return VERTEX_CYCLES + Math.min(direct, amp);
}

/** Adding up `rows` rows of `length` partial sums. */
export function reduceCycles(partials: Type, rows: number, length: number): number {
  const { supervisor, worker, partial, half, float } = REDUCE_CYCLES;
  const turns = ceilDiv(length * partials.size, 2 * DATA_PATH_BYTES * NUM_WORKERS);
  return supervisor + NUM_WORKERS * (worker + turns * (partial * rows + (partials === HALF ? half : float)));
}

/** `steps` further operations on each of `length` sums, such as adding a bias or an earlier step's sums. */
export function epilogueCycles(output: Type, steps: number, length: number): number {
  return (
    steps * (EPILOGUE_CYCLES.launch + EPILOGUE_CYCLES.vector * ceilDiv(length * output.size, DATA_PATH_BYTES))
  );
}
