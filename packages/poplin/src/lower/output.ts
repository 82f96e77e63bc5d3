import type { DebugContextLike, Graph, Tensor } from "@emu/poplar";
import { product } from "@emu/poplar/internal";
import { addBlockGrid } from "@emu/poputil/internal";
import { type Plan, shareOf } from "../plan/plan.js";
import { outputShape } from "../plan/problem.js";
import { scheduleOf } from "./schedule.js";
import type { PlanTiles } from "./tiles.js";

export interface Output {
  readonly tensor: Tensor;
  /** The same elements, block after block. */
  readonly storage: Tensor;
  /** For each block, where it starts in `storage`. */
  readonly starts: Int32Array;
  /** For each block, the lengths of its consecutive parts: the first is on the tile of its first way, and so on. */
  readonly shares: readonly (readonly number[])[];
}

function sharesOf(pixels: number, width: number, ways: number): number[] {
  const length = pixels * width;
  const most = shareOf(pixels, width, ways);
  const shares: number[] = [];
  for (let begin = 0; begin < length; begin += shares[shares.length - 1])
    shares.push(Math.min(most, most < width ? width - (begin % width) : length - begin));
  return shares;
}

/** The mapped variable that a plan writes. */
export function createOutput(graph: Graph, plan: Plan, tileOf: PlanTiles, debug: DebugContextLike): Output {
  const type = plan.problem.types.output;
  const shape = outputShape(plan.problem);
  if (product(shape) === 0) {
    const tensor = graph.addVariable(type, shape, debug);
    return { tensor, storage: tensor, starts: new Int32Array(0), shares: [] };
  }
  const { tensor, storage, starts } = addBlockGrid(graph, type, shape, plan.block, debug);
  const shares = scheduleOf(plan).blocks.map(({ pixels, channels }, index) => {
    const lengths = sharesOf(pixels.count, channels.width, plan.ways);
    for (let way = 0, begin = starts[index]; way < lengths.length; begin += lengths[way++])
      graph.mapRun(storage, begin, lengths[way], tileOf(index, way));
    return lengths;
  });
  return { tensor, storage, starts, shares };
}
