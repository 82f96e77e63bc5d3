import type { HalfOverflow } from "../target/half.js";

/** How halves are rounded. */
export interface RoundingMode {
  readonly halfOverflow: HalfOverflow;
  readonly stochasticRounding: boolean;
}
