/**
 * A work list tells a vertex which taps meet which pixels, so the kernel knows nothing of strides, padding,
 * dilation or the number of dimensions, and never multiplies by a zero that they imply.
 */
import { product, rowMajorStrides } from "@emu/poplar/internal";
import { PIXEL_WORDS } from "../kernels/work-item.js";
import type { AxisWork, Stretch } from "./axis-work.js";

/** A vertex's channels, and the bytes of one element as its sums see it. */
export interface Channels {
  readonly groups: number;
  readonly inChans: number;
  readonly outChans: number;
  readonly laneBytes: number;
  readonly depthwise: boolean;
  readonly singleTaps: boolean;
  /** The weights of one input channel at one tap, where they are not those of all the output channels. */
  readonly weightsWidth?: number;
}

export interface WorkList {
  /** The items, in the form that `kernels/work-item.ts` describes. */
  readonly words: readonly number[];
  /** The pairs of a pixel and a tap. */
  readonly positions: number;
}

/** Two indices that move together. */
type Pair = readonly [number, number];

/** Every point of a grid of pairs, in row-major order. */
function crossPairs(firsts: readonly Pair[], steps: readonly Pair[], counts: readonly number[]): Pair[] {
  let pairs: Pair[] = [[0, 0]];
  for (const [axis, count] of counts.entries()) {
    const next: Pair[] = [];
    for (const [a, b] of pairs)
      for (let i = 0; i < count; i++)
        next.push([a + firsts[axis][0] + i * steps[axis][0], b + firsts[axis][1] + i * steps[axis][1]]);
    pairs = next;
  }
  return pairs;
}

/** Taps whose weights follow one another, and whose inputs are `step` apart, make one run. */
function tapRunsOf(taps: readonly Pair[], tapBytes: number, step: number | undefined): number[] {
  const words: number[] = [];
  for (const [i, [input, weights]] of taps.entries()) {
    if (i > 0 && input - taps[i - 1][0] === step && weights === words.at(-1))
      words[words.length - 1] += tapBytes;
    else words.push(input, weights, weights + tapBytes);
  }
  return words;
}

export function workListOf(axes: readonly AxisWork[], channels: Channels): WorkList {
  const {
    groups,
    inChans,
    outChans,
    laneBytes,
    depthwise,
    singleTaps,
    weightsWidth = groups * outChans,
  } = channels;
  const tapBytes = inChans * weightsWidth * laneBytes;
  const stridesOf = (size: (axis: AxisWork) => number, unit: number): number[] =>
    rowMajorStrides([...axes.map(size), unit]);
  const inStrides = stridesOf((axis) => axis.window.count, groups * inChans * laneBytes);
  const outStrides = stridesOf((axis) => axis.outputs, groups * outChans);
  const tapStrides = stridesOf((axis) => axis.kernelSize, tapBytes);
  const words: number[] = [];
  let positions = 0;

  const addItem = (item: readonly Stretch[]): void => {
    const counts = item.map(({ outputs }) => outputs.count);
    const along = counts.lastIndexOf(Math.max(...counts));
    const pixelPairs = (part: "first" | "step"): Pair[] =>
      item.map(({ inputs, outputs }, d) => [inputs[part] * inStrides[d], outputs[part] * outStrides[d]]);
    const steps = pixelPairs("step");
    const firsts = crossPairs(pixelPairs("first"), steps, counts.with(along, 1));
    const taps = crossPairs(
      item.map(({ taps }, d) => [0, taps.first * tapStrides[d]]),
      item.map(({ taps }, d) => [axes[d].tapStep * inStrides[d], taps.step * tapStrides[d]]),
      item.map(({ taps }) => taps.count),
    );
    const tapStep = depthwise ? (taps[1]?.[0] ?? 0) : inChans * laneBytes;
    // Between one tap's channels and the next's lie those of the other groups.
    const tapRuns = tapRunsOf(
      taps,
      tapBytes,
      !singleTaps && (depthwise || groups === 1) ? tapStep : undefined,
    );
    words.push(firsts.length * PIXEL_WORDS, tapRuns.length, counts[along], ...steps[along], tapStep);
    for (const word of [firsts.flat(), tapRuns].flat()) words.push(word);
    positions += product(counts) * taps.length;
  };
  const visit = (item: readonly Stretch[]): void => {
    if (item.length === axes.length) addItem(item);
    else for (const stretch of axes[item.length].stretches) visit([...item, stretch]);
  };
  visit([]);
  return { words, positions };
}
