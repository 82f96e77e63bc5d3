/** Joins the process to its job, and takes it out again. */
import { PoplarError } from "@emu/poplar";
import { joinJob, nodeModule } from "@emu/poplar/internal";
import {
  badEnvironment,
  getInstanceIndex,
  getLocalInstanceIndex,
  getNumInstances,
  getNumIpusPerReplica,
} from "./context.js";
import { Mpi } from "./mpi.js";
import { MpiJob } from "./mpi-job.js";

let isInitialized = false;
let job: MpiJob | undefined;

/**
 * MPI would wait for ever for an instance that has ended without joining. So an instance leaves a mark before it looks
 * for the ended, and the script that poprun wraps around each does the reverse: one of the two sees the other.
 */
function checkNoneEnded(instance: number): void {
  const fs = nodeModule("node:fs", "MPI");
  const folder = process.env.EMU_POPRUN_FOLDER;
  if (!folder || !fs.existsSync(folder)) return;
  fs.writeFileSync(`${folder}/joined.${instance}`, "");
  const ended = fs.readdirSync(folder).find((name) => name.startsWith("ended."));
  if (ended)
    throw new PoplarError(
      "collective-mismatch",
      `Instance ${instance} is at popdist.init(), but instance ${ended.split(".")[1]} has ended. Every instance must call it.`,
    );
}

/** A failing instance must not wait: mpirun ends the others once the process has gone. */
function leaveAtExit(status: number): void {
  if (status !== 0 || Number(process.exitCode ?? 0) !== 0) return;
  try {
    job?.leave();
  } catch (error) {
    const { code, message } = error as PoplarError;
    console.error(`error [${code}]: ${message}`);
    process.exitCode = 1;
  }
}

function join(instance: number, numInstances: number): MpiJob {
  const wanted = `The POPDIST_ variables describe instance ${instance} of ${numInstances}`;
  if (!process.env.OMPI_COMM_WORLD_RANK && !process.env.PMIX_RANK)
    throw badEnvironment(`${wanted}, but Open MPI's mpirun did not start this process.`);
  if (!nodeModule("node:worker_threads", "MPI").isMainThread)
    throw new PoplarError("no-mpi", "A worker cannot join a job. Call popdist on the main thread.");
  const mpi = new Mpi();
  checkNoneEnded(instance);
  const { rank, size } = mpi.init();
  if (rank !== instance || size !== numInstances)
    throw badEnvironment(`${wanted}, but MPI has it as ${rank} of ${size}.`);
  process.on("exit", leaveAtExit);
  return new MpiJob(mpi, instance, numInstances);
}

/** Joins the other instances, and waits for them. One instance needs no MPI. A second call does nothing. */
export function init(): void {
  if (isInitialized || job) return;
  // A bad variable is better found now than in mid-job.
  for (const read of [getNumIpusPerReplica, getLocalInstanceIndex]) read();
  if (getNumInstances() > 1) {
    job = join(getInstanceIndex(), getNumInstances());
    joinJob(job);
  }
  isInitialized = true;
}

/** Whether `init` has been called, and `finalizeBackend` not yet. */
export function isBackendInitialized(): boolean {
  return isInitialized;
}

/** Leaves the job for good, once the others do. A process that ends does so by itself. */
export function finalizeBackend(): void {
  job?.leave();
  isInitialized = false;
}

/** The job of several instances, joined if need be. */
export function joinedJob(): MpiJob | undefined {
  init();
  return job;
}
