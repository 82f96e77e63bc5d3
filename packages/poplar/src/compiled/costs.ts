import type { Traffic } from "./traffic.js";

export interface GroupCost {
  /** For each vertex: worker cycles if the vertex is plain, else tile cycles. Where they follow the data, runs fill them in. */
  readonly cycles: Float64Array;
  /** Whether some vertex's count comes from running the vertex. */
  readonly followsData: boolean;
  /** How many vertices have no estimate, and count their own cycles. Until they run, those have 0. */
  readonly counted: number;
  /** How many have neither an estimate nor a count, and got the default. */
  readonly defaulted: number;
  readonly flops: number;
  readonly edgeBytes: number;
  /** The most that any vertex asks for. */
  readonly scratchBytes: number;
}

export interface ComputeSetCost {
  readonly groups: readonly GroupCost[];
  readonly followsData: boolean;
  /** The tiles that compute, and the cycles of each. */
  readonly tiles: Int32Array;
  readonly cyclesByTile: Float64Array;
}

/** A stretch in which the tiles all do one kind of thing. Compute that follows the data has 0: runs count its cycles. */
export type Phase = {
  readonly cycles: number;
  /** Where there are several IPUs, and none waits for another. Without this, all start together and end together. */
  readonly cyclesByIpu?: Float64Array;
} & (
  | { readonly kind: "sync" }
  | { readonly kind: "exchange"; readonly traffic: Traffic }
  | { readonly kind: "link" | "host"; readonly bytes: number }
  | { readonly kind: "compute"; readonly computeSet: number }
);

export interface Costs {
  readonly computeSets: readonly ComputeSetCost[];
  /** For each step, one run of it apart from its children. A loop's or a branch's is one test of its predicate. */
  readonly phasesByStep: readonly (readonly Phase[])[];
}
