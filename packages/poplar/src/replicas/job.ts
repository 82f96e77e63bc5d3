/** The processes that run a distributed graph's replicas between them. @emu/popdist joins this process to one. */
import { PoplarError } from "../base/errors.js";
import type { Replication } from "../compiled/compiled-graph.js";

/** Where an instance is when it needs the others. */
export interface Place {
  /** Equal for instances that may exchange. */
  readonly key: string;
  /** Reads after "Instance 1 is at ". */
  readonly description: string;
}

export interface Job {
  readonly instance: number;
  readonly numInstances: number;
  /**
   * Sends `messages[i]` to instance i, and returns what each instance sent here. Throws `collective-mismatch` on every
   * instance unless all are at the same place.
   */
  exchange(place: Place, messages: readonly Uint8Array[]): Uint8Array[];
}

let joined: Job | undefined;

export function joinJob(job: Job | undefined): void {
  joined = job;
}

export function currentJob(): Job | undefined {
  return joined;
}

const ALONE: Job = { instance: 0, numInstances: 1, exchange: (_, messages) => [...messages] };

/** The replicas that one engine runs. Every instance has the same `count`. */
export interface LocalReplicas {
  readonly job: Job;
  readonly first: number;
  readonly count: number;
}

export function localReplicas({ factor, isDistributed }: Replication): LocalReplicas {
  const job = (isDistributed && joined) || ALONE;
  const count = factor / job.numInstances;
  if (Number.isInteger(count)) return { job, first: job.instance * count, count };
  throw new PoplarError(
    "invalid-target",
    `The graph was compiled for ${factor} replicas, which ${job.numInstances} instances cannot share evenly. Compile it again in this job.`,
  );
}
