/** The one form that every matrix product and convolution takes before it is planned. */
import type { Type } from "@emu/poplar";
import { product } from "@emu/poplar/internal";

const MAX_SINGLE_TAPS = 9;

/**
 * One axis of pixels. Output `o` meets tap `k` at `origin + o·stride + k·kernelDilation` of the dilated input,
 * where element `i` lies at `i·inputDilation`. Everywhere else the input is zero.
 */
export interface Axis {
  readonly inputSize: number;
  readonly kernelSize: number;
  readonly outputSize: number;
  readonly origin: number;
  readonly stride: number;
  readonly inputDilation: number;
  readonly kernelDilation: number;
  /** Outputs outside these are padding, which no tap reaches. */
  readonly firstOutput: number;
  readonly endOutput: number;
}

export interface Types {
  readonly input: Type;
  readonly partials: Type;
  readonly output: Type;
}

/**
 * The input is [pixels…, groups, inChans], the weights are [taps…, inChans, groups, outChans], and the output is
 * [pixels…, groups, outChans]. The batch is the first axis of pixels, and a matrix product has no other.
 */
export interface Problem {
  readonly types: Types;
  readonly axes: readonly Axis[];
  readonly groups: number;
  readonly inChans: number;
  readonly outChans: number;
}

/** An axis along which each output reads its own input. */
export function batchAxis(size: number): Axis {
  return {
    inputSize: size,
    kernelSize: 1,
    outputSize: size,
    origin: 0,
    stride: 1,
    inputDilation: 1,
    kernelDilation: 1,
    firstOutput: 0,
    endOutput: size,
  };
}

export function outputShape({ axes, groups, outChans }: Problem): number[] {
  return [...axes.map((axis) => axis.outputSize), groups, outChans];
}

export function tapCount({ axes }: Problem): number {
  return product(axes.map((axis) => axis.kernelSize));
}

/** Whether each channel is a group of its own, so that a vector's lanes are groups. */
export function isDepthwise({
  groups,
  inChans,
  outChans,
}: Pick<Problem, "groups" | "inChans" | "outChans">): boolean {
  return groups > 1 && inChans === 1 && outChans === 1;
}

/** Whether work lists name taps one by one. Runs of them keep lists short, but slow a small depthwise kernel. */
export function hasSingleTaps(problem: Problem): boolean {
  return isDepthwise(problem) && tapCount(problem) <= MAX_SINGLE_TAPS;
}
