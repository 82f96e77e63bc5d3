/** The first stage of a reduction, when each tile reduces what it holds and nothing is exchanged before. */
import type { Graph, Tensor } from "@emu/poplar";
import { getOrCreate, largest, lastAtMost, product, rowMajorStrides } from "@emu/poplar/internal";
import {
  type Box,
  type Dim,
  forEachCorner,
  joinFlat,
  makeBox,
  type Region,
  simplifyBox,
  splitAtRows,
  UNMAPPED,
  viewRun,
} from "@emu/poplar/internal/layout";
import { regionOf, tileBoxesOf } from "@emu/poputil/internal";

/** Past this many partial runs for each tile, the layout is so scattered that rearranging it first is better. */
const MAX_RUNS_PER_TILE = 12;

/** A box of the input that lies on one tile. */
export interface HeldLines {
  readonly tile: number;
  /** [outer, length, width]. Equal boxes mostly share it. */
  readonly shape: readonly number[];
  /** Where it lies in the stage's `matrix`. */
  readonly region: Region;
}

/** Consecutive outputs, to which some box contributes consecutive partials. */
interface Run {
  readonly output: number;
  /** Counting through all the boxes' partials. */
  readonly partial: number;
  readonly length: number;
}

export interface LocalStage {
  /** The input, with a row for each output. */
  readonly matrix: Tensor;
  readonly held: readonly HeldLines[];
  /** The most partials that any output has. */
  readonly depth: number;
  /** Given all the boxes' partials, end to end, the lines that remain: one tensor for each shape that they have. */
  regroup(partials: Tensor): Tensor[];
  /** Given the totals of those lines, end to end, the outputs in order. */
  reorder(totals: Tensor): Tensor;
}

/** Consecutive outputs whose partials come from the same runs. */
interface Stretch {
  readonly width: number;
  /** The first partial in each of those runs. */
  readonly firsts: number[];
}

/** What boxes of one shape have in common. */
interface BoxShape extends Omit<Region, "offset">, Pick<HeldLines, "shape"> {
  /** Those of a box that starts at the first output and the first partial. */
  readonly runs: readonly Run[];
}

function runsOf(kept: readonly Dim[], length: number): Run[] {
  const positions = rowMajorStrides(kept.map((dim) => dim.size));
  const dims = kept.map(({ size, from }, i) => ({ size, from: (from / length) | 0, to: positions[i] }));
  const box = simplifyBox({ from: 0, to: 0, dims });
  const isRun = box.dims[0]?.from === 1 && box.dims[0].to === 1;
  const runs: Run[] = [];
  forEachCorner(box, isRun ? 1 : 0, (from, to) =>
    runs.push({ output: from, partial: to, length: isRun ? box.dims[0].size : 1 }),
  );
  return runs;
}

/** Sorts the dims of a box of an [outputs, length] matrix into [outer, length, width], keeping memory's order. */
function classify(box: Box, length: number): BoxShape | undefined {
  const dims = box.dims.toSorted((a, b) => b.to - a.to);
  const isKept = (dim: Dim): boolean => dim.from % length === 0;
  if (dims.some((dim) => dim.to < 0 || (dim.from > length && !isKept(dim)))) return undefined;
  const inner = dims.findLastIndex((dim) => !isKept(dim)) + 1;
  const groups = [dims.slice(0, inner).filter(isKept), dims.filter((dim) => !isKept(dim)), dims.slice(inner)];
  const ordered = groups.flat();
  return {
    sizes: ordered.map((dim) => dim.size),
    strides: ordered.map((dim) => dim.from),
    shape: groups.map((group) => product(group.map((dim) => dim.size))),
    runs: runsOf([...groups[0], ...groups[2]], length),
  };
}

/** A tile box's dims, from the tensor's indices to addresses in a dense copy. */
function addressedDims(stored: Box): Dim[] {
  const { sizes, strides } = regionOf(stored);
  const addresses = rowMajorStrides(sizes);
  return sizes.map((size, i) => ({ size, from: strides[i], to: addresses[i] }));
}

