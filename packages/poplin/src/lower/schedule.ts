/** A plan, worked out block by block. A schedule depends on no tensor and no tile, so equal layers share one. */
import { getOrCreate, product, range, spansOf } from "@emu/poplar/internal";
import { positionIn } from "@emu/poputil/internal";
import { lanesOf } from "../kernels/lanes.js";
import { gridOf, type Plan, rowsOf } from "../plan/plan.js";
import { hasSingleTaps, isDepthwise, outputShape } from "../plan/problem.js";
import { type AxisWork, axisWork, type Series } from "./axis-work.js";
import { type WorkList, workListOf } from "./work-list.js";

export interface PixelBlock {
  /** Along each axis, the outputs that it holds and the inputs that they read. */
  readonly outputs: readonly Series[];
  readonly windows: readonly Series[];
  readonly count: number;
  readonly rows: number;
}

export interface ChannelBlock {
  readonly groups: Series;
  readonly outChans: Series;
  /** Its elements for one pixel. */
  readonly width: number;
}

export interface OutputBlock {
  readonly pixels: PixelBlock;
  readonly channels: ChannelBlock;
  /** Its work lists for a whole chunk, and for the last one. */
  readonly lists: readonly [WorkList, WorkList];
  /** Blocks with the same number read the same inputs. */
  readonly inputsId: number;
}

export interface Schedule {
  /** In the plan's order. */
  readonly blocks: readonly OutputBlock[];
  readonly chunks: readonly Series[];
  /** Each distinct work list, with the number of a block that reads the list. */
  readonly lists: ReadonlyMap<WorkList, number>;
}

const schedules = new WeakMap<Plan, Schedule>();

function cut(size: number, each: number): Series[] {
  return spansOf(size, each).map(([first, end]) => ({ first, step: 1, count: end - first }));
}

function workOut(plan: Plan): Schedule {
  const { problem } = plan;
  const rank = problem.axes.length;
  const cuts = outputShape(problem).map((size, axis) => cut(size, plan.block[axis]));
  const chunks = problem.inChans > 0 ? cut(problem.inChans, plan.chunk) : [{ first: 0, step: 1, count: 0 }];
  const works = problem.axes.map((axis, d) => {
    // With no channels to read, no tap is met.
    const met = problem.inChans > 0 ? axis : { ...axis, endOutput: 0 };
    return cuts[d].map(({ first, count }) => axisWork(met, first, first + count));
  });
  const channelBlocks = cuts[rank].map((groups) =>
    cuts[rank + 1].map((outChans) => ({ groups, outChans, width: groups.count * outChans.count })),
  );

  const common = {
    laneBytes: lanesOf(problem.types.input).type.size,
    depthwise: isDepthwise(problem),
    singleTaps: hasSingleTaps(problem),
  };
  const blocks: OutputBlock[] = [];
  const lists = new Map<WorkList, number>();
  const newLists = (axes: readonly AxisWork[], { groups, outChans }: ChannelBlock): OutputBlock["lists"] => {
    const listFor = (inChans: number): WorkList => {
      const list = workListOf(axes, { ...common, groups: groups.count, inChans, outChans: outChans.count });
      lists.set(list, blocks.length);
      return list;
    };
    const [whole, last] = [chunks[0].count, chunks[chunks.length - 1].count];
    const first = listFor(whole);
    return [first, last === whole ? first : listFor(last)];
  };

  const byGeometry = new Map<string, Map<number, OutputBlock["lists"]>>();
  const grid = gridOf(plan).slice(0, rank);
  for (const index of range(product(grid))) {
    const position = positionIn(grid, index);
    const axes = position.map((at, d) => works[d][at]);
    const outputs = position.map((at, d) => cuts[d][at]);
    const pixels = {
      outputs,
      windows: axes.map((axis) => axis.window),
      count: product(axes.map((axis) => axis.outputs)),
      rows: rowsOf(outputs.map(({ count }) => count)),
    };
    const byShape = getOrCreate(byGeometry, axes.map((axis) => axis.key).join(), () => new Map());
    for (const row of channelBlocks) {
      const inputsId = blocks.length;
      for (const channels of row) {
        const shape = channels.groups.count * problem.outChans + channels.outChans.count;
        blocks.push({
          pixels,
          channels,
          inputsId,
          lists: getOrCreate(byShape, shape, () => newLists(axes, channels)),
        });
      }
    }
  }
  return { blocks, chunks, lists };
}

export function scheduleOf(plan: Plan): Schedule {
  return getOrCreate(schedules, plan, () => workOut(plan));
}
