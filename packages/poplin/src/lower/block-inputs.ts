/** What each vertex of a plan reads. Vertices that read the same get the same `Tensor`, which is gathered once. */
import { type DebugContextLike, type Graph, INT, type Tensor } from "@emu/poplar";
import { getOrCreate, rowMajorStrides } from "@emu/poplar/internal";
import { type Region, viewRegion, viewRun } from "@emu/poplar/internal/layout";
import { TileBalancer } from "@emu/poputil/internal";
import type { Series } from "./axis-work.js";
import type { ChannelBlock, OutputBlock, Schedule } from "./schedule.js";
import type { PlanTiles } from "./tiles.js";
import type { WorkList } from "./work-list.js";

function regionOf(tensor: Tensor, picks: readonly Series[]): Region {
  const strides = rowMajorStrides(tensor.sizes);
  const sizes: number[] = [];
  let offset = 0;
  for (let axis = 0; axis < picks.length; axis++) {
    offset += picks[axis].first * strides[axis];
    strides[axis] *= picks[axis].step;
    sizes.push(picks[axis].count);
  }
  return { offset, sizes, strides };
}

export function select(tensor: Tensor, picks: readonly Series[]): Tensor {
  return viewRegion(tensor, regionOf(tensor, picks));
}

/** What `picks` select, with each of `chunks` in turn along `axis`, where `picks` have the first. */
function selectChunks(
  tensor: Tensor,
  picks: readonly Series[],
  axis: number,
  chunks: readonly Series[],
): Tensor[] {
  const { offset, sizes, strides } = regionOf(tensor, picks);
  const lastSizes = sizes.slice();
  lastSizes[axis] = chunks[chunks.length - 1].count;
  const selected: Tensor[] = [];
  for (let i = 0; i < chunks.length; i++) {
    const own = i < chunks.length - 1 ? sizes : lastSizes;
    selected.push(
      viewRegion(tensor, { offset: offset + chunks[i].first * strides[axis], sizes: own, strides }),
    );
  }
  return selected;
}

function addWorkLists(
  graph: Graph,
  readers: Schedule["lists"],
  tileOf: PlanTiles,
  debug: DebugContextLike,
): Map<WorkList, Tensor> {
  const words = Int32Array.from([...readers.keys()].flatMap((list) => list.words));
  const constant = graph.addConstant(INT, [words.length], words, debug);
  const parts = new Map<WorkList, Tensor>();
  let used = 0;
  for (const [list, block] of readers) {
    const part = viewRun(constant, used, list.words.length);
    TileBalancer.of(graph).store(part, tileOf(block, 0));
    parts.set(list, part);
    used += list.words.length;
  }
  return parts;
}

export class BlockInputs {
  readonly #lists: ReadonlyMap<WorkList, Tensor>;
  readonly #chunks: readonly Series[];
  readonly #inputs = new Map<number, Tensor[]>();
  readonly #weights = new Map<ChannelBlock, Tensor[]>();
  readonly #biases = new Map<ChannelBlock, Tensor>();

  /** Adds the work lists, as one constant. */
  constructor(graph: Graph, schedule: Schedule, tileOf: PlanTiles, debug: DebugContextLike) {
    this.#lists = addWorkLists(graph, schedule.lists, tileOf, debug);
    this.#chunks = schedule.chunks;
  }

  workList(list: WorkList): Tensor {
    return this.#lists.get(list) as Tensor;
  }

  /** A block's part of the input, for each chunk. */
  inputs(tensor: Tensor, { pixels, channels, inputsId }: OutputBlock): readonly Tensor[] {
    return getOrCreate(this.#inputs, inputsId, () =>
      selectChunks(
        tensor,
        [...pixels.windows, channels.groups, this.#chunks[0]],
        pixels.windows.length + 1,
        this.#chunks,
      ),
    );
  }

  /** A block's part of the weights, for each chunk. */
  weights(tensor: Tensor, { channels }: OutputBlock): readonly Tensor[] {
    return getOrCreate(this.#weights, channels, () => {
      const taps = tensor
        .shape()
        .slice(0, -3)
        .map((count) => ({ first: 0, step: 1, count }));
      const picks = [...taps, this.#chunks[0], channels.groups, channels.outChans];
      return selectChunks(tensor, picks, taps.length, this.#chunks);
    });
  }

  /** A block's part of [groups, outChans]. */
  bias(tensor: Tensor, { channels }: OutputBlock): Tensor {
    return getOrCreate(this.#biases, channels, () => select(tensor, [channels.groups, channels.outChans]));
  }

  /** A block's part of a tensor of the output's shape. */
  residual(tensor: Tensor, { pixels, channels }: OutputBlock): Tensor {
    return select(tensor, [...pixels.outputs, channels.groups, channels.outChans]);
  }
}
