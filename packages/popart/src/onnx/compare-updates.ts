/** How far two trainers' changes to one model's weights are apart, as PopART's NumericsReport says. */
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { isFloat } from "../tensors/data-type.js";
import { sameType } from "../tensors/model-tensor.js";
import { readModel } from "./read.js";
import type { ModelSource } from "./source.js";

const EPSILON = 1e-8;

/** For each float weight: |dA − dB|² / (|dA| |dB| + ε), where dA and dB are its two changes; and a line that says so. */
export function compareUpdates(
  ...models: [aBefore: ModelSource, aAfter: ModelSource, bBefore: ModelSource, bAfter: ModelSource]
): [id: string, error: number, report: string][] {
  const all = models.map((model) => readModel(model).graph.initializers);
  const weights = [...all[0]].filter(([, { type }]) => isFloat(type));
  return weights.map(([id, first]) => {
    const [a0, a1, b0, b1] = all.map((initializers, i) => {
      const literal = initializers.get(id);
      if (literal && sameType(literal, first)) return literal.values() as ArrayLike<number>;
      throw new PoplarError(
        literal ? "shape-mismatch" : "unknown-weight",
        `NumericsReport: ${show(id)} is ${first} in the first model, but ${literal ?? "absent"} in model ${i + 1}. Give four states of one model.`,
      );
    });
    let [a, b, apart] = [0, 0, 0];
    for (let i = 0; i < first.length; i++) {
      const [dA, dB] = [a1[i] - a0[i], b1[i] - b0[i]];
      a += dA * dA;
      b += dB * dB;
      apart += (dA - dB) * (dA - dB);
    }
    const error = apart / (Math.sqrt(a * b) + EPSILON);
    return [
      id,
      error,
      `relative error ${error}, of changes with the norms ${Math.sqrt(a)} and ${Math.sqrt(b)}`,
    ];
  });
}
