/** Rebuilds dimensions from entries that are known while compiling, so each tile is sent only what it reads. */

import {
  type DebugContextLike,
  type DebugInfo,
  Execute,
  Field,
  type Graph,
  Input,
  Output,
  type Sequence,
  type Tensor,
  type Type,
  UNSIGNED_INT,
  Vector,
  type VertexType,
} from "@emu/poplar";
import { ceilDiv, getOrCreate, product, type Span } from "@emu/poplar/internal";
import {
  type Count,
  cachedKernel,
  forLanes,
  forRange,
  i32,
  laneCount,
  mutable,
  type Pointer,
} from "@emu/poplar/internal/kernel";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { addBlockGrid, addVertexAt, memoryOrder, TileBalancer, unshuffle } from "@emu/poputil/internal";
import { laneType, monoid } from "../reduce/monoid.js";
import { blockOf, COPY_BYTES, spansOfBlock } from "./blocks.js";
import { zeros } from "./zeros.js";

/** What one entry of the result is made of. */
export interface Taps {
  readonly indices: readonly number[];
  /** Without weights, the one index is copied. Those of an integer type are integers. */
  readonly weights?: readonly number[];
}

/** A tile gets at least this much of the result, unless its input would then pass the second limit. */
const MIN_BLOCK_BYTES = 512;
const MAX_WINDOW_BYTES = 65536;
/** Rows up to this wide get a kernel of their own. */
const FIXED_WIDTH = 4;
const CYCLES = { fixed: 150, perTap: 4 };

const SHAPE_FIELDS = {
  /** For each tap, how many elements into the input's window its row starts. */
  offsets: Input(Vector(UNSIGNED_INT)),
  inStride: Field(UNSIGNED_INT),
  width: Field(UNSIGNED_INT),
};

function resampleVertex(type: Type, width: number, weighted: boolean): VertexType {
  const name = `popops::Resample<${type}${weighted ? ",weighted" : ""}>`;
  const fixed = width <= FIXED_WIDTH ? width : undefined;
  const weighting = { ends: Input(Vector(UNSIGNED_INT)), weights: Input(Vector(laneType(type))) };
  return cachedKernel(`${name} ${fixed}`, () => ({
    name,
    fields: {
      ...SHAPE_FIELDS,
      in: Input(Vector(type)),
      out: Output(Vector(type)),
      ...((weighted ? weighting : {}) as typeof weighting),
    },
    emit(v) {
      const count: Count = fixed ?? v.width.int;
      const out = v.out.cursor();
      const copyRows = (window: Pointer): void =>
        forRange(0, v.offsets.length, 1, (row) => {
          out.copyFrom(window.plus(v.offsets.plus(row).loadInt()), count);
          out.advance(count);
        });
      const sumRows = (window: Pointer): void => {
        const [add, multiply] = [monoid("add", type), monoid("mul", type)];
        const first = mutable(i32.const(0));
        forRange(0, v.ends.length, 1, (row) => {
          const end = v.ends.plus(row).loadInt();
          forLanes(count, laneCount(type), (at, lanes) => {
            const total = mutable(add.identity);
            const column = window.plus(at);
            forRange(first, end, 1, (tap) => {
              const value = column.plus(v.offsets.plus(tap).loadInt()).loadLanes(lanes);
              total.set(add.combine(total, multiply.combine(value, v.weights.plus(tap).loadSplat())));
            });
            out.plus(at).storeLanes(total, lanes);
          });
          first.set(end);
          out.advance(count);
        });
      };
      forRange(0, v.in.length, v.inStride.int, (at) => (weighted ? sumRows : copyRows)(v.in.plus(at)));
    },
    cycles: (v) =>
      CYCLES.fixed +
      (v.in.length / v.inStride) *
        v.offsets.length *
        (CYCLES.perTap + ceilDiv(v.width * type.size, COPY_BYTES)),
    flops: (v) =>
      weighted && type.isFloatingPoint() ? 2 * (v.in.length / v.inStride) * v.offsets.length * v.width : 0,
  }));
}

