import { UsageError } from "../terminal/errors.js";

/** The options of `emu poprun` that have an effect. */
export interface PoprunOptions {
  readonly numReplicas: number;
  readonly numInstances: number;
  readonly ipusPerReplica: number;
  readonly host?: readonly string[];
  readonly onlyOutputFromInstance?: readonly number[];
  readonly mpiGlobalArgs?: readonly string[];
  readonly mpiLocalArgs?: readonly string[];
  readonly executableCachePath?: string;
  readonly tagOutput?: boolean;
  readonly printTopology?: boolean;
  readonly verbose?: boolean;
}

/** Throws if the replicas, the instances and the hosts do not divide evenly. */
export function checkLayout({
  numReplicas,
  numInstances,
  host = [],
  onlyOutputFromInstance = [],
}: PoprunOptions): void {
  if (numReplicas % numInstances !== 0)
    throw new UsageError(
      "usage",
      `--num-replicas ${numReplicas} does not divide evenly among ${numInstances} instances. Make it a multiple of --num-instances.`,
    );
  if (host.length > 0 && numInstances % host.length !== 0)
    throw new UsageError(
      "usage",
      `--num-instances ${numInstances} does not divide evenly among ${host.length} hosts. Make it a multiple of their number.`,
    );
  const stray = onlyOutputFromInstance.find((instance) => instance >= numInstances);
  if (stray !== undefined)
    throw new UsageError(
      "usage",
      `--only-output-from-instance is ${stray}, but the last instance is ${numInstances - 1}.`,
    );
}

/** A line for each instance, with its host and its replicas. */
export function describeTopology({
  numReplicas,
  numInstances,
  ipusPerReplica,
  host = ["localhost"],
}: PoprunOptions): string {
  const each = numReplicas / numInstances;
  const span = (name: string, i: number, count: number): string =>
    count === 1 ? `${name} ${i}` : `${name}s ${i * count} to ${(i + 1) * count - 1}`;
  return Array.from({ length: numInstances }, (_, i) => {
    const where = host[Math.floor((i * host.length) / numInstances)];
    return `instance ${i} on ${where}: ${span("replica", i, each)}, ${span("IPU", i, each * ipusPerReplica)}`;
  }).join("\n");
}
