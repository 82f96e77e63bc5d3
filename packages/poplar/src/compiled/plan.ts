/** Who holds what, and who sends what to whom. Addresses come later, so all is in terms of pieces. */
import { typeNamed } from "../target/type.js";
import type { TileIntervals } from "../tensor/tile-mapping.js";
import type { VertexSignature } from "../vertex/signature.js";
import { holdersOf, type PieceByte, type Transfer } from "./copies.js";
import type { CompiledComputeSet, Step } from "./steps.js";

export interface CompiledVariable {
  /** The element type's name. */
  readonly type: string;
  readonly shape: readonly number[];
  readonly isConstant: boolean;
  readonly debugId: number;
  /** An index into the plan's `mappings`, or `null` for a variable that has no pieces. */
  readonly mapping: number | null;
}

/**
 * What the allocator places. A piece is one variable's whole share of one tile, in the variable's order. A compute
 * set's exchange buffers count as one more variable, whose number follows those of the real ones.
 */
export interface Pieces {
  /** For each piece: the number of its variable, its tile and its size. */
  readonly holders: Int32Array;
  readonly tiles: Int32Array;
  readonly bytes: Float64Array;
  /** The strictest alignment that any piece needs. */
  readonly align: number;
}

export interface Plan {
  readonly variables: readonly CompiledVariable[];
  /** Clones share a mapping. */
  readonly mappings: readonly TileIntervals[];
  readonly vertexTypes: readonly VertexSignature[];
  readonly computeSets: readonly CompiledComputeSet[];
  readonly steps: readonly Step[];
  /** The step of each program that an engine can run. */
  readonly programs: readonly number[];
  readonly pieces: Pieces;
  /** A row of `COPY` for each copy. */
  readonly copies: Int32Array;
  readonly hostReads: ReadonlyMap<string, Transfer>;
  readonly hostWrites: ReadonlyMap<string, Transfer>;
  /** One for each initial value; empty where nothing uses the variable. */
  readonly initialValues: readonly Transfer[];
}

/** Where `hostReads` and `hostWrites` have the metadata of a handle's quarters. No user's handle holds a NUL. */
export const metadataHandleOf = (handle: string): string => `${handle}\0metadata`;

/** The holder of a compute set's buffers. */
export function holderOfBuffers(
  plan: { readonly variables: readonly unknown[] },
  computeSet: number,
): number {
  return plan.variables.length + computeSet;
}

/** The compute set that an `Execute` runs, with the context that it has in that step. */
export function computeSetIn({ computeSets }: Plan, step: Step, id: number): CompiledComputeSet {
  const computeSet = computeSets[id];
  const debugId = step.computeSetDebugId ?? computeSet.debugId;
  return debugId === computeSet.debugId ? computeSet : { ...computeSet, debugId };
}

/** The context of a holder's variable or compute set. */
export function debugIdOfHolder({ variables, computeSets }: Plan, holder: number): number {
  return (variables.at(holder) ?? computeSets[holder - variables.length]).debugId;
}

export interface VariableElement {
  readonly variable: CompiledVariable;
  /** The row-major index. */
  readonly element: number;
}

/** The element that a byte of a variable's piece belongs to. */
export function elementAt(
  { variables, mappings, pieces }: Plan,
  { piece, byte }: PieceByte,
): VariableElement {
  const variable = variables[pieces.holders[piece]];
  const { cuts, tiles } = mappings[variable.mapping as number];
  let left = Math.floor(byte / typeNamed(variable.type).size);
  for (let i = 0; i < tiles.length; i++) {
    if (tiles[i] !== pieces.tiles[piece]) continue;
    if (left < cuts[i + 1] - cuts[i]) return { variable, element: cuts[i] + left };
    left -= cuts[i + 1] - cuts[i];
  }
  throw new RangeError(`Piece ${piece} has no byte ${byte}.`);
}

/** For each variable, 1 if a step or the host writes it. */
export function changingVariables(plan: Plan): Uint8Array {
  const changes = new Uint8Array(plan.variables.length);
  for (const step of plan.steps) for (const variable of step.writes) changes[variable] = 1;
  for (const variable of holdersOf(plan.pieces, plan.copies, plan.hostWrites.values())) changes[variable] = 1;
  return changes;
}
