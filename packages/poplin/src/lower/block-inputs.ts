/** What each vertex of a plan reads. Vertices that read the same get the same `Tensor`, which is gathered once. */
import { type DebugContextLike, type Graph, INT, type Tensor } from "@emu/poplar";
import { getOrCreate, product, range, rowMajorStrides, viewRegion } from "@emu/poplar/internal";
import { gridOf, type Plan, tileOf } from "../plan/plan.js";
import { isDepthwise } from "../plan/problem.js";
import { positionIn } from "./blocked.js";
import type { OutputBlock } from "./output.js";
import { axisWork, type Series, type WorkList, workListOf } from "./work-list.js";

/** One block of pixels. */
interface PixelWork {
  readonly windows: readonly Series[];
  readonly list: WorkList;
}

const pixelWorks = new WeakMap<Plan, readonly PixelWork[]>();

function pixelWorkOf(plan: Plan): PixelWork[] {
  const { problem, block } = plan;
  const grid = gridOf(plan).slice(0, -2);
  const byAxis = problem.axes.map((axis, d) => {
    // With no channels to read, no tap is met.
    const met = problem.inChans > 0 ? axis : { ...axis, endOutput: 0 };
    return range(grid[d]).map((i) =>
      axisWork(met, i * block[d], Math.min(axis.outputSize, (i + 1) * block[d])),
    );
  });
  const kinds = byAxis.map((works) => {
    const keys = works.map((work) => work.key);
    return keys.map((key) => keys.indexOf(key));
  });
  const joinsTaps = block[grid.length] === 1 && !isDepthwise(problem);
  const lists = new Map<number, WorkList>();
  return range(product(grid)).map((index) => {
    const position = positionIn(grid, index);
    const axes = position.map((at, d) => byAxis[d][at]);
    const kind = position.reduce((sum, at, d) => sum * grid[d] + kinds[d][at], 0);
    return {
      windows: axes.map((axis) => axis.window),
      list: getOrCreate(lists, kind, () => workListOf(axes, joinsTaps)),
    };
  });
}

function consecutive(first: number, count: number): Series {
  return { first, step: 1, count };
}

function select(tensor: Tensor, picks: readonly Series[]): Tensor {
  const strides = rowMajorStrides(tensor.sizes);
  return viewRegion(tensor, {
    offset: picks.reduce((offset, { first }, axis) => offset + first * strides[axis], 0),
    sizes: picks.map(({ count }) => count),
    strides: picks.map(({ step }, axis) => step * strides[axis]),
  });
}

/** Blocks are named by their index in the plan's order. */
export class BlockInputs {
  readonly #plan: Plan;
  readonly #blocks: readonly OutputBlock[];
  readonly #work: readonly PixelWork[];
  /** The blocks along the output channels, and along those and the groups. */
  readonly #chanBlocks: number;
  readonly #widthBlocks: number;
  readonly #lists = new Map<WorkList, Tensor>();
  readonly #inputs = new Map<number, Tensor>();
  readonly #weights = new Map<number, Tensor>();
  readonly #biases = new Map<number, Tensor>();

  /** Adds the work lists, as one constant. */
  constructor(graph: Graph, plan: Plan, blocks: readonly OutputBlock[], debug: DebugContextLike) {
    this.#plan = plan;
    this.#blocks = blocks;
    this.#work = getOrCreate(pixelWorks, plan, () => pixelWorkOf(plan));
    const [groupBlocks, chanBlocks] = gridOf(plan).slice(-2);
    this.#chanBlocks = chanBlocks;
    this.#widthBlocks = groupBlocks * chanBlocks;

    const readers = new Map(this.#work.map(({ list }, i) => [list, tileOf(plan, i * this.#widthBlocks, 0)]));
    const words = Int32Array.from([...readers.keys()].flatMap((list) => list.words));
    const constant = graph.addConstant(INT, [words.length], words, debug);
    let used = 0;
    for (const [list, tile] of readers) {
      const part = constant.slice(used, used + list.words.length);
      graph.setTileMapping(part, tile);
      this.#lists.set(list, part);
      used += list.words.length;
    }
  }

  workList(index: number): Tensor {
    return this.#lists.get(this.#pixelWork(index).list) as Tensor;
  }

  positions(index: number): number {
    return this.#pixelWork(index).list.positions;
  }

  /** The input channels in a chunk. */
  chans(chunk: number): number {
    return Math.min(this.#plan.chunk, this.#plan.problem.inChans - chunk * this.#plan.chunk);
  }

  input(tensor: Tensor, index: number, chunk: number): Tensor {
    const key = chunk * this.#blocks.length + index - (index % this.#chanBlocks);
    return getOrCreate(this.#inputs, key, () =>
      select(tensor, [
        ...this.#pixelWork(index).windows,
        this.#extent(index).at(-2) as Series,
        this.#chunk(chunk),
      ]),
    );
  }

  weights(tensor: Tensor, index: number, chunk: number): Tensor {
    return getOrCreate(this.#weights, chunk * this.#widthBlocks + (index % this.#widthBlocks), () => {
      const taps = this.#plan.problem.axes.map((axis) => consecutive(0, axis.kernelSize));
      return select(tensor, [...taps, this.#chunk(chunk), ...this.#extent(index).slice(-2)]);
    });
  }

  /** A block's part of [groups, outChans], flat. */
  bias(tensor: Tensor, index: number): Tensor {
    return getOrCreate(this.#biases, index % this.#widthBlocks, () =>
      select(tensor, this.#extent(index).slice(-2)).flatten(),
    );
  }

  /** A block's part of a tensor of the output's shape, flat. */
  residual(tensor: Tensor, index: number): Tensor {
    return select(tensor, this.#extent(index)).flatten();
  }

  #pixelWork(index: number): PixelWork {
    return this.#work[Math.floor(index / this.#widthBlocks)];
  }

  #extent(index: number): Series[] {
    const { position, shape } = this.#blocks[index];
    return shape.map((size, axis) => consecutive(position[axis] * this.#plan.block[axis], size));
  }

  #chunk(chunk: number): Series {
    return consecutive(chunk * this.#plan.chunk, this.chans(chunk));
  }
}
