import type { DebugContextLike, Graph, Tensor } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { gridOf, type Plan, shareOf, tileOf } from "../plan/plan.js";
import { outputShape } from "../plan/problem.js";
import { addBlocked, positionIn } from "./blocked.js";

/** The part of a block that one tile finishes and keeps. */
export interface Share {
  readonly tile: number;
  /** Where in the block it starts. */
  readonly begin: number;
  readonly data: Tensor;
}

export interface OutputBlock {
  /** Its place in the grid. */
  readonly position: readonly number[];
  readonly shape: readonly number[];
  readonly length: number;
  /** The elements for one pixel. */
  readonly width: number;
  readonly shares: readonly Share[];
}

export interface Output {
  readonly tensor: Tensor;
  readonly blocks: readonly OutputBlock[];
}

/** The mapped variable that a plan writes. */
export function createOutput(graph: Graph, plan: Plan, debug: DebugContextLike): Output {
  const type = plan.problem.types.output;
  const whole = outputShape(plan.problem);
  if (product(whole) === 0) return { tensor: graph.addVariable(type, whole, debug), blocks: [] };
  const { tensor, storage, starts, lengths } = addBlocked(graph, type, whole, plan.block, debug);
  const grid = gridOf(plan);
  const blocks = Array.from(starts, (start, index): OutputBlock => {
    const position = positionIn(grid, index);
    const shape = plan.block.map((size, axis) => Math.min(size, whole[axis] - position[axis] * size));
    const length = lengths[index];
    const width = shape[shape.length - 2] * shape[shape.length - 1];
    const most = shareOf(length / width, width, plan.ways);
    const shares: Share[] = [];
    for (let begin = 0; begin < length; ) {
      const end = begin + Math.min(most, most < width ? width - (begin % width) : length - begin);
      const share = {
        tile: tileOf(plan, index, shares.length),
        begin,
        data: storage.slice(start + begin, start + end),
      };
      graph.setTileMapping(share.data, share.tile);
      shares.push(share);
      begin = end;
    }
    return { position, shape, length, width, shares };
  });
  return { tensor, blocks };
}
