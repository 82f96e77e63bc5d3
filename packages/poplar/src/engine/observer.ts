/** What the engine tells whoever watches a run. With no observer, none of this costs anything. */
import type { LinkedTransfer } from "../compiler/link/link.js";
import type { Table } from "../compiler/link/moves.js";
import type { VertexRecords } from "../compiler/link/vertices.js";
import type { LoweredComputeSet, Step } from "../compiler/lower/steps.js";
import type { KernelObserver } from "../kernel/observer.js";
import type { Edge } from "../vertex/define-vertex.js";
import type { FieldInfo, VertexType } from "../vertex/vertex-type.js";
import type { Element } from "./edges.js";

/** A TypeScript vertex's fields, by name. */
export type BoundFields = Record<string, unknown>;

/** Generates watched kernels, and supplies the functions that they import. Those run on one thread. */
export interface KernelWatcher {
  readonly observer: KernelObserver;
  readonly imports: WebAssembly.ModuleImports;
}

/** The events of a TypeScript vertex. */
export interface ScriptObserver {
  enter(record: number): void;
  leave(): void;
  /** The edge to hand out in place of `plain`, which starts at `address`. */
  edge(plain: Edge<Element>, field: FieldInfo, row: number | undefined, address: number): Edge<Element>;
  /** The same for the rows of a list. */
  list(rows: Edge<Element>[], field: FieldInfo): Edge<Element>[];
  /** The workers of a multi vertex are about to share a scalar of state. */
  share(fields: BoundFields, field: FieldInfo, address: number): void;
  /** One worker starts. A supervisor's has a type and fields of its own, which this may replace. */
  launch(worker?: VertexType, fields?: BoundFields): void;
  /** That worker has ended. */
  join(): void;
  /** A supervisor is about to launch all six. */
  launchAll(): void;
  sync(): void;
  halfOverflow(value: number): void;
}

export interface RunObserver {
  readonly scripts: ScriptObserver;
  /** A table of moves within the tiles was made. */
  moved(table: Table): void;
  /** The host wrote some bytes, or a `WriteUndef` gave them up. */
  written(transfer: LinkedTransfer, isDefined: boolean): void;
  /** What to add to an address to find its shadow, which must go wherever its byte does. */
  readonly shadowOffset: number;
  /** A step is about to branch on its predicate. */
  branch(step: Step): void;
  /** Wraps the vertices of a compute set. */
  computeSet(computeSet: LoweredComputeSet, run: () => void): void;
  /** The vertices of one type in it are about to run. */
  group(records: VertexRecords): void;
}
