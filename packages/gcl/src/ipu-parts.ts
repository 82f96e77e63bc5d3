/** Which of a tensor's elements each IPU holds. */

import type { Graph, Interval, Tensor } from "@emu/poplar";
import { getOrCreate, lastAtMost, sum } from "@emu/poplar/internal";
import {
  type Box,
  forEachBox,
  forEachRun,
  invertBox,
  makeBox,
  type Region,
  simplifyBox,
  toIntervals,
  UNMAPPED,
  untangled,
  type Variable,
  viewRegions,
} from "@emu/poplar/internal/layout";

/** The elements of a tensor that lie on one IPU of the top-level graph. */
export interface IpuPart {
  readonly ipu: number;
  readonly length: number;
  /** Their row-major indices. */
  readonly regions: readonly Region[];
  /** Those elements, flat and in row-major order, of any tensor of that shape. */
  of(t: Tensor): Tensor;
}

/** A variable's mapping with the tiles of an IPU taken as one. */
interface IpuIntervals {
  readonly begins: Int32Array;
  readonly ipus: readonly number[];
}

function ipuIntervalsOf({ mapping }: Variable, perIPU: number): IpuIntervals {
  const { cuts, tiles } = mapping.intervals;
  const [begins, ipus]: number[][] = [[], []];
  for (let i = 0; i < tiles.length; i++) {
    const ipu = tiles[i] === UNMAPPED ? UNMAPPED : Math.floor(tiles[i] / perIPU);
    if (ipu === ipus.at(-1)) continue;
    begins.push(cuts[i]);
    ipus.push(ipu);
  }
  return { begins: Int32Array.from(begins), ipus };
}

/** Halves a simplified box until each part is on one IPU. Cutting at every tile would shred a transposed tensor. */
function cutAtIPUs(box: Box, intervals: IpuIntervals, visit: (ipu: number, box: Box) => void): void {
  const { from, to, dims } = box;
  const first = lastAtMost(intervals.begins, from);
  const last = dims.reduce((position, dim) => position + (dim.size - 1) * dim.from, from);
  if (first === lastAtMost(intervals.begins, last)) {
    visit(intervals.ipus[first], box);
    return;
  }
  const outer = dims[dims.length - 1];
  const half = outer.size >> 1;
  for (const [skip, size] of [
    [0, half],
    [half, outer.size - half],
  ]) {
    const part = makeBox(from + skip * outer.from, to + skip * outer.to, dims.with(-1, { ...outer, size }));
    cutAtIPUs(part, intervals, visit);
  }
}

function boxesByIPU(graph: Graph, t: Tensor): Map<number, Box[]> {
  const perIPU = graph.getTopLevelGraph().getTarget().getTilesPerIPU();
  const intervals = new Map<Variable, IpuIntervals>();
  const boxes = new Map<number, Box[]>();
  forEachBox(t, (variable, box) => {
    const own = getOrCreate(intervals, variable, () => ipuIntervalsOf(variable, perIPU));
    cutAtIPUs(simplifyBox(box), own, (ipu, part) => getOrCreate(boxes, ipu, () => []).push(part));
  });
  return boxes;
}

/** The IPUs that hold some of `t`, with `UNMAPPED` if part of `t` is on none. */
export function ipusOf(graph: Graph, t: Tensor): number[] {
  return [...boxesByIPU(graph, untangled(t)).keys()];
}

/** Equal runs at equal distances become one region, which a transposed tensor resolves as a whole. */
function toRegions(runs: readonly Interval[]): Region[] {
  const regions: { offset: number; sizes: number[]; strides: number[] }[] = [];
  for (const [begin, end] of runs) {
    const last = regions.at(-1);
    if (last?.sizes[0] === 1) last.strides[0] = begin - last.offset;
    if (last?.sizes[1] === end - begin && begin === last.offset + last.sizes[0] * last.strides[0])
      last.sizes[0]++;
    else regions.push({ offset: begin, sizes: [1, end - begin], strides: [0, 1] });
  }
  return regions;
}

function partOf(ipu: number, boxes: readonly Box[]): IpuPart {
  const found: [begin: number, end: number][] = [];
  for (const box of boxes) forEachRun(invertBox(box), (begin, end) => found.push([begin, end]));
  const runs = toIntervals(found);
  const regions = toRegions(runs);
  return {
    ipu,
    length: sum(runs.map((run) => run.size())),
    regions,
    of: (t) => viewRegions(t, regions),
  };
}

/** In order of IPU. `t` is mapped. */
export function ipuPartsOf(graph: Graph, t: Tensor): IpuPart[] {
  const ipus = ipusOf(graph, t);
  const length = t.numElements();
  const regions = [{ offset: 0, sizes: [length], strides: [1] }];
  if (ipus.length === 1) return [{ ipu: ipus[0], length, regions, of: (like) => like.flatten() }];
  return [...boxesByIPU(graph, t)].sort(([a], [b]) => a - b).map(([ipu, boxes]) => partOf(ipu, boxes));
}