/** Whole rows where there are enough to go round, so that what the tiles exchange is long runs. */
function chooseBlock(graph: Graph, lines: Tensor, length: number): number[] {
  const { size } = lines.type;
  const shape = lines.shape().with(1, length);
  const shrinkage = Math.max(1, lines.dim(1) / length);
  const least = Math.min(MIN_BLOCK_BYTES, MAX_WINDOW_BYTES / shrinkage) / size;
  const share = Math.max(least, product(shape) / graph.getTarget().getNumTiles());
  return shape.map((whole, axis) => {
    const parts = ceilDiv(whole, Math.ceil(share / product(shape.slice(axis + 1))));
    return ceilDiv(whole, parts);
  });
}

/** The entries of the input that `taps` read, from the first to the last. */
function windowOf(taps: readonly Taps[]): Span {
  const indices = taps.flatMap((entry) => entry.indices);
  if (indices.length === 0) return [0, 1];
  return [indices.reduce((a, b) => Math.min(a, b)), indices.reduce((a, b) => Math.max(a, b)) + 1];
}

/** The constants of the vertices that make `taps` from rows of `width`. They lie on `tile`. */
function addTables(
  graph: Graph,
  type: Type,
  taps: readonly Taps[],
  width: number,
  tile: number,
  debug: DebugInfo,
) {
  const constant = (of: Type, values: readonly number[]): Tensor => {
    const tensor = graph.addConstant(of, [values.length], values, debug.child("taps"));
    graph.setTileMapping(tensor, tile);
    return tensor;
  };
  const window = windowOf(taps);
  const offsets = taps.flatMap(({ indices }) => indices.map((index) => (index - window[0]) * width));
  const fields: Record<string, Tensor> = { offsets: constant(UNSIGNED_INT, offsets) };
  if (taps[0].weights) {
    const ends: number[] = [];
    for (const { indices } of taps) ends.push((ends.at(-1) ?? 0) + indices.length);
    fields.ends = constant(UNSIGNED_INT, ends);
    fields.weights = constant(
      laneType(type),
      taps.flatMap(({ weights = [] }) => weights),
    );
  }
  return { window, fields };
}

/** Rebuilds the middle dimension of [outer, length, width]. */
function resampleLines(
  graph: Graph,
  lines: Tensor,
  taps: readonly Taps[],
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  const shape = lines.shape().with(1, taps.length);
  if (lines.numElements() === 0 || taps.length === 0) return zeros(graph, lines.type, shape, prog, debug);
  const grid = addBlockGrid(graph, lines, shape, chooseBlock(graph, lines, taps.length), debug);
  const computeSet = graph.addComputeSet(debug);
  const tileOf = TileBalancer.of(graph).claimBeside(lines, grid.numBlocks);
  const tables = new Map<string, ReturnType<typeof addTables>>();
  for (const [i, block] of grid.blocks().entries()) {
    const [outer, rows, columns] = spansOfBlock(block);
    const width = block.sizes[2];
    const { window, fields } = getOrCreate(tables, `${rows} ${width}`, () =>
      addTables(graph, lines.type, taps.slice(...rows), width, tileOf(i), debug),
    );
    const own = {
      in: blockOf(lines, outer, window, columns),
      out: block.storage,
      inStride: (window[1] - window[0]) * width,
      width,
    };
    const vertexType = resampleVertex(lines.type, width, "weights" in fields);
    addVertexAt(graph, computeSet, vertexType, { ...fields, ...own }, tileOf(i), block.storage);
  }
  prog.add(new Execute(computeSet));
  return grid.tensor;
}

/** `t` with one entry for each of `taps[d]` in each dimension d that has them. Neighbours should read nearby entries. */
export function resample(
  graph: Graph,
  t: Tensor,
  taps: readonly (readonly Taps[] | undefined)[],
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const shape = t.shape().map((size, dim) => taps[dim]?.length ?? size);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "resample", { t, shape });
  const order = memoryOrder(t);
  // Shrinking first leaves less to do, and the innermost dimension, whose rows are shortest, is best done early.
  const passes = order
    .flatMap((dim, at) => (taps[dim] ? [{ at, own: taps[dim], growth: shape[dim] / t.dim(dim) }] : []))
    .sort((a, b) => a.growth - b.growth || b.at - a.at);
  const result = passes.reduce((stored, { at, own }) => {
    const sizes = stored.shape();
    const lines = stored.reshape([product(sizes.slice(0, at)), sizes[at], product(sizes.slice(at + 1))]);
    return resampleLines(graph, lines, own, prog, debug).reshape(sizes.with(at, own.length));
  }, t.dimShuffle(order));
  return debug.addOutput(unshuffle(result, order));
}
