/** What `emu poprun` tells an instance, through the environment. None of it needs MPI. */
import { PoplarError } from "@emu/poplar";
import { checkInteger, nodeProcess, show } from "@emu/poplar/internal";

const TOTAL = "POPDIST_NUM_TOTAL_REPLICAS";
const LOCAL = "POPDIST_NUM_LOCAL_REPLICAS";
const OFFSET = "POPDIST_REPLICA_INDEX_OFFSET";
const UNIFORM = "POPDIST_UNIFORM_REPLICAS_PER_INSTANCE";

export function badEnvironment(problem: string): PoplarError {
  return new PoplarError(
    "invalid-environment",
    `${problem} Start the program with \`emu poprun\`, which sets the POPDIST_ variables, or unset them all.`,
  );
}

/** A variable that is not set has its least value. */
function variable(name: string, least: number): number {
  const text = nodeProcess?.env[name];
  if (!text) return least;
  if (/^\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  throw badEnvironment(`${name} must be an integer of at least ${least}, but is ${show(text)}.`);
}

function replicas(): { total: number; local: number; offset: number } {
  const [total, local, offset] = [variable(TOTAL, 1), variable(LOCAL, 1), variable(OFFSET, 0)];
  if (total % local !== 0)
    throw badEnvironment(`${LOCAL} is ${local}, which does not divide ${TOTAL}, ${total}.`);
  if (offset % local !== 0 || offset >= total)
    throw badEnvironment(`${OFFSET} is ${offset}, but must be a multiple of ${local} below ${total}.`);
  return { total, local, offset };
}

/** Whether `emu poprun` started the program. */
export function isPopdistEnvSet(): boolean {
  return !!nodeProcess?.env[TOTAL];
}

/** How many replicas all the instances have together. */
export function getNumTotalReplicas(): number {
  return replicas().total;
}

/** How many replicas this instance runs. */
export function getNumLocalReplicas(): number {
  return replicas().local;
}

/** The index of this instance's first replica among all. */
export function getReplicaIndexOffset(): number {
  return replicas().offset;
}

/** How many processes the job has. */
export function getNumInstances(): number {
  const { total, local } = replicas();
  return total / local;
}

/** This instance's index among all, which is its rank in MPI. */
export function getInstanceIndex(): number {
  const { offset, local } = replicas();
  return offset / local;
}

/** This instance's index among those on its host. */
export function getLocalInstanceIndex(): number {
  return variable("POPDIST_LOCAL_INSTANCE_INDEX", 0);
}

/** What `--ipus-per-replica` said. */
export function getNumIpusPerReplica(): number {
  return variable("POPDIST_NUM_IPUS_PER_REPLICA", 1);
}

/** Whether a replica of `expected` IPUs suits the job. Without `emu poprun`, any does. */
export function checkNumIpusPerReplica(expected: number): boolean {
  checkInteger("checkNumIpusPerReplica: the number of IPUs", expected, 1, Number.MAX_SAFE_INTEGER);
  return !isPopdistEnvSet() || expected === getNumIpusPerReplica();
}

/** Whether every instance has as many replicas, as it does under `emu poprun`. */
export function isUniformReplicasPerInstance(): boolean {
  return !nodeProcess?.env[UNIFORM] || variable(UNIFORM, 0) > 0;
}
