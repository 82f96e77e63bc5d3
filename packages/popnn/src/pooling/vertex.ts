/**
 * Pools a row-major block of [planes, ...field, channels]. For each row of outputs it first folds the input rows
 * under the window into one padded row, and then slides along that. So a k×k window costs 2k operations, not k²,
 * and the second step has no edge cases. Vectors lie along the channels or, if there is one, along the row.
 */
import { Field, FLOAT, INT, Input, Output, type Type, Vector, type VertexType } from "@emu/poplar";
import { ceilDiv, NUM_WORKERS, product, range } from "@emu/poplar/internal";
import {
  cachedKernel,
  f32,
  f32x4,
  forIndependentLanes,
  forRange,
  forWideLanes,
  type I32,
  i32,
  i32x4,
  mutable,
  type Pointer,
  type V128,
  v128,
  when,
} from "@emu/poplar/internal/kernel";
import { laneType, type Monoid, monoid } from "@emu/popops/internal";
import { PoolingType, spanOf, type Window } from "./params.js";

/** What a pooling vertex's code depends on. */
export interface PoolKernel {
  readonly poolingType: PoolingType;
  readonly type: Type;
  readonly windows: readonly Pick<Window, "size" | "stride" | "dilation">[];
  readonly channels: number;
  /** Whether it must count each window's elements: to divide by them, or because there may be none. */
  readonly counts: boolean;
}

/** One dimension of a block. Positions count from the block's first input. */
export type Extent<T> = [inputs: T, outputs: T, start: T, countedFrom: T, countedTo: T];
export const EXTENT_WORDS = 5;

const LANES = 4;
const MAX_UNROLLED_TAPS = 9;

/** The input rows under a window, along one of the outer dimensions. */
interface Rows {
  readonly count: I32;
  /** In elements. */
  readonly step: I32;
}

export function loadExtents(geometry: Pointer, rank: number): Extent<I32>[] {
  return range(rank).map(
    (axis) => range(EXTENT_WORDS).map((word) => geometry.loadInt(axis * EXTENT_WORDS + word)) as Extent<I32>,
  );
}

/** A vertex's name, and a key that tells apart all else that its code depends on. */
export function identifyKernel(
  operation: "Pooling" | "PoolingGrad",
  { poolingType, type, windows, channels }: Omit<PoolKernel, "counts">,
): { name: string; key: string } {
  const name = `popnn::${{ MAX: "Max", AVG: "Average", SUM: "Sum" }[poolingType]}${operation}<${type}>`;
  const shape = windows.map(({ size, stride, dilation }) => [size, stride, dilation]).join(" ");
  return { name, key: `${name} ${shape} ${channels}` };
}

/** The first tap, and the one after the last, of a window at `start` that lie from `from` up to `to`. */
export function tapsWithin(
  { size, dilation }: PoolKernel["windows"][0],
  start: I32,
  from: I32,
  to: I32,
): [I32, I32] {
  const tapAt = (position: I32): I32 =>
    i32.min_s(i32.div_u(i32.add(i32.max_s(i32.sub(position, start), 0), dilation - 1), dilation), size);
  return [tapAt(from), tapAt(to)];
}

/** Covers `length` elements with whole vectors where it can, the last of which overlaps the one before. */
function coverLanes(length: I32, body: (index: I32, count: number) => void): void {
  const last = i32.sub(length, LANES);
  when(
    i32.ge_s(last, 0),
    () => forRange(0, length, LANES, (index) => body(i32.min_s(index, last), LANES)),
    () => forRange(0, length, 1, (index) => body(index, 1)),
  );
}

/** Four elements, `stride` apart. With a stride of 2 it reads one element past the last. */
function loadStrided(row: Pointer, stride: number, at: number): V128 {
  if (stride === 1) return row.load("v128", at);
  if (stride === 2) return i32x4.shuffle(row.load("v128", at), row.load("v128", at + LANES), [0, 2, 4, 6]);
  return [1, 2, 3].reduce(
    (lanes, lane) => row.loadLane(4, lanes, lane, at + lane * stride),
    row.load("32_zero", at),
  );
}

class PoolEmitter {
  readonly #monoid: Monoid;
  readonly #extents: Extent<I32>[];
  readonly #last: number;
  /** The padded row, and how many elements each of its windows counts. */
  readonly #row: Pointer;
  readonly #counts: Pointer;

