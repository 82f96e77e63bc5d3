/** Which taps meet which inputs, along one axis of one block. */
import { ceilDiv, gcd } from "@emu/poplar/internal";
import type { Axis } from "../plan/problem.js";

/** `count` numbers from `first`, `step` apart. */
export interface Series {
  readonly first: number;
  readonly step: number;
  readonly count: number;
}

/** Outputs along one axis that meet the same taps. `inputs` are where each meets the first of them. */
export interface Stretch {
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

/** The work of outputs `begin` up to `end`. */
export function axisWork(axis: Axis, begin: number, end: number): AxisWork {
  const { inputSize, kernelSize, stride, inputDilation, kernelDilation } = axis;
  const tapPeriod = inputDilation / gcd(inputDilation, kernelDilation);
  const outputPeriod = inputDilation / gcd(inputDilation, stride);
  const inputsPerTap = (tapPeriod * kernelDilation) / inputDilation;
  const inputsPerOutput = (outputPeriod * stride) / inputDilation;

  /** Up to this output, no tap passes the end of the input. */
  const lastWhole = Math.min(
    Math.min(end, axis.endOutput) - 1,
    Math.floor(((inputSize - 1) * inputDilation - (kernelSize - 1) * kernelDilation - axis.origin) / stride),
  );

  const found: { output: number; count: number; input: number; tap: number; taps: number }[] = [];
  for (let phase = begin; phase < Math.min(end, begin + outputPeriod); phase++) {
    let last: (typeof found)[number] | undefined;
    for (let output = phase; output < end; ) {
      const at = axis.origin + output * stride;
      const endTap = Math.min(
        kernelSize,
        Math.floor(((inputSize - 1) * inputDilation - at) / kernelDilation) + 1,
      );
      let tap = Math.max(0, ceilDiv(-at, kernelDilation));
      while (tap < endTap && (at + tap * kernelDilation) % inputDilation !== 0) tap++;
      const isPadding = tap >= endTap || output < axis.firstOutput || output >= axis.endOutput;
      const taps = isPadding ? 0 : ceilDiv(endTap - tap, tapPeriod);
      const isInside = !isPadding && at >= 0 && output <= lastWhole;
      const count = isInside ? Math.floor((lastWhole - output) / outputPeriod) + 1 : 1;
      if (last?.taps === taps && (isPadding || last.tap === tap)) last.count += count;
      else {
        last = { output, count, input: (at + tap * kernelDilation) / inputDilation, tap, taps };
        found.push(last);
      }
      output += count * outputPeriod;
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
  const numbers = stretches.flatMap((stretch) => Object.values(stretch).flatMap(Object.values));
  const key = [window.count, tapStep, ...numbers].join(" ");
  return { outputs: end - begin, kernelSize, window, tapStep, stretches, key };
}
