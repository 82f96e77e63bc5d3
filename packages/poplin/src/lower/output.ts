import type { DebugContextLike, Graph, Tensor } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { viewRun } from "@emu/poplar/internal/layout";
import { addBlockGrid } from "@emu/poputil/internal";
import { type Plan, shareOf } from "../plan/plan.js";
import { outputShape } from "../plan/problem.js";
import { scheduleOf } from "./schedule.js";
import type { PlanTiles } from "./tiles.js";

export interface Output {
  readonly tensor: Tensor;
  /** For each block, its consecutive parts: the first is on the tile of its first way, and so on. */
  readonly shares: readonly (readonly Tensor[])[];
}

/** The mapped variable that a plan writes. */
export function createOutput(graph: Graph, plan: Plan, tileOf: PlanTiles, debug: DebugContextLike): Output {
  const type = plan.problem.types.output;
  const shape = outputShape(plan.problem);
  if (product(shape) === 0) return { tensor: graph.addVariable(type, shape, debug), shares: [] };
  const grid = addBlockGrid(graph, type, shape, plan.block, debug);
  const shares = scheduleOf(plan).blocks.map(({ pixels, channels: { width } }, index) => {
    const storage = grid.storageOf(index);
    const length = storage.numElements();
    const most = shareOf(pixels.count, width, plan.ways);
    const parts: Tensor[] = [];
    for (let begin = 0; begin < length; ) {
      const count = Math.min(most, most < width ? width - (begin % width) : length - begin);
      const part = viewRun(storage, begin, count);
      graph.setTileMapping(part, tileOf(index, parts.length));
      parts.push(part);
      begin += count;
    }
    return parts;
  });
  return { tensor: grid.tensor, shares };
}
