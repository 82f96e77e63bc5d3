/** What lowering returns: the programs, checked and flattened, still in terms of tensors. */
import type { VertexColumns } from "../../compiled/groups.js";
import type { Step } from "../../compiled/steps.js";
import type { DebugInfo } from "../../debug/debug-info.js";
import type { Accesses } from "../../program/node.js";
import type { ComputeSet } from "../../state/compute-set.js";
import type { Variable } from "../../tensor/variable.js";
import type { View } from "../../tensor/view.js";
import type { VertexType } from "../../vertex/vertex-type.js";

/** The variables that a program writes, and whether the program writes all of each. */
export type Writes = ReadonlyMap<Variable, "whole" | "part">;

/** A snapshot of a `VertexTable`. */
export interface LoweredGroup extends VertexColumns {
  readonly type: VertexType;
  /** A row of `EDGE` for each edge. */
  readonly edges: Int32Array;
  readonly views: readonly View[];
  /** What `setPerfEstimate` gave each vertex, or −1. */
  readonly flops: Float64Array;
  /** For each vertex, an earlier one with the same state and edges of the same sizes, or else itself. */
  readonly alike: Int32Array;
}

export interface LoweredComputeSet {
  readonly id: number;
  readonly source: ComputeSet;
  readonly debug: DebugInfo;
  readonly groups: readonly LoweredGroup[];
  readonly writes: Writes;
}

/** A program that is to become a step. */
export interface LoweredProgram extends Pick<Step, "id" | "operation" | "children" | "label"> {
  readonly debug: DebugInfo | undefined;
  /** For an `Execute`: its compute set's context, or in a twin what stands for that. */
  readonly computeSetDebug: DebugInfo | undefined;
  /** The id of the program whose code this one runs: its own, unless it is a twin that differs only in its contexts. */
  readonly original: number;
  readonly accesses: Accesses;
  /** The program's own, apart from its children's. */
  readonly writes: Writes;
}

export interface Lowered {
  /** Each distinct program, with children before parents. */
  readonly programs: readonly LoweredProgram[];
  /** The ids of the programs that an engine can run. */
  readonly roots: readonly number[];
  readonly computeSets: readonly LoweredComputeSet[];
  /** The types that have vertices in those compute sets, each with its index. */
  readonly vertexTypes: ReadonlyMap<VertexType, number>;
  /** The number of each context that belongs in the profile. */
  readonly debugIds: ReadonlyMap<DebugInfo, number>;
}
