/** What lowering returns: each distinct program as one step of a flat list, with children before parents. */
import type { DebugInfo } from "../../debug/debug-info.js";
import type { StateValue } from "../../graph/vertex-table.js";
import type { HostAction } from "../../program/node.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { Variable } from "../../tensor/variable.js";
import type { View } from "../../tensor/view.js";
import type { VertexType } from "../../vertex/vertex-type.js";

/** The variables that a step writes, and whether it writes all of each. */
export type Writes = ReadonlyMap<Variable, "whole" | "part">;

/** A snapshot of a `VertexTable`, sorted by tile. */
export interface VertexGroup {
  readonly type: VertexType;
  readonly tiles: Int32Array;
  readonly slots: Int32Array;
  readonly edges: Int32Array;
  readonly views: readonly View[];
  readonly values: readonly StateValue[];
  /** What `setPerfEstimate` gave each vertex, or −1. */
  readonly cycles: Float64Array;
  readonly flops: Float64Array;
}

export interface LoweredComputeSet {
  readonly id: number;
  readonly debug: DebugInfo;
  readonly groups: readonly VertexGroup[];
  readonly writes: Writes;
}

export type StepBody =
  | { readonly kind: "sequence"; readonly steps: readonly Step[] }
  | { readonly kind: "execute"; readonly computeSet: LoweredComputeSet }
  | { readonly kind: "copy"; readonly from: Tensor; readonly to: Tensor }
  | { readonly kind: "writeUndef"; readonly tensor: Tensor }
  | {
      readonly kind: "host";
      readonly action: HostAction;
      readonly fromTiles: readonly Tensor[];
      readonly toTiles: readonly Tensor[];
    }
  | { readonly kind: "call"; readonly body: Step }
  | { readonly kind: "repeat"; readonly count: number; readonly body: Step }
  | {
      readonly kind: "while";
      readonly condition: Step;
      readonly predicate: Tensor;
      readonly goOnIf: boolean;
      readonly body: Step;
    }
  | {
      readonly kind: "switch";
      readonly control: Tensor;
      readonly cases: ReadonlyMap<number, Step>;
      readonly fallback: Step;
    };

export type Step = StepBody & {
  /** Its index in the list. */
  readonly id: number;
  /** The class of program, such as `If`. */
  readonly label: string;
  readonly debug: DebugInfo | undefined;
  /** Its own, apart from those of its children. */
  readonly writes: Writes;
};

export interface Lowered {
  readonly steps: readonly Step[];
  readonly programs: readonly Step[];
  readonly computeSets: readonly LoweredComputeSet[];
  readonly variables: readonly Variable[];
  readonly hostReads: ReadonlyMap<string, Tensor>;
  readonly hostWrites: ReadonlyMap<string, Tensor>;
}
