/** Keeps NaNs and infinities out of what is saved. */
import type { Literal, TrainingSession } from "@emu/popart";
import { isFloat, toLiteral } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { engineSettingsOf } from "../run/session-options.js";
import type { TrainOptions } from "./options.js";

/** The sanitizer stops at a node that makes a NaN, but not at one that is given a NaN. */
function adviceFor(options: TrainOptions): string {
  return engineSettingsOf(options).floatingPointChecks
    ? "No node made it from finite values, so check the data, the model's own weights and --lr."
    : "Try a lower --lr, or --check-floats to find the node.";
}

/** The place of each NaN and infinity. */
function* nonFiniteIn(tensor: Literal): Generator<number> {
  const values = isFloat(tensor.type) ? tensor.values() : [];
  for (let i = 0; i < values.length; i++) if (!Number.isFinite(values[i])) yield i;
}

/** How many NaNs and infinities each weight has. A mask may have some from the start. */
export function countNonFinite(session: TrainingSession): Map<string, number> {
  const counts = new Map<string, number>();
  for (const [id, weight] of Object.entries(session.readWeights())) {
    let count = 0;
    for (const _ of nonFiniteIn(toLiteral(id, weight))) count++;
    counts.set(id, count);
  }
  return counts;
}

/** `feeds` are the step's, made of the samples at `indices`. */
export function lossError(
  loss: number,
  place: string,
  feeds: ReadonlyMap<string, Literal>,
  indices: Uint32Array,
  options: TrainOptions,
): PoplarError {
  const suspects = [...feeds].flatMap(([name, feed]) => {
    const [at] = nonFiniteIn(feed);
    if (at === undefined) return [];
    const sample = indices[Math.floor((at * indices.length) / feed.length)];
    return `Check the data: ${show(name)} has ${feed.values()[at]} in the sample at index ${sample}.`;
  });
  return new PoplarError(
    "diverged",
    `The loss is ${loss} in ${place}, so nothing is saved. ${suspects[0] ?? adviceFor(options)}`,
  );
}

/** A step's loss comes before its update, so a finite one does not vouch for the weights. */
export function checkWeights(
  session: TrainingSession,
  before: ReadonlyMap<string, number>,
  place: string,
  options: TrainOptions,
): void {
  for (const [id, count] of countNonFinite(session))
    if (count > (before.get(id) ?? 0))
      throw new PoplarError(
        "diverged",
        `The weight ${show(id)} has a NaN or an infinity after ${place}, so nothing is saved. ${adviceFor(options)}`,
      );
}
