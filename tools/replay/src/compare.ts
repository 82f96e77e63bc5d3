import type { Ran, Recording } from "./record.js";

/** The most that differs between two recordings of a case, from the least serious to the most. */
export const VERDICTS = ["same", "profile", "outputs", "outcome"] as const;

export interface Comparison {
  readonly verdict: (typeof VERDICTS)[number];
  readonly details: string;
}

function outcomeOf(recording: Recording): string {
  if ("error" in recording) return recording.error;
  return recording.isRight ? "right" : "wrong";
}

function describeCosts(before: Ran, after: Ran): string {
  const changes = (["cycles", "bytes"] as const)
    .filter((key) => before[key] !== after[key])
    .map((key) => `${key} ${before[key]} → ${after[key]} (×${(after[key] / before[key]).toFixed(3)})`);
  return changes.join(", ") || "the same cycles and bytes";
}

export function compare(before: Recording, after: Recording): Comparison {
  if (outcomeOf(before) !== outcomeOf(after))
    return { verdict: "outcome", details: `${outcomeOf(before)} → ${outcomeOf(after)}` };
  if ("error" in before || "error" in after) return { verdict: "same", details: outcomeOf(after) };
  const details = describeCosts(before, after);
  if (before.outputs !== after.outputs) return { verdict: "outputs", details };
  return { verdict: before.profile === after.profile ? "same" : "profile", details };
}
