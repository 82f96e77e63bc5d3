/** What a session computes on when nothing crosses between the host and the tiles. */
import { product } from "@emu/poplar/internal";
import { isFloat } from "../../tensors/data-type.js";
import { Literal } from "../../tensors/literal.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

export const SYNTHETIC_DATA_MODES = ["Off", "Zeros", "RandomNormal"] as const;

/** With any but `Off`, each input is filled once, feeds are passed over, and no anchor is sent. */
export type SyntheticDataMode = (typeof SYNTHETIC_DATA_MODES)[number];

/** The sum of this many fractions has a variance of 1, and takes no arithmetic that differs between hosts. */
const TERMS = 12;

/** One micro-batch of an input. Integers are not negative, since they are mostly labels and indices. */
export function syntheticData(mode: SyntheticDataMode, { type, dims }: ModelTensor): Literal {
  let state = 1;
  const draw = (): number => {
    let sum = -TERMS / 2;
    for (let i = 0; i < TERMS; i++) {
      state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
      sum += state / 2 ** 32;
    }
    return isFloat(type) ? sum : Math.round(Math.abs(sum));
  };
  const values = new Float32Array(product(dims));
  return Literal.of(type, dims, mode === "Zeros" ? values : values.map(draw));
}
