/**
 * No program can see where a variable lies that only the libraries' vertices are given. So where there are whole forms,
 * such a variable lies outside the tiles with its pieces end to end, and a form reaches all of it with a few long moves.
 */
import { range } from "../base/arithmetic.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { holdersOf } from "../compiled/copies.js";
import { holderOfBuffers } from "../compiled/plan.js";
import { heldOnTiles, type Wholes } from "../compiled/wholes.js";
import { placeTogether } from "../compiler/allocate/allocate.js";
import type { VertexType } from "../vertex/vertex-type.js";
import { CACHE_LINE } from "./image.js";
import type { Partition } from "./partition.js";

export const ON_TILES = -1;

export interface OffTiles {
  /** For each holder, where its first piece lies in an area of `bytes`, or `ON_TILES`. */
  readonly offsets: Float64Array;
  readonly bytes: number;
}

/** For each holder, 1 if its bytes are ever touched. Partial sums are not, where a form stands for their steps. */
function findUsed({ plan, allocation }: CompiledGraph, { forms, copies }: Wholes): Uint8Array {
  const used = allocation.liveness.alwaysLive.slice();
  const covered = new Set(forms.flatMap(({ computeSets }) => computeSets));
  for (const { operation, writes } of plan.steps) {
    if (operation.kind === "execute" && covered.has(operation.computeSet)) continue;
    if (operation.kind === "execute") used[holderOfBuffers(plan, operation.computeSet)] = 1;
    for (const variable of writes) used[variable] = 1;
  }
  for (const { operands } of forms)
    for (const variable of holdersOf(plan.pieces, copies, operands)) used[variable] = 1;
  return used;
}

/** One for each image. */
export function placeOffTiles(
  compiled: CompiledGraph,
  vertexTypes: readonly VertexType[],
  wholes: Wholes,
  partition: Partition,
): OffTiles[] {
  const { plan, allocation, machine } = compiled;
  const held = heldOnTiles(plan, vertexTypes);
  const used = findUsed(compiled, wholes);
  const { holders, tiles, bytes } = plan.pieces;
  const sizes = range(partition.length).map(() => new Float64Array(held.length));
  for (let piece = 0; piece < holders.length; piece++)
    if (used[holders[piece]] && !held[holders[piece]])
      sizes[partition.imageOfTile[tiles[piece]]][holders[piece]] += bytes[piece];
  return sizes.map((own) => {
    const { offsets, top } = placeTogether(machine, own, CACHE_LINE, allocation.liveness);
    return { offsets: offsets.map((offset, holder) => (held[holder] ? ON_TILES : offset)), bytes: top };
  });
}
