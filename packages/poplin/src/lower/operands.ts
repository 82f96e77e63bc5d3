/** Creates operands in the blocks that a plan's vertices read, on tiles that read them. */
import { type DebugContextLike, type Graph, type Tensor, VariableMappingMethod } from "@emu/poplar";
import { ceilDiv, product, range, roundUp, rowMajorStrides } from "@emu/poplar/internal";
import { viewRun } from "@emu/poplar/internal/layout";
import { addBlockGrid, positionIn, TileBalancer } from "@emu/poputil/internal";
import { gridOf, type Plan } from "../plan/plan.js";
import { type PlanTiles, tilesFor } from "./tiles.js";

/** A block is spread over the tiles that read it, in parts of at least one of these sizes. */
const MIN_PART_BYTES = { readWhole: 4096, readInWindows: 128 };

interface Layout {
  readonly shape: readonly number[];
  readonly block: readonly number[];
  readonly minPartBytes: number;
  /** The tiles that read the block at a position in the grid. */
  readersOf(position: readonly number[], tileOf: PlanTiles): number[];
}

function createOperand(graph: Graph, plan: Plan, layout: Layout, debug: DebugContextLike): Tensor {
  const { shape, block, minPartBytes, readersOf } = layout;
  const type = plan.problem.types.input;
  if (product(shape) === 0 || product(gridOf(plan)) === 0)
    return graph.addVariable(type, shape, VariableMappingMethod.LINEAR, debug);
  const grid = addBlockGrid(graph, type, shape, block, debug);
  const balancer = TileBalancer.of(graph);
  const tileOf = tilesFor(graph, plan);
  for (let index = 0; index < grid.numBlocks; index++) {
    const storage = grid.storageOf(index);
    const length = storage.numElements();
    const readers = balancer.emptiestFirst(readersOf(positionIn(grid.counts, index), tileOf));
    const parts = Math.max(1, Math.min(readers.length, Math.floor((length * type.size) / minPartBytes)));
    const each = roundUp(ceilDiv(length, parts), block[block.length - 1]);
    for (let i = 0; i * each < length; i++) {
      const part = viewRun(storage, i * each, Math.min(each, length - i * each));
      balancer.store(part, readers[i]);
    }
  }
  return grid.tensor;
}

/** [pixels…, groups, inChans]. `field` may be larger than the problem's, which starts after truncation. */
export function createInputOperand(
  graph: Graph,
  plan: Plan,
  field: readonly number[],
  debug: DebugContextLike,
): Tensor {
  const { axes, groups, inChans } = plan.problem;
  const last = axes.length - 1;
  const grid = gridOf(plan);
  const strides = rowMajorStrides(grid);
  // Windows that overlap are gathered whatever the layout, and whole rows give that the longest runs.
  const inRows = axes[last].kernelSize > 1;
  const pixels = axes.map((axis, d) =>
    inRows && d === last ? field[d] : ceilDiv(plan.block[d] * field[d], axis.outputSize),
  );
  const columns = range(inRows ? grid[last] : 1);
  const chanBlocks = range(grid[last + 2]);
  const layout: Layout = {
    shape: [...field, groups, inChans],
    block: [...pixels, plan.block[last + 1], plan.chunk],
    minPartBytes: inRows ? MIN_PART_BYTES.readInWindows : MIN_PART_BYTES.readWhole,
    readersOf(position, tileOf) {
      const first = position.slice(0, -1).reduce((index, at, d) => index + at * strides[d], 0);
      const way = position[last + 2] % plan.ways;
      return columns.flatMap((column) =>
        chanBlocks.map((i) => tileOf(first + column * strides[last] + i, way)),
      );
    },
  };
  return createOperand(graph, plan, layout, debug);
}

/** [taps…, inChans, groups, outChans]. */
export function createWeightsOperand(
  graph: Graph,
  plan: Plan,
  kernel: readonly number[],
  debug: DebugContextLike,
): Tensor {
  const { groups, inChans, outChans } = plan.problem;
  const grid = gridOf(plan);
  const [groupBlocks, chanBlocks] = grid.slice(-2);
  const pixelBlocks = range(product(grid.slice(0, -2)));
  const layout: Layout = {
    shape: [...kernel, inChans, groups, outChans],
    block: [...kernel, plan.chunk, ...plan.block.slice(-2)],
    minPartBytes: MIN_PART_BYTES.readWhole,
    readersOf(position, tileOf) {
      const [chunk, group, chan] = position.slice(-3);
      return pixelBlocks.map((i) => tileOf((i * groupBlocks + group) * chanBlocks + chan, chunk % plan.ways));
    },
  };
  return createOperand(graph, plan, layout, debug);
}
