/**
 * A work list tells a vertex which taps meet which pixels, so the kernel knows nothing of strides, padding,
 * dilation or the number of dimensions, and never multiplies by a zero that they imply. It is a series of items,
 * each of pixels that share their taps:
 *
 *     pixel runs, tap runs,
 *     for each pixel run: count, input pixel, its step, output pixel, its step
 *     for each tap run: input pixel relative to the run's, tap, count
 */
import { ceilDiv, gcd, product, rowMajorStrides } from "@emu/poplar/internal";
import type { Axis } from "../plan/problem.js";

/** `count` numbers from `first`, `step` apart. */
export interface Series {
  readonly first: number;
  readonly step: number;
  readonly count: number;
}

/** Outputs along one axis that meet the same taps. `inputs` are where each meets the first of them. */
interface Stretch {
  readonly outputs: Series;
  readonly inputs: Series;
  readonly taps: Series;
}

/** What one block does along one axis. Stretches count outputs from the block's first, and inputs in the window. */
export interface AxisWork {
  readonly outputs: number;
  readonly kernelSize: number;
  /** The inputs that it reads. */
  readonly window: Series;
  /** How far the input moves from one of a stretch's taps to the next. */
  readonly tapStep: number;
  readonly stretches: readonly Stretch[];
  /** The same for blocks that do the same within their windows. */
  readonly key: string;
}

export interface WorkList {
  readonly words: readonly number[];
  /** The pairs of a pixel and a tap. */
  readonly positions: number;
}

/** The work of outputs `begin` up to `end`. */
export function axisWork(axis: Axis, begin: number, end: number): AxisWork {
  const { inputSize, kernelSize, stride, inputDilation, kernelDilation } = axis;
  const tapPeriod = inputDilation / gcd(inputDilation, kernelDilation);
  const outputPeriod = inputDilation / gcd(inputDilation, stride);
  const inputsPerTap = (tapPeriod * kernelDilation) / inputDilation;
  const inputsPerOutput = (outputPeriod * stride) / inputDilation;

  const found: { output: number; count: number; input: number; tap: number; taps: number }[] = [];
  for (let phase = begin; phase < Math.min(end, begin + outputPeriod); phase++) {
    let last: (typeof found)[number] | undefined;
    for (let output = phase; output < end; output += outputPeriod) {
      const at = axis.origin + output * stride;
      const endTap = Math.min(
        kernelSize,
        Math.floor(((inputSize - 1) * inputDilation - at) / kernelDilation) + 1,
      );
      let tap = Math.max(0, ceilDiv(-at, kernelDilation));
      while (tap < endTap && (at + tap * kernelDilation) % inputDilation !== 0) tap++;
      const isPadding = tap >= endTap || output < axis.firstOutput || output >= axis.endOutput;
      const taps = isPadding ? 0 : ceilDiv(endTap - tap, tapPeriod);
      if (last?.taps === taps && (isPadding || last.tap === tap)) last.count++;
      else {
        last = { output, count: 1, input: (at + tap * kernelDilation) / inputDilation, tap, taps };
        found.push(last);
      }
    }
  }

  let [first, final, step] = [Infinity, -Infinity, 0];
  for (const { count, input, taps } of found) {
    if (taps === 0) continue;
    if (first < Infinity) step = gcd(step, Math.abs(input - first));
    step = gcd(gcd(step, count > 1 ? inputsPerOutput : 0), taps > 1 ? inputsPerTap : 0);
    first = Math.min(first, input);
    final = Math.max(final, input + (count - 1) * inputsPerOutput + (taps - 1) * inputsPerTap);
  }
  step ||= 1;
  const window =
    first <= final ? { first, step, count: (final - first) / step + 1 } : { first: 0, step, count: 0 };
  const stretches = found.map(({ output, count, input, tap, taps }) => ({
    outputs: { first: output - begin, step: outputPeriod, count },
    inputs: { first: taps > 0 ? (input - first) / step : 0, step: Math.floor(inputsPerOutput / step), count },
    taps: { first: taps > 0 ? tap : 0, step: tapPeriod, count: taps },
  }));
  const tapStep = Math.floor(inputsPerTap / step);
  const key = JSON.stringify([window.count, tapStep, stretches]);
  return { outputs: end - begin, kernelSize, window, tapStep, stretches, key };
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

/** A block's work list. With `joinsTaps`, taps that are neighbours in both operands make one run. */
export function workListOf(axes: readonly AxisWork[], joinsTaps: boolean): WorkList {
  const inStrides = rowMajorStrides(axes.map((axis) => axis.window.count));
  const outStrides = rowMajorStrides(axes.map((axis) => axis.outputs));
  const tapStrides = rowMajorStrides(axes.map((axis) => axis.kernelSize));
  const words: number[] = [];
  let positions = 0;

  const addItem = (item: readonly Stretch[]): void => {
    const counts = item.map(({ outputs }) => outputs.count);
    const along = counts.lastIndexOf(Math.max(...counts));
    const pixelPairs = (part: "first" | "step"): Pair[] =>
      item.map(({ inputs, outputs }, d) => [inputs[part] * inStrides[d], outputs[part] * outStrides[d]]);
    const steps = pixelPairs("step");
    const pixelRuns = crossPairs(pixelPairs("first"), steps, counts.with(along, 1));
    const taps = crossPairs(
      item.map(({ taps }, d) => [0, taps.first * tapStrides[d]]),
      item.map(({ taps }, d) => [axes[d].tapStep * inStrides[d], taps.step * tapStrides[d]]),
      item.map(({ taps }) => taps.count),
    );
    const tapRuns: number[][] = [];
    for (const [input, tap] of taps) {
      const last = tapRuns.at(-1);
      if (joinsTaps && last && last[0] + last[2] === input && last[1] + last[2] === tap) last[2]++;
      else tapRuns.push([input, tap, 1]);
    }
    words.push(pixelRuns.length, tapRuns.length);
    for (const [input, output] of pixelRuns)
      words.push(counts[along], input, steps[along][0], output, steps[along][1]);
    for (const run of tapRuns) words.push(...run);
    positions += product(counts) * taps.length;
  };
  const visit = (item: readonly Stretch[]): void => {
    if (item.length === axes.length) addItem(item);
    else for (const stretch of axes[item.length].stretches) visit([...item, stretch]);
  };
  visit([]);
  return { words, positions };
}
