/** Which entries of an axis each entry of a resized one is made of. It follows from shapes and attributes alone. */
import { range, sum } from "@emu/poplar/internal";
import type { Taps } from "@emu/popops/internal";

/** One axis of a resize. */
export interface ResizedAxis {
  readonly from: number;
  readonly to: number;
  /** `from` times the scale, before it is rounded to `to`. */
  readonly exact: number;
  /** The region of interest, as fractions of the axis. */
  readonly roi: readonly [number, number];
}

const unscaled = (x: number, { from, exact }: ResizedAxis): number => (x * from) / exact;
const halfPixel = (i: number, axis: ResizedAxis): number => unscaled(i + 0.5, axis) - 0.5;

/** Where entry `i` of the result lies in the input. */
export const COORDINATES = {
  half_pixel: halfPixel,
  half_pixel_symmetric: (i, axis) => (axis.from / 2) * (1 - axis.to / axis.exact) + halfPixel(i, axis),
  pytorch_half_pixel: (i, axis) => (axis.to > 1 ? halfPixel(i, axis) : 0),
  align_corners: (i, { from, to, exact }) => (to > 1 ? (i * (from - 1)) / (exact - 1) : 0),
  asymmetric: unscaled,
  tf_half_pixel_for_nn: (i, axis) => unscaled(i + 0.5, axis),
  tf_crop_and_resize: (i, { from, to, exact, roi: [start, end] }) =>
    (start + (end - start) * (to > 1 ? i / (exact - 1) : 0.5)) * (from - 1),
} satisfies Record<string, (i: number, axis: ResizedAxis) => number>;

export const ROUNDINGS = {
  round_prefer_floor: (x: number): number => Math.ceil(x - 0.5),
  round_prefer_ceil: Math.round,
  floor: Math.floor,
  ceil: Math.ceil,
};

/** A weight for each distance below `radius`. */
export interface Filter {
  readonly radius: number;
  weight(distance: number): number;
}

export const LINEAR: Filter = { radius: 1, weight: (distance) => 1 - distance };

/** The coefficients of Keys' cubic kernel, highest power first, for distances up to 1 and from 1 to 2. */
export function cubicCoefficients(a: number): [number[], number[]] {
  return [
    [a + 2, -(a + 3), 0, 1],
    [a, -5 * a, 8 * a, -4 * a],
  ];
}

export function cubic(a: number): Filter {
  const pieces = cubicCoefficients(a);
  return {
    radius: 2,
    weight: (distance) => pieces[distance <= 1 ? 0 : 1].reduce((total, next) => total * distance + next),
  };
}

function clampTo(size: number, index: number): number {
  return Math.max(0, Math.min(size - 1, index));
}

export function nearestTaps(x: number, size: number, round: (x: number) => number): Taps {
  // Scales are floats, so 1 / (1 / 3) must come to 3 as it does in floats.
  return { indices: [clampTo(size, round(Math.fround(x)))] };
}

/** `filter`, `stretch` times as wide, around `x`. What lies outside the axis repeats its edge, or is left out. */
export function filterTaps(
  x: number,
  size: number,
  filter: Filter,
  stretch: number,
  excludeOutside: boolean,
): Taps {
  const reach = filter.radius * stretch;
  const first = Math.floor(x - reach) + 1;
  const weights = new Map<number, number>();
  for (const index of range(Math.ceil(x + reach) - first).map((i) => first + i)) {
    const at = clampTo(size, index);
    const weight = filter.weight(Math.abs(index - x) / stretch);
    if (weight !== 0 && (at === index || !excludeOutside)) weights.set(at, (weights.get(at) ?? 0) + weight);
  }
  const total = sum([...weights.values()]);
  return { indices: [...weights.keys()], weights: [...weights.values()].map((weight) => weight / total) };
}
