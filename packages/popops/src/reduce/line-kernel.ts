/**
 * Loops for kernels that work along one dimension. A vertex's block is a row-major [outer, length, width], and a
 * line runs along `length`. If `width` is 1, a vector holds neighbours within a line. Otherwise it holds one
 * element of each of several lines. A kernel that is written against `Line` serves both.
 */
import { Field, FLOAT, type Type, UNSIGNED_INT } from "@emu/poplar";
import { ceilDiv, DATA_PATH_BYTES, NUM_WORKERS, range } from "@emu/poplar/internal";
import {
  forRange,
  type I32,
  i32,
  i32x4,
  type KernelFields,
  type KernelSizes,
  laneCount,
  mutable,
  type Pointer,
  type V128,
  whileLoop,
} from "@emu/poplar/internal/kernel";
import type { Monoid } from "./monoid.js";

/** [outer, length, width]. */
export type LineShape = readonly number[];

/** The fields that give a vertex its block's shape. */
export const LINE_FIELDS = {
  outer: Field(UNSIGNED_INT),
  length: Field(UNSIGNED_INT),
  width: Field(UNSIGNED_INT),
};

/** The values of `LINE_FIELDS`. */
export function lineSizes([outer, length, width]: LineShape): KernelSizes<typeof LINE_FIELDS> {
  return { outer, length, width };
}

/** The little of a block's shape that its code depends on. */
export interface LineForm {
  readonly lanes: number;
  /** Whether a vector lies across several lines. */
  readonly across: boolean;
  /** The elements in the last, short vector. */
  readonly rest: number;
  /** For a kernel's key. */
  readonly key: string;
}

export function lineForm(type: Type, [, length, width]: LineShape): LineForm {
  const lanes = laneCount(type);
  const across = width > 1;
  const rest = (across ? width : length) % lanes;
  return { lanes, across, rest, key: `${across ? "across" : "along"} ${lanes} ${rest}` };
}

/** Where a vector goes in an edge. */
export class Place {
  constructor(
    readonly index: I32,
    readonly count: number,
    /** A constant added to `index`. */
    readonly at = 0,
  ) {}

  load(edge: Pointer): V128 {
    return edge.plus(this.index).loadLanes(this.count, this.at);
  }

  store(edge: Pointer, lanes: V128): void {
    edge.plus(this.index).storeLanes(lanes, this.count, this.at);
  }

  /** For lanes that are already values of the edge's type. */
  storeRounded(edge: Pointer, lanes: V128): void {
    edge.plus(this.index).storeRoundedLanes(lanes, this.count, this.at);
  }
}

/** One vector of a line: its place in any edge that is shaped like the block. */
export class LineVector extends Place {
  constructor(
    readonly line: Line,
    readonly position: I32,
    count: number,
    at: number,
  ) {
    const { form, first, width } = line;
    super(i32.add(first, form.across ? i32.mul(position, width) : position), count, at);
  }

  /** From an edge that has one element for each position along a line. */
  loadByPosition(edge: Pointer): V128 {
    const here = edge.plus(this.position);
    return this.line.form.across ? here.loadSplat() : here.loadLanes(this.count, this.at);
  }

  /** Each lane's position, in each of its 32-bit words. */
  positions(): V128 {
    const { across, lanes } = this.line.form;
    const start = i32x4.splat(this.position);
    return across
      ? start
      : i32x4.add(start, i32x4.const(...range(4).map((i) => this.at + ((i * lanes) >> 2))));
  }
}

/** The lines that one vector spans. As a `Place`, it is their place in an [outer, width] edge. */
export class Line extends Place {
  constructor(
    readonly form: LineForm,
    readonly first: I32,
    readonly length: I32,
    readonly width: I32,
    index: I32,
    count: number,
  ) {
    super(index, count);
  }

  /** Calls `body` for each vector, in order. */
  each(body: (vector: LineVector) => void): void {
    this.#walk(1, body, body);
  }

