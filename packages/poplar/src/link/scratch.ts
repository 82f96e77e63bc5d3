/** The room outside the tiles in which an unchecked run gathers one step's operands. */
import { roundUp, sum } from "../base/arithmetic.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { Gather } from "../compiled/copies.js";
import { IN_PLACE } from "../compiled/groups.js";
import type { Plan } from "../compiled/plan.js";
import type { CompiledComputeSet } from "../compiled/steps.js";
import type { Wholes } from "../compiled/wholes.js";
import { CACHE_LINE } from "./image.js";
import type { Partition } from "./partition.js";

/** A cache line is also the widest vector. */
export function scratchBytesOf({ bytes }: Gather): number {
  return roundUp(bytes, CACHE_LINE);
}

/** For each image, the bytes of the gathers that its vertices use. */
function gatheredBytes(
  { pieces }: Plan,
  { groups, gathers }: CompiledComputeSet,
  partition: Partition,
): number[] {
  if (!partition.isSplit) return [sum(gathers.map(scratchBytesOf))];
  const bytes = new Array<number>(partition.length).fill(0);
  const counted = new Set<number>();
  for (const { operands } of groups)
    for (let edge = 0; edge < operands.gathers.length; edge++) {
      const gather = operands.gathers[edge];
      if (gather === IN_PLACE) continue;
      const image = partition.imageOfTile[pieces.tiles[operands.pieces[edge]]];
      const key = gather * partition.length + image;
      if (!counted.has(key)) bytes[image] += scratchBytesOf(gathers[gather]);
      counted.add(key);
    }
  return bytes;
}

/** For each image, the most that one compute set or one whole form needs. */
export function scratchBytesNeeded(
  compiled: CompiledGraph,
  { forms }: Wholes,
  partition: Partition,
): number[] {
  const most = new Array<number>(partition.length).fill(0);
  for (const computeSet of compiled.plan.computeSets)
    for (const [image, bytes] of gatheredBytes(compiled.plan, computeSet, partition).entries())
      most[image] = Math.max(most[image], bytes);
  for (const form of forms) {
    const image = partition.imageOfForm(form);
    most[image] = Math.max(most[image], sum(form.operands.map(scratchBytesOf)));
  }
  return most;
}
