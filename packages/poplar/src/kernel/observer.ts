import type { I32, Operand, V128 } from "../ir/builder.js";
import type { FieldInfo } from "../vertex/vertex-type.js";

/** The edge, or the row of a list, that a pointer was derived from. */
export interface Origin {
  readonly field: FieldInfo;
  readonly row: I32 | undefined;
  readonly begin: I32;
  /** In elements. */
  readonly length: I32;
}

/** One load or store. */
export interface MemoryAccess {
  readonly origin: Origin;
  readonly address: I32;
  readonly bytes: number | I32;
  /** The alignment that the hardware would need. */
  readonly align: number;
}

/**
 * The seam for checked kernels. The emitter announces each event of a kernel here as it generates the code,
 * and the observer emits whatever should happen at that point of a run.
 */
export interface KernelObserver {
  /** Wraps one vertex. */
  vertex(record: I32, emitBody: () => void): void;
  /** Wraps one worker of a multi vertex, or, with no `workerId`, one that a supervisor launches. */
  worker(workerId: I32 | undefined, emitBody: () => void): void;
  sync(): void;
  /** Comes before a load or a store, and returns the address to use. */
  access(direction: "read" | "write", access: MemoryAccess): I32;
  /** Wraps a copy, which carries uninitialised bytes along without a finding. */
  copy(to: MemoryAccess, from: MemoryAccess, emitCopy: () => void): void;
  /** A dynamic `index` is not below `limit`, both unsigned. */
  indexOutOfRange(index: I32, limit: Operand<"i32">): void;
  /** Four floats are being rounded to halves, and some are too large for that: the lanes that are set in `overflows`. */
  halfOverflow(value: V128, overflows: V128): void;
}
