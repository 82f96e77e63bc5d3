/** What happens to a finished sum on its way to the output, in whichever kernel finishes it. */
import { type Fields, Input, type Type, Vector } from "@emu/poplar";
import { f32x4, type I32, type Pointer, type V128 } from "@emu/poplar/internal/kernel";
import { epilogueCycles } from "../plan/cycles.js";
import { lanesOf, vectorsOf } from "./lanes.js";

export interface Epilogue {
  readonly bias: boolean;
  readonly residual: boolean;
  readonly clamp: readonly [number, number] | undefined;
}

export const NO_EPILOGUE: Epilogue = { bias: false, residual: false, clamp: undefined };

export interface EpilogueEdges {
  readonly out: Pointer;
  readonly bias?: Pointer;
  readonly residual?: Pointer;
}

export function epilogueKey({ bias, residual, clamp }: Epilogue): string {
  return `${bias} ${residual} ${clamp}`;
}

export function epilogueFields({ bias, residual }: Epilogue, type: Type): Fields {
  return { ...(bias && { bias: Input(Vector(type)) }), ...(residual && { residual: Input(Vector(type)) }) };
}

export function epilogueEstimate({ bias, residual, clamp }: Epilogue, type: Type, length: number): number {
  return epilogueCycles(type, [bias, residual, clamp].filter(Boolean).length, length);
}

/** Finishes `width` sums that start at element `index` of the output, and at `chan` of the bias. */
export function storeSums(
  { clamp }: Epilogue,
  edges: EpilogueEdges,
  sums: readonly V128[],
  width: number,
  index: I32,
  chan: I32,
): void {
  const lanes = lanesOf(edges.out.type);
  const out = edges.out.plus(index);
  const terms = [edges.bias?.plus(chan), edges.residual?.plus(index)];
  for (const [i, { at, count }] of vectorsOf(lanes, width).entries()) {
    let value = sums[i];
    for (const term of terms) if (term) value = lanes.add(value, term.loadLanes(count, at));
    if (clamp && clamp[0] > -Infinity) value = f32x4.pmax(value, clamp[0]);
    if (clamp && clamp[1] < Infinity) value = f32x4.pmin(value, clamp[1]);
    out.storeLanes(value, count, at);
  }
}
