import type { RunOptions } from "../run/options.js";

/** By optimiser. PopART's default of 0.1 is too large for most models. */
export const LEARNING_RATES = { sgd: 0.01, adam: 0.001 };

/** How a model is trained, and where the results go. */
export interface TrainOptions extends RunOptions {
  data: string;
  loss: string;
  save: string;
  optimizer: keyof typeof LEARNING_RATES;
  lr?: number;
  momentum?: number;
  epochs: number;
  shuffle?: boolean;
  dim?: ReadonlyMap<string, number>;
}
