import type { Graph } from "@emu/poplar";
import { TileBalancer } from "@emu/poputil/internal";
import { type Plan, tilesUsedBy } from "../plan/plan.js";

/** The tile of one way of a block. Blocks are numbered in row-major order. */
export type PlanTiles = (block: number, way: number) => number;

/** A plan has the same tiles throughout a graph, so an operand is created where a later call will read it. */
export function tilesFor(graph: Graph, plan: Plan): PlanTiles {
  const { key, blocksPerRound, ways } = plan;
  const tileOf = TileBalancer.of(graph).claimNamed(key, Math.max(1, tilesUsedBy(plan)));
  return (block, way) => tileOf((block % blocksPerRound) * ways + way);
}