  constructor(
    readonly kernel: PoolKernel,
    geometry: Pointer,
    scratch: Pointer,
  ) {
    this.#monoid = monoid(kernel.poolingType === PoolingType.MAX ? "max" : "add", kernel.type);
    this.#extents = loadExtents(geometry, kernel.windows.length);
    this.#last = kernel.windows.length - 1;
    this.#counts = scratch.as(FLOAT);
    this.#row = scratch.plus(this.#extents[this.#last][1]);
  }

  emit(planes: I32, input: Pointer, output: Pointer): void {
    const { windows, channels } = this.kernel;
    const extents = this.#extents;
    const strides = [i32.const(channels)];
    for (const [inputs] of extents.toReversed()) strides.unshift(i32.mul(strides[0], inputs));
    const out = output.cursor();
    const descend = (axis: number, first: Pointer, rows: Rows[], counted: I32): void => {
      const [inputs, outputs, start] = extents[axis];
      if (axis === this.#last) {
        this.#foldRows(first, rows, strides[axis], this.#row.plus(i32.mul(start, -channels)));
        this.#slide(out, outputs, counted);
        out.advance(i32.mul(outputs, channels));
        return;
      }
      const window = windows[axis];
      const step = i32.mul(strides[axis + 1], window.dilation);
      forRange(0, outputs, 1, (position) => {
        const at = i32.add(start, i32.mul(position, window.stride));
        const [from, to] = tapsWithin(window, at, i32.const(0), inputs);
        descend(
          axis + 1,
          first.plus(i32.add(i32.mul(at, strides[axis + 1]), i32.mul(from, step))),
          [...rows, { count: i32.sub(to, from), step }],
          i32.mul(counted, this.#countAt(axis, at)),
        );
      });
    };
    this.#prepareRow();
    forRange(0, planes, 1, (plane) => descend(0, input.plus(i32.mul(plane, strides[0])), [], i32.const(1)));
  }

  #countAt(axis: number, start: I32): I32 {
    const [from, to] = tapsWithin(
      this.kernel.windows[axis],
      start,
      this.#extents[axis][3],
      this.#extents[axis][4],
    );
    return i32.sub(to, from);
  }

  #prepareRow(): void {
    const { windows, channels, counts } = this.kernel;
    const window = windows[this.#last];
    const [, outputs, start] = this.#extents[this.#last];
    const length = i32.mul(i32.add(i32.mul(i32.sub(outputs, 1), window.stride), spanOf(window)), channels);
    forRange(0, length, LANES, (index) => this.#row.plus(index).store("v128", this.#monoid.identity));
    if (!counts) return;
    forRange(0, outputs, 1, (position) => {
      const count = this.#countAt(this.#last, i32.add(start, i32.mul(position, window.stride)));
      this.#counts.plus(position).store("f32", f32.convert_i32_s(count));
    });
  }

  #foldRows(first: Pointer, rows: readonly Rows[], length: I32, target: Pointer): void {
    const { identity, combine } = this.#monoid;
    const foldWith = (fold: (at: Pointer, count: number) => V128): void => {
      const body = (index: I32, count: number): void =>
        target.plus(index).storeLanes(fold(first.plus(index), count), count);
      if (this.kernel.channels % LANES === 0)
        forRange(forWideLanes(length, body), length, LANES, (index) => body(index, LANES));
      else coverLanes(length, body);
    };
    const anyRows = (): void =>
      foldWith((corner, count) => {
        const total = mutable(identity);
        const visit = (axis: number, at: Pointer): void => {
          if (axis === rows.length) total.set(combine(total, at.loadLanes(count)));
          else
            forRange(0, rows[axis].count, 1, (tap) =>
              visit(axis + 1, at.plus(i32.mul(tap, rows[axis].step))),
            );
        };
        visit(0, corner);
        return total;
      });
    const sizes = rows.map((_, axis) => this.kernel.windows[axis].size);
    const allRows = (): void => {
      const offsets = rows.reduce(
        (outer, { step }, axis) =>
          outer.flatMap((at) => range(sizes[axis]).map((tap) => i32.add(at, i32.mul(step, tap)))),
        [i32.const(0)],
      );
      foldWith((corner, count) =>
        offsets.reduce((total, offset) => combine(total, corner.plus(offset).loadLanes(count)), identity),
      );
    };
    if (product(sizes) > MAX_UNROLLED_TAPS) anyRows();
    else {
      const taps = rows.reduce((total, { count }) => i32.mul(total, count), i32.const(1));
      when(i32.eq(taps, product(sizes)), allRows, anyRows);
    }
  }

