/**
 * An operation's steps as a few large vertices on no tile. An unchecked run may take this whole form in place of the
 * compute sets, so it must give their bits. The profile, and a checked run, know nothing of it.
 */
import type { HostValue } from "../target/host-data.js";
import type { Type } from "../target/type.js";
import type { Tensor } from "../tensor/tensor.js";
import type { VertexType } from "../vertex/vertex-type.js";
import type { ComputeSet } from "./compute-set.js";

/** Memory that only a form's vertices see: words that never change, or room for what one vertex leaves for another. */
export type WholeBuffer = Int32Array | { readonly type: Type; readonly length: number };

/** `length` elements of an operand, from `begin`. */
export interface WholeSlice {
  readonly of: Tensor | WholeBuffer;
  readonly begin: number;
  readonly length: number;
}

/** Vertices that are given the same object share one gather. A vector of state is an `Int32Array`. */
export type WholeConnection = Tensor | WholeBuffer | WholeSlice | HostValue;

export interface WholeVertex {
  /** A library's kernel, with no lists among its fields. */
  readonly type: VertexType;
  readonly fields: Readonly<Record<string, WholeConnection>>;
}

/** What is known only once the programs are. */
export interface WholeContext {
  /** Whether nothing writes a tensor after its initial value, so that one gather serves all runs. */
  neverChanges(tensor: Tensor): boolean;
}

export interface WholeForm {
  /** What the form stands for. They run one after another, and nothing else runs or reads what only they use. */
  readonly computeSets: readonly ComputeSet[];
  /**
   * Called when compiling. All the vertices of one type run before those of the next, in order of first appearance.
   * With none, the compute sets run as they are.
   */
  vertices(context: WholeContext): readonly WholeVertex[];
}

export function addWholeForm(computeSets: readonly ComputeSet[], vertices: WholeForm["vertices"]): void {
  computeSets[0].wholeForm = { computeSets, vertices };
}