/** The boxes of `matrix` on each tile, cut at its rows; unless they are unmapped or more than `limit`. */
function cutAtRows(
  graph: Graph,
  matrix: Tensor,
  length: number,
  limit: number,
): { tile: number; box: Box }[] | undefined {
  const boxes: { tile: number; box: Box }[] = [];
  const addressed = new Map<Box["dims"], Dim[]>();
  for (const { tile, box: stored } of tileBoxesOf(graph, matrix)) {
    if (tile === UNMAPPED || boxes.length > limit) return undefined;
    const dims = getOrCreate(addressed, stored.dims, () => addressedDims(stored));
    splitAtRows(makeBox(stored.to, 0, dims), length, (box) => boxes.push({ tile, box }));
  }
  return boxes;
}

/** Cuts the outputs wherever a run starts or ends. */
function stack(runs: readonly Run[], limit: number): Stretch[] | undefined {
  const ends = new Set<number>();
  for (const { output, length } of runs) ends.add(output).add(output + length);
  const cuts = [...ends].sort((a, b) => a - b);
  const stretches = cuts.slice(1).map((end, i): Stretch => ({ width: end - cuts[i], firsts: [] }));
  let count = 0;
  for (const { output, partial, length } of runs) {
    for (let i = lastAtMost(cuts, output); cuts[i] < output + length; i++) {
      if (++count > limit) return undefined;
      stretches[i].firsts.push(partial + cuts[i] - output);
    }
  }
  return stretches;
}

function groupByShape(stretches: readonly Stretch[]): Pick<LocalStage, "regroup" | "reorder"> {
  const byShape = new Map<string, Stretch[]>();
  for (const stretch of stretches)
    getOrCreate(byShape, `${stretch.firsts.length} ${stretch.width}`, () => []).push(stretch);
  const groups = [...byShape.values()];
  return {
    regroup: (partials) =>
      groups.map((group) => {
        const rows: Tensor[] = [];
        for (const { firsts, width } of group)
          for (const first of firsts) rows.push(viewRun(partials, first, width));
        return joinFlat(rows).reshape([group.length, group[0].firsts.length, group[0].width]);
      }),
    reorder(totals) {
      const slices = new Map<Stretch, Tensor>();
      let used = 0;
      for (const stretch of groups.flat()) {
        slices.set(stretch, viewRun(totals, used, stretch.width));
        used += stretch.width;
      }
      return joinFlat(stretches.map((stretch) => slices.get(stretch) as Tensor));
    },
  };
}

/** The local stage for `lines`, unless they are unmapped or too scattered. */
export function findLocalStage(graph: Graph, lines: Tensor): LocalStage | undefined {
  const limit = MAX_RUNS_PER_TILE * graph.getTarget().getNumTiles();
  const length = lines.dim(1);
  const matrix = lines.dimShuffle([0, 2, 1]);
  const boxes = cutAtRows(graph, matrix, length, limit);
  if (!boxes) return undefined;

  const held: HeldLines[] = [];
  const runs: (Run & { readonly place: number })[] = [];
  const shapes = new Map<Box["dims"], BoxShape | undefined>();
  let partials = 0;
  for (const { tile, box } of boxes) {
    const found = getOrCreate(shapes, box.dims, () => classify(box, length));
    if (!found || runs.length > limit) return undefined;
    const { shape, sizes, strides } = found;
    held.push({ tile, shape, region: { offset: box.from, sizes, strides } });
    const output = Math.floor(box.from / length);
    const place = box.from % length;
    for (const run of found.runs)
      runs.push({ output: output + run.output, partial: partials + run.partial, length: run.length, place });
    partials += shape[0] * shape[2];
  }

  // In the order of the elements, a sum is the same whichever tiles the rest of the program has left for its input.
  runs.sort((a, b) => a.place - b.place);
  const stretches = stack(runs, limit);
  if (!stretches) return undefined;
  const depth = largest(stretches.map(({ firsts }) => firsts.length));
  return { matrix, held, depth, ...groupByShape(stretches) };
}
