/** The estimates of poplin's vertices, in tile cycles. The planner and the profile both use them. */
import { FLOAT, HALF, QUARTER, type Target, type Type } from "@emu/poplar";
import { ceilDiv, NUM_WORKERS, roundUp } from "@emu/poplar/internal";
import type { Types } from "./problem.js";

/** How one tile multiplies values of one type. */
export interface Multiplier {
  /** The output and input channels in one pass of the AMP unit. With no `units`, there is no such pass. */
  readonly units: number;
  readonly depth: number;
  /** What a pass costs to start, with its weights loaded, and then for each pixel. */
  readonly passCycles: number;
  readonly pixelCycles: number;
  /** One multiply-add by a worker, without the AMP unit. */
  readonly macCycles: number;
}

const VERTEX_CYCLES = 62;
const PASS_CYCLES = 25;
const WEIGHT_BYTES_PER_UNIT = 32;
/** A load of each operand, and a multiply-add of 64 bits. */
const VECTOR_MAC_CYCLES = 2;
const INTEGER_MAC_CYCLES = 4;
/** A supervisor starting its workers, and waiting for them. */
const LAUNCH_CYCLES = 20;
const WORKER_START_CYCLES = 40;
const VECTOR_BYTES = 8;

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
    macCycles: type.isFloatingPoint()
      ? VECTOR_MAC_CYCLES / target.getVectorWidth(type)
      : INTEGER_MAC_CYCLES * ceilDiv(type.size, 4) ** 2,
  };
}

/** One block of sums, by the faster of the AMP unit and the workers. `pixels` is the mean for one tap. */
export function partialCycles(
  { units, depth, passCycles, pixelCycles, macCycles }: Multiplier,
  pixels: number,
  taps: number,
  groups: number,
  inChans: number,
  outChans: number,
): number {
  const shared = roundUp(pixels, NUM_WORKERS);
  const direct =
    NUM_WORKERS * WORKER_START_CYCLES + shared * groups * outChans * (taps * inChans + 1) * macCycles;
  if (units === 0) return VERTEX_CYCLES + direct;
  const passes = groups * ceilDiv(taps * inChans, depth) * ceilDiv(outChans, units);
  return VERTEX_CYCLES + Math.min(direct, passes * (passCycles + shared * pixelCycles));
}

/** Adding up `rows` rows of `length` partial sums. */
export function reduceCycles(partials: Type, rows: number, length: number): number {
  const vectors = ceilDiv(length * partials.size, VECTOR_BYTES);
  return (
    LAUNCH_CYCLES +
    NUM_WORKERS * (16 + ceilDiv(vectors, NUM_WORKERS) * (rows + (partials === HALF ? 13 : 10)))
  );
}

/** `steps` further operations on each of `length` finished sums. */
export function epilogueCycles(output: Type, steps: number, length: number): number {
  return steps * ceilDiv(length * output.size, VECTOR_BYTES);
}
