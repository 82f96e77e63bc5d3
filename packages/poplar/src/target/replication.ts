import { checkInstance, checkInteger, PoplarError } from "../base/errors.js";
import type { Target } from "./target.js";

/** As many as the largest pod has IPUs. */
export const MAX_REPLICAS = 256;

/** How many replicas a graph has. `replicationFactor` makes one. */
export class ReplicationFactor {
  /** @internal */
  constructor(
    readonly value: number,
    /** @internal Whether the replicas are dealt out to a job's instances. The graph's target is then one replica's. */
    readonly isDistributed: boolean,
  ) {
    checkInteger("A replication factor", value, 1, MAX_REPLICAS);
  }
}

/** Has `new Graph` cut its target into `replicas` equal parts, which all run the same programs on variables of their own. */
export function replicationFactor(replicas: number): ReplicationFactor {
  return new ReplicationFactor(replicas, false);
}

/** `replicas` counts those of all the instances. */
export function distributedFactor(replicas: number): ReplicationFactor {
  return new ReplicationFactor(replicas, true);
}

/** One replica's share of `target`. */
export function shareOf(target: Target, factor: ReplicationFactor): Target {
  const { value, isDistributed } = checkInstance("A graph's replication factor", factor, ReplicationFactor);
  if (isDistributed || value === 1) return target;
  const numIPUs = target.getNumIPUs();
  if (numIPUs % value === 0) return target.createVirtualTarget(numIPUs / value, target.getTilesPerIPU());
  throw new PoplarError(
    "invalid-target",
    `${value} replicas cannot share the target's ${numIPUs} IPU${numIPUs === 1 ? "" : "s"} evenly. Give the target a multiple of ${value} IPUs.`,
  );
}