  #slide(out: Pointer, outputs: I32, outerCount: I32): void {
    const { windows, channels, poolingType, counts } = this.kernel;
    const { size, stride, dilation } = windows[this.#last];
    const { identity, combine } = this.#monoid;
    const outer = f32x4.splat(f32.convert_i32_s(outerCount));
    const foldTaps = (first: Pointer, load: (row: Pointer, at: number) => V128): V128 => {
      const step = dilation * channels;
      if (size <= MAX_UNROLLED_TAPS)
        return range(size - 1).reduce(
          (total, tap) => combine(total, load(first, (tap + 1) * step)),
          load(first, 0),
        );
      const total = mutable(identity);
      forRange(0, size, 1, (tap) => total.set(combine(total, load(first.plus(i32.mul(tap, step)), 0))));
      return total;
    };
    const finish = (target: Pointer, total: V128, count: number, innerCount: () => V128): void => {
      const elements = (): V128 => f32x4.mul(innerCount(), outer);
      if (poolingType === PoolingType.MAX)
        target.storeRoundedLanes(counts ? v128.and(total, f32x4.gt(elements(), 0)) : total, count);
      else target.storeLanes(counts ? f32x4.div(total, f32x4.pmax(elements(), 1)) : total, count);
    };
    if (channels === 1) {
      coverLanes(outputs, (position, count) => {
        const total = foldTaps(this.#row.plus(i32.mul(position, stride)), (row, at) =>
          count === 1 ? row.loadSplat(at) : loadStrided(row, stride, at),
        );
        finish(out.plus(position), total, count, () => this.#counts.plus(position).loadLanes(count));
      });
      return;
    }
    forRange(0, outputs, 1, (position) => {
      const first = this.#row.plus(i32.mul(position, stride * channels));
      const target = out.plus(i32.mul(position, channels));
      forIndependentLanes(channels, (channel, count) => {
        const total = foldTaps(first.plus(channel), (row, at) => row.loadLanes(count, at));
        finish(target.plus(channel), total, count, () => this.#counts.plus(position).loadSplat());
      });
    });
  }
}

/** Tile cycles for a block of `outputs` elements, in `rows` rows. */
export function poolCycles(
  { poolingType, type, windows }: Omit<PoolKernel, "channels" | "counts">,
  outputs: number,
  rows: number,
): number {
  const perVector = (poolingType === PoolingType.MAX ? 4 : 5) + 3 * product(windows.map(({ size }) => size));
  const vectors = ceilDiv(outputs * type.size, 8);
  return (
    13 + NUM_WORKERS * (60 + 13 * ceilDiv(rows, NUM_WORKERS) + perVector * ceilDiv(vectors, NUM_WORKERS))
  );
}

/** Its `geometry` is an `Extent` for each dimension of the field. */
export function poolVertex(kernel: PoolKernel): VertexType {
  const { type, windows, channels, counts } = kernel;
  const { name, key } = identifyKernel("Pooling", kernel);
  const inner = windows[windows.length - 1];
  const rowOutputs = (geometry: ArrayLike<number>): number => geometry[geometry.length - EXTENT_WORDS + 1];
  return cachedKernel(`${key} ${counts}`, () => ({
    name,
    fields: {
      in: Input(Vector(type)),
      out: Output(Vector(type)),
      planes: Field(INT),
      geometry: Field(Vector(INT)),
    },
    emit(v, tile) {
      new PoolEmitter(kernel, v.geometry, tile.scratch(laneType(type))).emit(v.planes.int, v.in, v.out);
    },
    cycles: (v) => poolCycles(kernel, v.out.length, v.out.length / channels / rowOutputs(v.geometry)),
    flops: (v) => (type.isFloatingPoint() ? v.out.length * product(windows.map(({ size }) => size)) : 0),
    scratchBytes({ geometry }) {
      const outputs = rowOutputs(geometry);
      return FLOAT.size * (outputs + ((outputs - 1) * inner.stride + spanOf(inner)) * channels + LANES);
    },
  }));
}
