/** How many copies of a model a session runs, and on which IPUs. */
import { Graph, PoplarError, replicationFactor, Target } from "@emu/poplar";
import {
  checkInteger,
  currentJob,
  distributedFactor,
  MAX_REPLICAS,
  option,
  type ParsedOptions,
  show,
} from "@emu/poplar/internal";
import { Literal } from "../tensors/literal.js";

export interface Replication {
  /** The replicas of this process. */
  readonly local: number;
  /** Those of all the processes. */
  readonly total: number;
  /** The IPUs of this process, and one replica's share of them. */
  readonly device: Target;
  readonly target: Target;
}

export const REPLICATION_SCHEMA = {
  enableReplicatedGraphs: option.flag(false),
  replicatedGraphCount: option.integer(1, 1, MAX_REPLICAS),
  enableDistributedReplicatedGraphs: option.flag(false),
  globalReplicationFactor: option.integer(1, 1, MAX_REPLICAS),
  globalReplicaOffset: option.integer(0, 0),
};

type ReplicationOptions = ParsedOptions<typeof REPLICATION_SCHEMA>;

function totalOf(user: ReplicationOptions): number {
  const { replicatedGraphCount: local, globalReplicationFactor: total, globalReplicaOffset: offset } = user;
  if (local > 1 && !user.enableReplicatedGraphs)
    throw new PoplarError(
      "invalid-option",
      `replicatedGraphCount is ${local}, but enableReplicatedGraphs is off. Turn that on too.`,
    );
  const given = `globalReplicationFactor is ${total} and globalReplicaOffset is ${offset}`;
  if (!user.enableDistributedReplicatedGraphs) {
    if (offset === 0 && (total === 1 || total === local)) return local;
    throw new PoplarError(
      "invalid-option",
      `${given}, but enableDistributedReplicatedGraphs is off. Turn that on too.`,
    );
  }
  const job = currentJob();
  const { instance = 0, numInstances = 1 } = job ?? {};
  if (total === local * numInstances && offset === local * instance) return total;
  const wanted = `With a replicatedGraphCount of ${local}, they must be ${local * numInstances} and ${local * instance}`;
  throw new PoplarError(
    "invalid-option",
    job
      ? `${given}, but this is instance ${instance} of ${numInstances}. ${wanted}: take all three from popdist.`
      : `${given}, but this process is in no job. ${wanted}. For more, start the program with emu poprun, and call popdist.init() first.`,
  );
}

/** `given` has the IPUs of this process. */
export function replicationOf(user: ReplicationOptions, given: Target | undefined): Replication {
  const local = user.replicatedGraphCount;
  const total = totalOf(user);
  const device = given ?? Target.createIPUTarget(local);
  const target = local === 1 ? device : new Graph(device, replicationFactor(local)).getTarget();
  return { local, total, device, target };
}

export function replicatedGraph({ local, total, device, target }: Replication): Graph {
  return total === local
    ? new Graph(device, replicationFactor(local))
    : new Graph(target, distributedFactor(total));
}

/** The `values` of the instance `rootRank`. Every instance has tensors of the same names, types and shapes. */
export function broadcastValues(
  values: ReadonlyMap<string, Literal>,
  rootRank: number,
): Map<string, Literal> {
  const job = currentJob();
  const { instance = 0, numInstances = 1 } = job ?? {};
  checkInteger("broadcastWeights' rootRank", rootRank, 0, numInstances - 1);
  if (!job) return new Map(values);
  // Instances may have come by their state in different orders.
  const names = [...values.keys()].sort();
  return new Map(
    names.map((name, i) => {
      const own = values.get(name) as Literal;
      const description = `broadcastWeights(${rootRank}), with ${show(name)} of ${own}, tensor ${i + 1} of ${names.length}`;
      const messages = Array.from({ length: numInstances }, (_, to) =>
        instance === rootRank && to !== rootRank ? own.bytes : new Uint8Array(),
      );
      const bytes = job.exchange({ key: description, description }, messages)[rootRank];
      return [name, instance === rootRank ? own : new Literal(own.type, own.dims, new Uint8Array(bytes))];
    }),
  );
}
