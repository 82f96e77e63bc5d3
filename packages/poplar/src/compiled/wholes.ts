/** The whole forms of an executable, as plain data. They only make an unchecked run faster, and nothing else reads them. */
import { isGenerated } from "../vertex/codelet.js";
import type { VertexType } from "../vertex/vertex-type.js";
import type { Gather } from "./copies.js";
import { NO_PIECE } from "./groups.js";
import { holderOfBuffers, type Plan } from "./plan.js";

/** Elements in one run, for the vertices. Only a tensor has copies. */
export interface WholeOperand extends Gather {
  readonly kind: "input" | "output" | "inout" | "temporary" | "table";
  /** Whether it is an input with just the elements of an initial value, in their order. */
  readonly isInitialValue?: boolean;
  /** A table's. */
  readonly words?: Int32Array | undefined;
}

/** In place of an operand, for a scalar of state. */
export const NO_OPERAND = -1;

export interface WholeGroup {
  /** An index into the forms' `types`. */
  readonly type: number;
  /** The two words of each field of each vertex, as a record has them. An address is still an offset in its operand. */
  readonly slots: Int32Array;
  /** For each field of each vertex. */
  readonly operands: Int32Array;
  readonly edgeBytes: number;
  readonly flops: number;
  readonly scratchBytes: number;
}

export interface CompiledWhole {
  /** What the form stands for, in order. */
  readonly computeSets: readonly number[];
  readonly operands: readonly WholeOperand[];
  readonly groups: readonly WholeGroup[];
}

export interface Wholes {
  readonly forms: readonly CompiledWhole[];
  /** Rows of `COPY`. Unless a variable is `heldOnTiles`, its pieces lie end to end, and a copy may go on from one into the next. */
  readonly copies: Int32Array;
  readonly types: readonly VertexType[];
}

export const NO_WHOLES: Wholes = { forms: [], copies: new Int32Array(0), types: [] };

/** For each holder, 1 if a user's vertex is given its bytes. Such code can see addresses, so those stay the allocator's. */
export function heldOnTiles(plan: Plan, vertexTypes: readonly VertexType[]): Uint8Array {
  const held = new Uint8Array(holderOfBuffers(plan, plan.computeSets.length));
  for (const { groups } of plan.computeSets)
    for (const { type, operands } of groups) {
      if (isGenerated(vertexTypes[type].codelet)) continue;
      for (const piece of operands.pieces) if (piece !== NO_PIECE) held[plan.pieces.holders[piece]] = 1;
    }
  return held;
}
