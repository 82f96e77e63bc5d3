import { ceilDiv, product, roundUp, showShape } from "@emu/poplar/internal";
import type { Multiplier } from "./cycles.js";
import { outputShape, type Problem } from "./problem.js";

/** Channels are dealt in multiples of this. */
export const CHANNEL_GRAIN = 8;
/** The fewest sums that are worth a vertex of the reduction. */
const MIN_SHARE = 32;

/**
 * The output is cut into blocks, and the input channels into chunks. One vertex sums one chunk for one block.
 * A block has `ways` tiles, which take `steps` chunks each in turn and then share the reduction. Blocks that
 * outnumber the tiles wait for a later round.
 */
export interface Plan {
  /** Equal for plans of the same problem, target and settings. */
  readonly key: string;
  readonly problem: Problem;
  readonly multiplier: Multiplier;
  /** A block's shape. The last along an axis may be smaller. */
  readonly block: readonly number[];
  /** The input channels in a chunk. */
  readonly chunk: number;
  readonly ways: number;
  readonly steps: number;
  readonly blocksPerRound: number;
  readonly rounds: number;
  readonly numTiles: number;
  readonly cycles: number;
  /** Temporary bytes on a tile. */
  readonly bytes: number;
}

/** The tiles that a round uses. */
export function tilesUsedBy(plan: Plan): number {
  return Math.min(product(gridOf(plan)), plan.blocksPerRound) * plan.ways;
}

/** The blocks along each axis of the output. */
export function gridOf({ problem, block }: Plan): number[] {
  return outputShape(problem).map((size, axis) => ceilDiv(size, block[axis]));
}

/** The rows of a block of pixels, which run along its longest side. */
export function rowsOf(sizes: readonly number[]): number {
  return product(sizes) / Math.max(1, ...sizes);
}

/** The most sums that one of `ways` tiles reduces, of a block of `pixels` rows: whole rows, or part of one. */
export function shareOf(pixels: number, width: number, ways: number): number {
  const parts = Math.min(Math.floor(ways / pixels), Math.floor(width / MIN_SHARE));
  if (parts > 1) return roundUp(ceilDiv(width, parts), CHANNEL_GRAIN);
  return width * Math.min(pixels, Math.max(ceilDiv(pixels, ways), ceilDiv(MIN_SHARE, width)));
}

export function describePlan(plan: Plan): string {
  const { problem, block, ways, steps, rounds } = plan;
  const { input, partials, output } = problem.types;
  const blocks = product(gridOf(plan));
  const [groups, outChans] = block.slice(-2);
  return [
    `types: ${input} in, ${partials} partials, ${output} out`,
    `blocks: ${blocks} of pixels ${showShape(block.slice(0, -2))}, groups ${groups}, output channels ${outChans}`,
    `input channels: ${plan.chunk} at a time; ways ${ways}, steps ${steps}`,
    `tiles: ${tilesUsedBy(plan)} of ${plan.numTiles}; rounds ${rounds}`,
    `temporary bytes per tile: ${plan.bytes}`,
    `estimated cycles: ${Math.round(plan.cycles)}`,
  ].join("\n");
}
