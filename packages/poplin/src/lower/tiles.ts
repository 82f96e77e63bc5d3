import type { Graph } from "@emu/poplar";
import { TileBalancer } from "@emu/poputil/internal";
import { type Plan, tilesUsedBy } from "../plan/plan.js";

/** The tile of one way of a block. Blocks are numbered in row-major order. */
export type PlanTiles = (block: number, way: number) => number;

/** A plan has the same tiles throughout a graph, so an operand is created where a later call will read it. */
export function tilesFor(graph: Graph, plan: Plan): PlanTiles {
  const { key, blocksPerRound, ways } = plan;
  const count = tilesUsedBy(plan);
  const tileOf = TileBalancer.of(graph).claimNamed(key, Math.max(1, count));
  // Neighbouring blocks read much the same, so their tiles go in pairs, which receive the same bytes twice as fast.
  return (block, way) => {
    const inRound = block % blocksPerRound;
    const first = (inRound - (inRound % 2)) * ways;
    return tileOf(first + 2 * ways > count ? first + way : first + 2 * way + (inRound % 2));
  };
}
