/** Finds the order of lines of keys: each tile sorts a block, and the blocks of a long line are then merged. */

import {
  type Connection,
  concat,
  type DebugInfo,
  Execute,
  type Graph,
  type Sequence,
  type Tensor,
  UNSIGNED_INT,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, range, spansOf, sum } from "@emu/poplar/internal";
import { addVertexAt, TileBalancer } from "@emu/poputil/internal";
import { blockOf } from "../slice/blocks.js";
import { entryWords } from "./entries.js";
import { heapSortVertex, mergeVertex } from "./vertices.js";

/** A line is split only into blocks at least this long, since each halving adds steps of merging. */
const MIN_BLOCK = 2048;
/** A merge holds four blocks of entries on a tile. */
const MAX_BLOCK_PROPORTION = 1 / 8;
/** Short lines share a tile until it has this many keys. */
const MIN_KEYS_PER_TILE = 128;

/** Sorted entries, and the tile that has them. */
interface Run {
  readonly entries: Tensor;
  readonly tile: number;
}

/** A vertex that makes a run of `words`. */
interface Job {
  readonly vertex: VertexType;
  readonly fields: Readonly<Record<string, Connection>>;
  readonly words: number;
  readonly tile: number;
}

/** Does the jobs in one compute set. */
function addStep(graph: Graph, jobs: readonly Job[], prog: Sequence, debug: DebugInfo, name: string): Run[] {
  const computeSet = graph.addComputeSet(debug.child(name));
  const storage = graph.addVariable(
    UNSIGNED_INT,
    [sum(jobs.map((job) => job.words))],
    debug.child("entries"),
  );
  let used = 0;
  const runs = jobs.map(({ vertex, fields, words, tile }) => {
    const out = storage.slice(used, used + words);
    used += words;
    addVertexAt(graph, computeSet, vertex, { ...fields, out }, tile, out);
    return { entries: out, tile };
  });
  prog.add(new Execute(computeSet));
  return runs;
}

/**
 * The steps of a bitonic network on `count` blocks, each as the mask that gives a block's partner. The lower
 * block of a pair always gets the lower half, so missing blocks, and the end of a short last one, act as infinity.
 */
function networkMasks(count: number): number[] {
  const masks: number[] = [];
  for (let size = 2; size < 2 * count; size *= 2) {
    masks.push(size - 1);
    for (let distance = size / 4; distance >= 1; distance /= 2) masks.push(distance);
  }
  return masks;
}

/** The [lines, k] indices of the first `k` keys of each line, in order. Of equal keys, the earlier comes first. */
export function orderOf(
  graph: Graph,
  keys: Tensor,
  k: number,
  descending: boolean,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const [lines, length] = keys.shape();
  const target = graph.getTarget();
  const words = entryWords(keys.type);
  const longest = Math.floor((target.getBytesPerTile() * MAX_BLOCK_PROPORTION) / (words * UNSIGNED_INT.size));
  const spare = Math.min(Math.floor(target.getNumTiles() / lines), Math.floor(length / MIN_BLOCK));
  const needed = Math.min(ceilDiv(length, longest), ceilDiv(target.getNumTiles(), lines));
  const blockLength = ceilDiv(length, Math.max(1, spare, needed));
  const blocks = spansOf(length, blockLength);
  const linesEach = Math.max(ceilDiv(lines, target.getNumTiles()), Math.floor(MIN_KEYS_PER_TILE / length));
  const batches = spansOf(lines, linesEach);

  const tileOf = TileBalancer.of(graph).claimBeside(keys, batches.length * blocks.length);
  const sorts = batches.flatMap((batch, i) =>
    blocks.map((span, j): Job => {
      const part = blockOf(keys, batch, span);
      const kept = Math.min(k, part.dim(1));
      return {
        vertex: heapSortVertex(keys.type, descending),
        fields: { keys: part, length: part.dim(1), kept, firstIndex: span[0] },
        words: part.dim(0) * kept * words,
        tile: tileOf(i * blocks.length + j),
      };
    }),
  );
  let runs = addStep(graph, sorts, prog, debug, "sort");

  /** Replaces each run for which `partnerOf` names another of its line by its half of their merger. */
  const merge = (partnerOf: (block: number) => number): void => {
    const pairs = range(runs.length).flatMap((own) => {
      const block = own % blocks.length;
      const partner = partnerOf(block);
      return partner < blocks.length ? [[own, own - block + partner]] : [];
    });
    const jobs = pairs.map(([own, other]): Job => {
      const { entries, tile } = runs[own];
      return {
        vertex: mergeVertex(words, other < own),
        fields: { a: entries, b: runs[other].entries },
        words: entries.numElements(),
        tile,
      };
    });
    const merged = addStep(graph, jobs, prog, debug, "merge");
    for (const [i, [own]] of pairs.entries()) runs[own] = merged[i];
  };
  if (k > blockLength) for (const mask of networkMasks(blocks.length)) merge((block) => block ^ mask);
  else {
    for (let distance = 1; distance < blocks.length; distance *= 2)
      merge((block) => (block % (2 * distance) === 0 ? block + distance : Infinity));
    runs = runs.filter((_, i) => i % blocks.length === 0);
  }
  const entries = concat(runs.map((run) => run.entries));
  return entries
    .reshape([lines, entries.numElements() / (lines * words), words])
    .slice([0, 0, 0], [lines, k, 1])
    .squeeze([2]);
}
