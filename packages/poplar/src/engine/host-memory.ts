/** Refuses a graph that fits its IPUs, but not the machine that emulates them. */
import { sum } from "../base/arithmetic.js";
import { PoplarError } from "../base/errors.js";
import { instancesOnHost, nodeModule, nodeProcess } from "../base/node.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { type ImageOverflow, MAX_IMAGE_BYTES } from "../link/image.js";
import type { Profile } from "../profile/format.js";
import { buildProfile } from "../profile/profile.js";
import type { LocalReplicas } from "../replicas/job.js";

/** The host cannot hold an engine. Its code is `limit-exceeded`. */
export class HostMemoryError extends PoplarError {
  /** @internal */
  constructor(
    message: string,
    /** The least that the engine needs. */
    readonly bytes: number,
    /** What there is room for. */
    readonly available: number,
    readonly profile: Profile,
  ) {
    super("limit-exceeded", message);
    // The profile would bury the message when the error is printed.
    Object.defineProperty(this, "profile", { enumerable: false });
  }
}

const describeBytes = (bytes: number): string => `${bytes} bytes (${(bytes / 2 ** 30).toFixed(1)} GiB)`;

/** All the host's memory, or its container's. A browser does not say. */
function hostBytes(): number {
  if (!nodeProcess) return Infinity;
  return Math.min(nodeModule("node:os", "An engine").totalmem(), nodeProcess.constrainedMemory() || Infinity);
}

export function checkHostMemory(
  compiled: CompiledGraph,
  { job, count }: LocalReplicas,
  isChecked: boolean,
): void {
  // The other instances of a distributed graph make the same engine.
  const replicas = count * (job.numInstances > 1 ? instancesOnHost() : 1);
  const { bytesByTile, dataBegin } = compiled.allocation;
  const data = replicas * (sum(bytesByTile) - sum(dataBegin));
  const bytes = isChecked ? 2 * data : data;
  // A run touches only part of its tiles' memory, so a small host is let try what one image could hold.
  if (bytes <= MAX_IMAGE_BYTES) return;
  const available = hostBytes();
  if (bytes <= available) return;
  const advice = [
    isChecked && data <= available && "run without check, whose shadows take half of that",
    replicas > 1 && "run fewer replicas, or spread them over several hosts with emu poprun",
    "use smaller tensors or a host with more memory",
  ];
  throw new HostMemoryError(
    `The tiles' data takes ${describeBytes(bytes)}${replicas > 1 ? ` for ${replicas} replicas` : ""}, and this host has ${describeBytes(available)}. ` +
      `To run the graph, ${advice.filter(Boolean).join("; or ")}. The error's profile shows the graph's memory and steps.`,
    bytes,
    available,
    buildProfile(compiled),
  );
}

export function overflowError(compiled: CompiledGraph, { bytes, available }: ImageOverflow): HostMemoryError {
  const what =
    available < MAX_IMAGE_BYTES
      ? "One tile's data"
      : "One IPU's data, with the emulator's tables and the largest host transfer,";
  return new HostMemoryError(
    `${what} takes at least ${describeBytes(bytes)}, and the emulator can address ${describeBytes(available)} there. Spread the largest tensors over more tiles, and send those to the host in parts.`,
    bytes,
    available,
    buildProfile(compiled),
  );
}