  /** Combines `term` over the line, in `chains` independent totals. Each lane gets its own line's result. */
  fold({ identity, combine }: Monoid, chains: number, term: (vector: LineVector) => V128): V128 {
    const totals = range(chains).map(() => mutable(identity));
    const words = 4 / this.form.lanes;
    this.#walk(
      chains,
      (vector, chain) => totals[chain].set(combine(totals[chain], term(vector))),
      (vector) => {
        const kept = range(4).map((i) => (i < vector.count * words ? i : 4 + i));
        totals[0].set(combine(totals[0], i32x4.shuffle(term(vector), identity, kept)));
      },
    );
    const total = (totals as V128[]).reduce((a, b) => combine(a, b));
    if (this.form.across) return total;
    const halves = combine(total, i32x4.shuffle(total, total, [2, 3, 0, 1]));
    return words === 2 ? halves : combine(halves, i32x4.shuffle(halves, halves, [1, 0, 3, 2]));
  }

  #walk(
    unroll: number,
    whole: (vector: LineVector, turn: number) => void,
    short: (vector: LineVector) => void,
  ): void {
    const { across, lanes, rest } = this.form;
    const stride = across ? 1 : lanes;
    const position = mutable(i32.const(0));
    const vectorAt = (turn: number): LineVector =>
      across
        ? new LineVector(this, i32.add(position, turn), this.count, 0)
        : new LineVector(this, position, lanes, turn * lanes);
    for (const turns of new Set([unroll, 1])) {
      const last = i32.sub(this.length, turns * stride);
      whileLoop(
        () => i32.le_s(position, last),
        () => {
          for (const turn of range(turns)) whole(vectorAt(turn), turn);
          position.set(i32.add(position, turns * stride));
        },
      );
    }
    if (!across && rest > 0) short(new LineVector(this, position, rest, 0));
  }
}

export function forEachLine(
  form: LineForm,
  fields: KernelFields<typeof LINE_FIELDS>,
  body: (line: Line) => void,
): void {
  const length = fields.length.int;
  const width = fields.width.int;
  forRange(0, fields.outer.int, 1, (outer) => {
    const row = i32.mul(outer, width);
    const first = i32.mul(row, length);
    const visit = (column: I32, count: number): void =>
      body(new Line(form, i32.add(first, column), length, width, i32.add(row, column), count));
    if (!form.across) {
      visit(i32.const(0), 1);
      return;
    }
    const whole = i32.sub(width, form.rest);
    forRange(0, whole, form.lanes, (column) => visit(column, form.lanes));
    if (form.rest > 0) visit(whole, form.rest);
  });
}

/** Tile cycles for the supervisor to launch the workers and wait for them. */
const LAUNCH = 20;
/** Worker cycles, from PopLibs' estimates for contiguous rows and for strided columns. */
const FLOAT_SETUP = { worker: 17, row: 12, column: 10 };
const OTHER_SETUP = { worker: 22, row: 12, column: 13 };

/**
 * Tile cycles for `passes` over a block, which together cost a worker `perVector` for each 64 bits. The workers
 * take whole lines or, where there are too few, a sixth of each line, whose totals a second launch combines.
 */
export function lineCycles(
  type: Type,
  { outer, length, width }: KernelSizes<typeof LINE_FIELDS>,
  perVector: number,
  passes = 1,
): number {
  const setup = type === FLOAT ? FLOAT_SETUP : OTHER_SETUP;
  const perLine = passes * (width > 1 ? setup.column : setup.row);
  const launch = (count: number, each: number): number =>
    LAUNCH + NUM_WORKERS * (setup.worker + count * (perLine + each * perVector));
  const lanes = DATA_PATH_BYTES / type.size;
  const lines = outer * ceilDiv(width, lanes);
  const vectors = width > 1 ? length : ceilDiv(length, lanes);
  const share = ceilDiv(lines, NUM_WORKERS);
  return Math.min(
    launch(share, vectors),
    launch(lines, ceilDiv(vectors, NUM_WORKERS)) + launch(share, NUM_WORKERS),
  );
}
