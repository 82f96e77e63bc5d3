/** Slow and obvious: every transform is really applied, one dimension at a time, and sums are in float64. */
import type { ConvParams, InputTransform } from "../src/index.js";

/** For each position after the transform, the element that is there, or −1 for a zero. */
function sources(size: number, transform: InputTransform, dim: number): number[] {
  const kept = [...Array(size).keys()].slice(
    transform.truncationLower[dim],
    size - transform.truncationUpper[dim],
  );
  const dilated = kept.flatMap((index, i) =>
    i === 0 ? [index] : [...Array(transform.dilation[dim] - 1).fill(-1), index],
  );
  const lower = transform.paddingLower[dim];
  const length = lower + dilated.length + transform.paddingUpper[dim];
  const padded = Array.from({ length }, (_, i) => dilated[i - lower] ?? -1);
  return transform.flip[dim] ? padded.reverse() : padded;
}

/** For each output along a dimension, the (input, tap) pairs that it sums. */
export function pairsAlong(params: ConvParams, dim: number): number[][][] {
  const input = sources(params.inputFieldShape[dim], params.inputTransform, dim);
  const kernel = sources(params.kernelShape[dim], params.kernelTransform, dim);
  const all = Array.from({ length: Math.max(0, input.length - kernel.length + 1) }, (_, at) =>
    kernel.map((tap, k) => [input[at + k], tap]).filter((pair) => !pair.includes(-1)),
  );
  const { truncationLower, truncationUpper, stride, paddingLower, paddingUpper } = params.outputTransform;
  const kept = all
    .slice(truncationLower[dim], all.length - truncationUpper[dim])
    .filter((_, i) => i % stride[dim] === 0);
  return [...Array(paddingLower[dim]).fill([]), ...kept, ...Array(paddingUpper[dim]).fill([])];
}

/** Visits every product, with the indices of its two factors and of the output that it is added to. */
function forEachProduct(
  params: ConvParams,
  visit: (input: number, weight: number, output: number) => void,
): number {
  let pixels = [[[0, 0]]];
  let [inputPixels, taps] = [1, 1];
  for (const [dim, size] of params.inputFieldShape.entries()) {
    const kernelSize = params.kernelShape[dim];
    const along = pairsAlong(params, dim);
    pixels = pixels.flatMap((outer) =>
      along.map((inner) =>
        outer.flatMap(([i, k]) => inner.map(([j, l]) => [i * size + j, k * kernelSize + l])),
      ),
    );
    inputPixels *= size;
    taps *= kernelSize;
  }
  const { numConvGroups: groups, inputChannelsPerConvGroup: ins, outputChannelsPerConvGroup: outs } = params;
  let outputs = 0;
  for (let b = 0; b < params.batchSize; b++)
    for (let g = 0; g < groups; g++)
      for (let o = 0; o < outs; o++)
        for (const pairs of pixels) {
          for (let c = 0; c < ins; c++)
            for (const [i, k] of pairs)
              visit(
                ((b * groups + g) * ins + c) * inputPixels + i,
                ((g * outs + o) * ins + c) * taps + k,
                outputs,
              );
          outputs++;
        }
  return outputs;
}

export function convolve(params: ConvParams, input: ArrayLike<number>, weights: ArrayLike<number>): number[] {
  const sums: number[] = [];
  const length = forEachProduct(params, (i, k, o) => {
    sums[o] = (sums[o] ?? 0) + input[i] * weights[k];
  });
  return Array.from({ length }, (_, o) => sums[o] ?? 0);
}

export function gradients(params: ConvParams, input: number[], weights: number[], deltas: number[]) {
  const found = { input: input.map(() => 0), weights: weights.map(() => 0) };
  forEachProduct(params, (i, k, o) => {
    found.input[i] += weights[k] * deltas[o];
    found.weights[k] += input[i] * deltas[o];
  });
  return found;
}

export function multiply<V extends number | bigint>(
  [groups, m, k, n]: number[],
  a: ArrayLike<V>,
  b: ArrayLike<V>,
  zero: V,
): V[] {
  const result: V[] = [];
  for (let g = 0; g < groups; g++)
    for (let i = 0; i < m; i++)
      for (let j = 0; j < n; j++) {
        let sum = zero as number;
        for (let l = 0; l < k; l++)
          sum += (a[(g * m + i) * k + l] as number) * (b[(g * k + l) * n + j] as number);
        result.push(sum as V);
      }
  return result;
}
