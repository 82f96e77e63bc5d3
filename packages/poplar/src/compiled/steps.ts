/** Each distinct program as one step of a flat list, with children before parents. */
import type { HostActionOn, ReplicaAction } from "../program/host-action.js";
import type { Delivery, Gather, Transfer } from "./copies.js";
import type { VertexGroup } from "./groups.js";
import type { Traffic } from "./traffic.js";

/** The host's ends are known by their handles. */
export type HostAction = HostActionOn<string, string, string>;

/** What a step does with its children, copies and transfers. */
export type Operation =
  /** Runs the children in order. */
  | { readonly kind: "sequence" }
  | { readonly kind: "execute"; readonly computeSet: number }
  | { readonly kind: "copy" }
  | { readonly kind: "writeUndef" }
  | { readonly kind: "host"; readonly action: HostAction }
  /** The one child is a function's body, whose code the calls share. */
  | { readonly kind: "call" }
  | { readonly kind: "repeat"; readonly count: number }
  /** The children are the condition and the body. */
  | { readonly kind: "while"; readonly goOnIf: boolean }
  /** The children are a case for each value, and then the default. */
  | { readonly kind: "switch"; readonly values: readonly number[] };

export interface Step {
  /** The index in the list. */
  readonly id: number;
  readonly operation: Operation;
  readonly children: readonly number[];
  /** The class of program, such as `If`. */
  readonly label: string;
  /** `null` for a sequence that has no context of its own. */
  readonly debugId: number | null;
  /** For an `Execute`, what its work is listed under: one call of a function may have other contexts than the next. */
  readonly computeSetDebugId: number | null;
  /** The variables that the step itself writes. */
  readonly writes: readonly number[];
  readonly deliveries: readonly Delivery[];
  readonly traffic: Traffic;
  /** What goes to the host, a predicate included. */
  readonly fromTiles: readonly Transfer[];
  /** What comes from the host, or what a `WriteUndef` covers. */
  readonly toTiles: readonly Transfer[];
}

/** What a step exchanges with other replicas, if anything. */
export function replicaActionOf({ operation }: Step): ReplicaAction | undefined {
  return operation.kind === "host" && operation.action.kind === "replicas" ? operation.action : undefined;
}

export interface CompiledComputeSet {
  /** The index in the plan's `computeSets`. */
  readonly id: number;
  readonly debugId: number;
  readonly groups: readonly VertexGroup[];
  readonly gathers: readonly Gather[];
  /** The variables that the vertices write. */
  readonly writes: readonly number[];
  /** The exchange that fills the vertices' buffers, and the one that empties them. */
  readonly before: Traffic;
  readonly after: Traffic;
}
