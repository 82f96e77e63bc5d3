/** Creates operands in the blocks that a plan's vertices read, on tiles that read them. */
import {
  type DebugContextLike,
  type Graph,
  type Tensor,
  type Type,
  VariableMappingMethod,
} from "@emu/poplar";
import { ceilDiv, getOrCreate, product, range, rowMajorStrides } from "@emu/poplar/internal";
import { gridOf, type Plan, tileOf } from "../plan/plan.js";
import { addBlocked, positionIn, runOf } from "./blocked.js";

/** A block is spread over the tiles that read it, in pieces of at least this size. */
const MIN_PIECE_BYTES = 4096;

/** The bytes of the operands made so far, by tile. Weights stay for good, so they go where there are fewest. */
const loads = new WeakMap<Graph, Float64Array>();

function createOperand(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  block: readonly number[],
  readersOf: (position: readonly number[]) => number[],
  debug: DebugContextLike,
): Tensor {
  const { tensor, storage, grid, starts, lengths } = addBlocked(graph, type, shape, block, debug);
  const load = getOrCreate(loads, graph, () => new Float64Array(graph.getTarget().getNumTiles()));
  for (const [index, start] of starts.entries()) {
    const length = lengths[index];
    const readers = [...new Set(readersOf(positionIn(grid, index)))].sort((a, b) => load[a] - load[b]);
    const pieces = Math.max(1, Math.min(readers.length, Math.floor((length * type.size) / MIN_PIECE_BYTES)));
    const each = ceilDiv(length, pieces * 4) * 4;
    for (let piece = 0; piece * each < length; piece++) {
      const part = runOf(storage, start + piece * each, Math.min(each, length - piece * each));
      graph.setTileMapping(part, readers[piece]);
      load[readers[piece]] += part.numElements() * type.size;
    }
  }
  return tensor;
}

function isIdle(plan: Plan, shape: readonly number[]): boolean {
  return product(shape) === 0 || product(gridOf(plan)) === 0;
}

/** [pixels…, groups, inChans]. `field` may be larger than the problem's, which starts after truncation. */
export function createInputOperand(
  graph: Graph,
  plan: Plan,
  field: readonly number[],
  debug: DebugContextLike,
): Tensor {
  const { types, axes, groups, inChans } = plan.problem;
  const shape = [...field, groups, inChans];
  if (isIdle(plan, shape)) return graph.addVariable(types.input, shape, VariableMappingMethod.LINEAR, debug);
  const grid = gridOf(plan);
  const strides = rowMajorStrides(grid);
  const pixels = axes.map((axis, d) => ceilDiv(plan.block[d] * field[d], axis.outputSize));
  const readersOf = (position: readonly number[]): number[] => {
    const first = position.slice(0, -1).reduce((index, at, d) => index + at * strides[d], 0);
    return range(grid[axes.length + 1]).map((i) =>
      tileOf(plan, first + i, position[axes.length + 1] % plan.ways),
    );
  };
  return createOperand(
    graph,
    types.input,
    shape,
    [...pixels, plan.block[axes.length], plan.chunk],
    readersOf,
    debug,
  );
}

/** [taps…, inChans, groups, outChans]. */
export function createWeightsOperand(
  graph: Graph,
  plan: Plan,
  kernel: readonly number[],
  debug: DebugContextLike,
): Tensor {
  const { types, groups, inChans, outChans } = plan.problem;
  const shape = [...kernel, inChans, groups, outChans];
  if (isIdle(plan, shape)) return graph.addVariable(types.input, shape, VariableMappingMethod.LINEAR, debug);
  const grid = gridOf(plan);
  const [groupBlocks, chanBlocks] = grid.slice(-2);
  const pixelBlocks = range(product(grid.slice(0, -2)));
  const readersOf = (position: readonly number[]): number[] => {
    const [chunk, group, chan] = position.slice(-3);
    return pixelBlocks.map((i) =>
      tileOf(plan, (i * groupBlocks + group) * chanBlocks + chan, chunk % plan.ways),
    );
  };
  return createOperand(
    graph,
    types.input,
    shape,
    [...kernel, plan.chunk, ...plan.block.slice(-2)],
    readersOf,
    debug,
  );
}
