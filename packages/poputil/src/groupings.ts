import type { Graph, Tensor } from "@emu/poplar";
import { gcd } from "@emu/poplar/internal";
import { checkTensors } from "./arguments.js";
import { tileBoxesOf } from "./layout/tile-boxes.js";

/** A dimension, and how many of its entries at a time lie next to each other on a tile. */
export type GroupingInfo = readonly [dimension: number, size: number];

/** The largest size such that each aligned group of that many of `t`'s elements is consecutive on one tile. */
function innermostGroup(graph: Graph, t: Tensor, limit: number): number {
  let group = limit;
  for (const { box } of tileBoxesOf(graph, t)) {
    // The innermost dims in memory form a run while they also follow the tensor's order.
    const { dims } = box;
    let run = 1;
    let axis = 0;
    for (; axis < dims.length && dims[axis].to === run; axis++) run *= dims[axis].size;
    group = [run, box.to, ...dims.slice(axis).map((dim) => dim.to)].reduce(
      (a, b) => gcd(a, Math.abs(b)),
      group,
    );
  }
  return group;
}

/** How many entries of the last dimension at a time lie next to each other on a tile. */
export function detectInnermostGrouping(graph: Graph, t: Tensor): number {
  checkTensors("detectInnermostGrouping", graph, { t });
  return t.rank() === 0 || t.numElements() === 0 ? 1 : innermostGroup(graph, t, t.dim(t.rank() - 1));
}

/** The groupings of a tensor's layout, innermost first. */
export function detectDimGroupings(graph: Graph, t: Tensor): GroupingInfo[] {
  checkTensors("detectDimGroupings", graph, { t });
  const groupings: GroupingInfo[] = [];
  // The groups found so far are gathered in one extra dimension at the end.
  let grouped = t.expand([t.rank()]);
  for (let dimension = 0; dimension < t.rank() && t.numElements() > 0; dimension++) {
    const shape = grouped.shape();
    const inner = shape[t.rank()];
    const moved = grouped.dimRoll(dimension, t.rank() - 1);
    const size = innermostGroup(graph, moved, shape[dimension] * inner) / inner;
    if (size <= 1 || !Number.isInteger(size)) continue;
    groupings.push([dimension, size]);
    grouped = moved
      .reshapePartial(t.rank() - 1, t.rank() + 1, [shape[dimension] / size, size * inner])
      .dimRoll(t.rank() - 1, dimension);
    dimension = -1;
  }
  return groupings;
}
