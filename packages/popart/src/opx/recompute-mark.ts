/** How PopART's Builder marks the nodes whose outputs the backward pass computes again, and those that it must keep. */
import type { Node } from "../ir/model.js";

export const RECOMPUTE_ATTRIBUTE = "__recompute_output_in_backward_pass";

/** By the number that the attribute holds. */
export const RECOMPUTE_TYPES = ["Undefined", "Checkpoint", "Recompute"] as const;

/** Whether a node's outputs are kept for the backward pass, or computed again. `Undefined` leaves that to the session. */
export type RecomputeType = (typeof RECOMPUTE_TYPES)[number];

export function recomputeMarkOf({ attributes }: Node): "Checkpoint" | "Recompute" | undefined {
  const type = RECOMPUTE_TYPES[Number(attributes.get(RECOMPUTE_ATTRIBUTE)?.value ?? 0)];
  return type === "Undefined" ? undefined : type;
}
