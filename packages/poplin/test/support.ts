import { FLOAT, HALF, type Tensor, type Type } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { type Harness, seededRandom } from "@emu/testing";

/** Small whole numbers, whose sums are exact in any order. */
export function integers(seed: number, shape: readonly number[], low = -3, high = 3): number[] {
  const next = seededRandom(seed);
  return Array.from({ length: product(shape) }, () => low + Math.floor(next() * (high - low + 1)));
}

export const LAYOUTS = ["created", "linear", "awkward"] as const;

export function operand(
  h: Harness,
  layout: (typeof LAYOUTS)[number],
  type: Type,
  shape: number[],
  values: number[],
  create: () => Tensor,
) {
  if (layout === "created") return h.feed(create(), values);
  return layout === "linear"
    ? h.input(type, shape, values)
    : h.awkwardInput(type, shape, values, values.length);
}

/** Input, output and partials types. */
export const FLOAT_TYPES = [
  [FLOAT, FLOAT, FLOAT],
  [FLOAT, HALF, FLOAT],
  [HALF, HALF, FLOAT],
  [HALF, HALF, HALF],
  [HALF, FLOAT, FLOAT],
] as const;

/** The number after `label` in a printed plan. */
export function planValue(plan: string, label: string): number {
  return Number(new RegExp(`${label}:? (\\d+)`).exec(plan)?.[1]);
}
