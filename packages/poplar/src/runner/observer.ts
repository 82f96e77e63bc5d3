/** What the engine tells whoever watches a run. With no observer, none of this costs anything. */
import type { CompiledComputeSet } from "../compiled/steps.js";
import type { HostObserver } from "../host/host-steps.js";
import type { Moves } from "../link/moves.js";
import type { LinkedTransfer } from "../link/transfers.js";
import type { VertexRecords } from "../link/vertices.js";
import type { ScriptObserver } from "../script/observer.js";

export interface RunObserver extends HostObserver {
  readonly scripts: ScriptObserver;
  /** Some moves between tiles were made. */
  moved(moves: Moves): void;
  /** The host wrote some bytes, or a `WriteUndef` gave them up. */
  written(transfer: LinkedTransfer, isDefined: boolean): void;
  /** A tensor is going to other replicas. Fills `shadows` with what must go with its bytes. */
  leaving(transfer: LinkedTransfer, shadows: Uint8Array): void;
  /** A tensor came from other replicas. */
  arrived(transfer: LinkedTransfer, shadows: Uint8Array): void;
  /** Wraps the vertices of a compute set. */
  computeSet(computeSet: CompiledComputeSet, run: () => void): void;
  /** The vertices of one type in that compute set are about to run. */
  group(records: VertexRecords): void;
}
