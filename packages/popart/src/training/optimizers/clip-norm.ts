import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";

/** Weights whose gradients are scaled down together, until their joint L2 norm is at most `maxNorm`. */
export class ClipNormSettings {
  private constructor(
    /** `undefined` stands for every weight that is trained. */
    readonly weightIds: readonly string[] | undefined,
    readonly maxNorm: number,
  ) {
    if (!(typeof maxNorm === "number" && maxNorm > 0 && maxNorm < Infinity))
      throw new PoplarError(
        "invalid-argument",
        `maxNorm must be a positive number, but is ${show(maxNorm)}.`,
      );
  }

  static clipWeights(weightIds: readonly string[], maxNorm: number): ClipNormSettings {
    if (Array.isArray(weightIds) && weightIds.every((id) => typeof id === "string"))
      return new ClipNormSettings([...new Set(weightIds)], maxNorm);
    throw new PoplarError(
      "invalid-argument",
      `clipWeights takes an array of weights' ids, not ${show(weightIds)}.`,
    );
  }

  /** Must be an optimiser's only settings. */
  static clipAllWeights(maxNorm: number): ClipNormSettings {
    return new ClipNormSettings(undefined, maxNorm);
  }
}

export function checkClipGroups(what: string, groups: readonly ClipNormSettings[]): void {
  if (groups.length > 1 && groups.some(({ weightIds }) => !weightIds))
    throw new PoplarError(
      "invalid-option",
      `${what}: clipAllWeights must be the only entry of clipNormSettings.`,
    );
  const seen = new Set<string>();
  for (const id of groups.flatMap(({ weightIds }) => weightIds ?? [])) {
    if (seen.has(id))
      throw new PoplarError(
        "invalid-option",
        `${what}: ${show(id)} is in two entries of clipNormSettings. Keep it in one.`,
      );
    seen.add(id);
  }
}
