/**
 * A place in the source has one weight, but the optimiser may make far more of a function in one caller than in
 * another: a constant divisor, say, or a known function to call. Such a function is inlined before it gets probes.
 */
import { type IrFunction, Module } from "../ir/module.js";
import { probesIn } from "../model/probes.js";
import type { Passes } from "../passes.js";
import type { Stretch } from "./stretches.js";
import { type Weights, weightOf } from "./weights.js";

/** A stretch is miscounted if it is wrong by more than both of these. */
const TOLERANCE = { cycles: 16, ratio: 1.5 };

/** The functions of `source`, which has its probes, whose branches or loops cannot be weighed for all their callers. */
export function miscountedFunctions(
  source: Module,
  stretches: readonly Stretch[],
  weights: Weights,
): IrFunction[] {
  const wrong = stretches.filter(({ cycles, probes }) => {
    const [less, more] = [cycles, weightOf(probes, weights)].sort((a, b) => a - b);
    return more - less > TOLERANCE.cycles && more > less * TOLERANCE.ratio;
  });
  const probes = new Set(wrong.flatMap((stretch) => stretch.probes));
  return [...source.functions.values()].filter(
    ({ blocks }) => blocks.length > 1 && blocks.flatMap(probesIn).some((probe) => probes.has(probe)),
  );
}

/** `ir` has no probes. Nothing else is optimised, so every access is still as it was written. */
export function withInlined(ir: string, names: readonly string[], passes: Passes): string {
  const module = new Module(ir);
  for (const name of names) module.setInlining(module.functions.get(name) as IrFunction, "alwaysinline");
  return passes.optimise(String(module), ["-O0"]);
}
