/** The first stage of a reduction, when each tile reduces what it holds and nothing is exchanged before. */
import { concat, type Graph, type Tensor } from "@emu/poplar";
import { getOrCreate, largest, lastAtMost, product, rowMajorStrides } from "@emu/poplar/internal";
import {
  type Box,
  type Dim,
  forEachCorner,
  makeBox,
  simplifyBox,
  splitAtRows,
  UNMAPPED,
  viewRegion,
} from "@emu/poplar/internal/layout";
import { regionOf, tileBoxesOf } from "@emu/poputil/internal";

/** Past this many partial runs for each tile, the layout is so scattered that rearranging it first is better. */
const MAX_RUNS_PER_TILE = 12;

/** A box of the input that lies on one tile. */
export interface HeldLines {
  readonly tile: number;
  /** [outer, length, width]. */
  readonly lines: Tensor;
}

/** Consecutive outputs, to which some box contributes consecutive partials. */
interface Run {
  readonly output: number;
  /** Counting through all the boxes' partials. */
  readonly partial: number;
  readonly length: number;
}

export interface LocalStage {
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

/** Sorts the dims of a box of an [outputs, length] matrix into [outer, length, width], keeping memory's order. */
function classify(box: Box, length: number): Dim[][] | undefined {
  const dims = box.dims.toSorted((a, b) => b.to - a.to);
  const isKept = (dim: Dim): boolean => dim.from % length === 0;
  if (dims.some((dim) => dim.to < 0 || (dim.from > length && !isKept(dim)))) return undefined;
  const inner = dims.findLastIndex((dim) => !isKept(dim)) + 1;
  return [dims.slice(0, inner).filter(isKept), dims.filter((dim) => !isKept(dim)), dims.slice(inner)];
}

function addRuns(runs: Run[], kept: readonly Dim[], length: number, output: number, partial: number): void {
  const positions = rowMajorStrides(kept.map((dim) => dim.size));
  const dims = kept.map(({ size, from }, i) => ({ size, from: from / length, to: positions[i] }));
  const box = simplifyBox({ from: output, to: partial, dims });
  const isRun = box.dims[0]?.from === 1 && box.dims[0].to === 1;
  forEachCorner(box, isRun ? 1 : 0, (from, to) =>
    runs.push({ output: from, partial: to, length: isRun ? box.dims[0].size : 1 }),
  );
}

/** Cuts the outputs wherever a run starts or ends. */
function stack(runs: readonly Run[], limit: number): Stretch[] | undefined {
  const cuts = [...new Set(runs.flatMap((run) => [run.output, run.output + run.length]))].sort(
    (a, b) => a - b,
  );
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
        const rows = group.flatMap(({ firsts, width }) =>
          firsts.map((first) => partials.slice(first, first + width)),
        );
        return concat(rows).reshape([group.length, group[0].firsts.length, group[0].width]);
      }),
    reorder(totals) {
      const slices = new Map<Stretch, Tensor>();
      let used = 0;
      for (const stretch of groups.flat()) {
        slices.set(stretch, totals.slice(used, used + stretch.width));
        used += stretch.width;
      }
      return concat(stretches.map((stretch) => slices.get(stretch) as Tensor));
    },
  };
}

/** The local stage for `lines`, unless they are unmapped or too scattered. */
export function findLocalStage(graph: Graph, lines: Tensor): LocalStage | undefined {
  const limit = MAX_RUNS_PER_TILE * graph.getTarget().getNumTiles();
  const length = lines.dim(1);
  const matrix = lines.dimShuffle([0, 2, 1]);
  const boxes: [number, Box][] = [];
  for (const { tile, box: stored } of tileBoxesOf(graph, matrix)) {
    if (tile === UNMAPPED || boxes.length > limit) return undefined;
    const { offset, sizes, strides } = regionOf(stored);
    const addresses = rowMajorStrides(sizes);
    const dims = sizes.map((size, i) => ({ size, from: strides[i], to: addresses[i] }));
    splitAtRows(makeBox(offset, 0, dims), length, (box) => boxes.push([tile, box]));
  }

  const held: HeldLines[] = [];
  const runs: Run[] = [];
  let partials = 0;
  for (const [tile, box] of boxes) {
    const groups = classify(box, length);
    if (!groups || runs.length > limit) return undefined;
    const dims = [...groups[0], ...groups[1], ...groups[2]];
    const shape = groups.map((group) => product(group.map((dim) => dim.size)));
    const region = {
      offset: box.from,
      sizes: dims.map((dim) => dim.size),
      strides: dims.map((dim) => dim.from),
    };
    held.push({ tile, lines: viewRegion(matrix, region).reshape(shape) });
    addRuns(runs, [...groups[0], ...groups[2]], length, Math.floor(box.from / length), partials);
    partials += shape[0] * shape[2];
  }

  const stretches = stack(runs, limit);
  if (!stretches) return undefined;
  return { held, depth: largest(stretches.map(({ firsts }) => firsts.length)), ...groupByShape(stretches) };
}
