/** The programs that compute or move data. */
import { checkInstance, PoplarError, show } from "../base/errors.js";
import type { DebugContextLike } from "../debug/debug-info.js";
import { ComputeSet } from "../state/compute-set.js";
import { DataStream, HostEndpoint, RemoteBuffer } from "../state/host-io.js";
import { concat } from "../tensor/concat.js";
import { Tensor } from "../tensor/tensor.js";
import type { ProgramBody } from "./node.js";
import { FixedProgram } from "./program.js";

/** Runs a compute set: gathers its inputs, runs every vertex, and scatters its outputs. */
export class Execute extends FixedProgram {
  constructor(computeSet: ComputeSet, debugContext?: DebugContextLike) {
    const { debug } = checkInstance("Execute's compute set", computeSet, ComputeSet);
    super("Execute", { kind: "execute", computeSet }, debugContext ?? debug.child());
  }
}

/** Declares that a tensor's contents are no longer needed. A variable's lifetime ends if it is covered whole. */
export class WriteUndef extends FixedProgram {
  constructor(tensor: Tensor, debugContext?: DebugContextLike) {
    super(
      "WriteUndef",
      { kind: "writeUndef", tensor: checkInstance("WriteUndef's tensor", tensor, Tensor) },
      debugContext,
    );
  }
}

function describeEnd(end: Tensor | HostEndpoint): string {
  return end instanceof Tensor
    ? String(end)
    : `${show(end.handle())}, of ${end.numElements()} ${end.elementType()}`;
}

export function checkEnds(
  from: Tensor | HostEndpoint,
  to: Tensor | HostEndpoint,
  rows = 1,
  api = "Copy",
): void {
  const length = (end: Tensor | HostEndpoint): number =>
    end.numElements() * (end instanceof Tensor ? 1 : rows);
  const ends = (): string => `${api} from ${describeEnd(from)} to ${describeEnd(to)}`;
  if (from.elementType() !== to.elementType())
    throw new PoplarError("type-mismatch", `${ends()}: the types differ. Use popops' cast to convert.`);
  if (length(from) !== length(to))
    throw new PoplarError(
      "shape-mismatch",
      `${ends()}: the source has ${length(from)} elements, and the destination ${length(to)}.`,
    );
}

/** A quarter's metadata travels with it. Metadata that both ends share need travel only to another replica. */
export function withMetadata(
  from: Tensor,
  to: Tensor,
  crossesReplicas = false,
): { from: Tensor; to: Tensor } {
  const [source, destination] = [from.metadata, to.metadata];
  if (!source || !destination || destination.containsConstant()) return { from, to };
  if (!crossesReplicas && source.intersectsWith(destination)) return { from, to };
  const join = (data: Tensor, metadata: Tensor): Tensor =>
    concat(data.reinterpret(metadata.type).flatten(), metadata.flatten());
  return { from: join(from, source), to: join(to, destination) };
}

function tensorCopy(from: Tensor, to: Tensor): ProgramBody {
  checkEnds(from, to);
  return { kind: "copy", ...withMetadata(from, to) };
}

function hostCopy(
  from: Tensor | HostEndpoint,
  to: Tensor | HostEndpoint,
  offset: Tensor | undefined,
): ProgramBody {
  const inward = from instanceof HostEndpoint;
  const endpoint = inward ? from : to;
  const tensor = checkInstance(`Copy's ${inward ? "destination" : "source"}`, inward ? to : from, Tensor);
  const reads = inward ? [] : [tensor];
  const writes = inward ? [tensor] : [];
  if (endpoint instanceof RemoteBuffer) {
    if (offset && (offset.type.isFloatingPoint() || offset.type.size !== 4)) {
      throw new PoplarError(
        "type-mismatch",
        `Copy: a remote buffer's offset must be unsigned int or int, but is ${offset}.`,
      );
    }
    checkEnds(from, to, offset?.numElements());
    return {
      kind: "host",
      action: { kind: "remote", buffer: endpoint, indexed: !!offset },
      reads: offset ? [offset, ...reads] : reads,
      writes,
    };
  }
  const stream = checkInstance("Copy's destination, unless it is a tensor,", endpoint, DataStream);
  if (inward !== (stream.direction === "host-to-device")) {
    throw new PoplarError(
      "invalid-argument",
      `Copy: the stream ${show(stream.handle())} is ${stream.direction}. The source comes first.`,
    );
  }
  checkEnds(from, to);
  return { kind: "host", action: { kind: "stream", stream }, reads, writes };
}

/** Copies elements in row-major order. The two ends must agree in type and count, but not in shape. */
export class Copy extends FixedProgram {
  constructor(
    from: Tensor | DataStream | RemoteBuffer,
    to: Tensor | DataStream | RemoteBuffer,
    debugContext?: DebugContextLike,
  );
  /** The flag is Poplar's `dontOutline` or `optimiseMemory`, and has no effect. */
  constructor(
    from: Tensor | DataStream,
    to: Tensor | DataStream,
    flag: boolean,
    debugContext?: DebugContextLike,
  );
  /** `offset` holds the indices of the remote buffer's rows. */
  constructor(
    from: Tensor | RemoteBuffer,
    to: Tensor | RemoteBuffer,
    offset: Tensor,
    debugContext?: DebugContextLike,
  );
  constructor(from: Tensor | HostEndpoint, to: Tensor | HostEndpoint, ...rest: unknown[]) {
    if (typeof rest[0] === "boolean") rest.shift();
    const offset =
      rest[0] instanceof Tensor && [from, to].some((end) => end instanceof RemoteBuffer)
        ? (rest.shift() as Tensor)
        : undefined;
    const body =
      from instanceof Tensor && to instanceof Tensor ? tensorCopy(from, to) : hostCopy(from, to, offset);
    super("Copy", body, rest[0] as DebugContextLike | undefined);
  }
}
