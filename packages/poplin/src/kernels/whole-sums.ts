/** The inner loops of a whole product: a few pixels by one panel, with the sums in registers. */
import { HALF } from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import {
  block,
  f32x4,
  forRange,
  half,
  type I32,
  i32,
  i32x4,
  loop,
  type Mutable,
  mutable,
  type Pointer,
  type V128,
  when,
  whileLoop,
  withLanes,
} from "@emu/poplar/internal/kernel";
import type { Types } from "../plan/problem.js";
import { lanesOf } from "./lanes.js";
import { PIXEL_WORDS, TAP_WORDS } from "./work-item.js";

export interface PanelSpec {
  readonly types: Types;
  /** The channels in a panel. */
  readonly width: number;
  readonly depthwise: boolean;
  /** Whether the plan keeps sums as halves between its steps. */
  readonly roundsPartials: boolean;
}

/** The sums that are kept in registers: `rows` pixels by `vectors` of `lanes` channels. */
export interface Tile {
  readonly rows: number;
  readonly vectors: number;
  readonly lanes: number;
}

export const MAX_ROWS = 6;
/** Input channels that share their pixels' addresses. */
const TURNS = 4;

/** Six wide vectors fill twelve of AVX2's sixteen registers. V8 runs out of registers with more than eight sums. */
export function tileOf(width: number, widest: number): Tile {
  if (width === widest && widest > 4) return { rows: MAX_ROWS, vectors: 1, lanes: widest };
  return width > 4 ? { rows: 4, vectors: 2, lanes: 4 } : { rows: MAX_ROWS, vectors: 1, lanes: 4 };
}

export interface PanelOperands {
  readonly input: Pointer;
  readonly weights: Pointer;
  /** Gets `width` sums for each pixel, and has room for as many again. */
  readonly totals: Pointer;
  /** The channels of the panel that are wanted. */
  readonly count: I32;
  readonly inChans: I32;
  readonly chunk: I32;
  readonly ways: I32;
  lookAhead(): void;
}

interface Taps {
  readonly begin: Pointer;
  readonly end: I32;
}

class TileSums {
  readonly #inputs: readonly Pointer[];
  readonly #weights: Pointer;
  readonly #totals: Pointer;
  readonly #sums: readonly (readonly Mutable<"v128">[])[];

  /** `column` is the tile's first channel in the panel. */
  constructor(
    private readonly spec: PanelSpec,
    private readonly tile: Tile,
    private readonly operands: PanelOperands,
    pixels: Pointer,
    private readonly taps: Taps,
    column: I32,
  ) {
    const input = spec.depthwise ? operands.input.plus(column) : operands.input;
    this.#inputs = range(tile.rows).map((row) => input.plusBytes(pixels.loadInt(row * PIXEL_WORDS)));
    this.#weights = operands.weights.plus(column);
    this.#totals = operands.totals.plus(column);
    this.#sums = this.#inputs.map(() => range(tile.vectors).map(() => mutable(i32x4.const(0))));
  }

  /** With one channel to a group there is one chunk, and each tap is one product. */
  depthwise(): void {
    this.#forEachTap((tap) =>
      this.#multiplyAdd(this.#inputsAt(tap.loadInt(0)), 0, this.#weights.plusBytes(tap.loadInt(1))),
    );
    this.#each((sum, at) => this.#totals.store("v128", sum, at));
  }

  /** Each way sums its chunks, one for each step, and the ways' sums are added in order. */
  inWays(): void {
    const { inChans, chunk, ways } = this.operands;
    const { add } = lanesOf(this.spec.types.input);
    const perStep = i32.mul(chunk, ways);
    this.#each((sum, at) => this.#totals.store("v128", sum, at));
    forRange(0, i32.min_s(perStep, inChans), chunk, (way) => {
      forRange(way, inChans, perStep, (first) => {
        this.#addChunk(first);
        if (this.spec.roundsPartials) this.#roundSums();
      });
      this.#each((sum, at) => {
        this.#totals.store("v128", add(this.#totals.load("v128", at), sum), at);
        sum.set(i32x4.const(0));
      });
    });
  }

  #each(visit: (sum: Mutable<"v128">, at: number) => void): void {
    for (const [row, sums] of this.#sums.entries())
      for (const [i, sum] of sums.entries()) visit(sum, row * this.spec.width + i * this.tile.lanes);
  }

  #forEachTap(visit: (tap: Pointer) => void): void {
    const tap = this.taps.begin.cursor();
    whileLoop(
      () => i32.lt_u(tap.address, this.taps.end),
      () => {
        visit(tap);
        tap.advance(TAP_WORDS);
      },
    );
  }

  #inputsAt(bytes: I32): Pointer[] {
    return this.#inputs.map((first) => first.plusBytes(bytes));
  }

  #multiplyAdd(inputs: readonly Pointer[], chan: number, weights: Pointer): void {
    const { types, depthwise, width } = this.spec;
    const { vectors, lanes } = this.tile;
    const { add, mul } = lanesOf(types.input);
    const addProduct =
      types.input === HALF
        ? f32x4.add_exact_product
        : (a: V128, b: V128, sum: V128): V128 => add(sum, mul(a, b));
    const factors = range(vectors).map((i) => weights.load("v128", chan * width + i * lanes));
    for (const [row, pixel] of inputs.entries()) {
      const shared = depthwise ? undefined : pixel.loadSplat(chan);
      for (const [i, sum] of this.#sums[row].entries())
        sum.set(addProduct(shared ?? pixel.load("v128", i * lanes), factors[i], sum));
    }
  }

  /** The chunk of input channels from `first`, at every tap. */
  #addChunk(first: I32): void {
    const { width } = this.spec;
    const { input, chunk, lookAhead } = this.operands;
    const [skipped, length] = [first, chunk].map((chans) => input.bytes(i32.mul(chans, width)) as I32);
    this.#forEachTap((tap) => {
      const at = mutable(i32.add(tap.loadInt(0), input.bytes(first)));
      const begin = i32.add(tap.loadInt(1), skipped);
      const weights = this.#weights.plusBytes(begin).cursor();
      const left = mutable(i32.min_u(i32.sub(tap.loadInt(2), begin), length));
      const turnBytes = width * input.type.size;
      block((done) =>
        loop((again) => {
          const inputs = this.#inputsAt(at);
          // Without a test after each turn, V8 would do all the turns' loads first, and spill.
          for (let turn = 0; turn < TURNS; turn++) {
            this.#multiplyAdd(inputs, turn, weights);
            done(i32.eq(left, (turn + 1) * turnBytes));
          }
          left.set(i32.sub(left, TURNS * turnBytes));
          weights.advance(TURNS * width);
          at.set(i32.add(at, TURNS * input.type.size));
          if (this.tile.lanes > 4) lookAhead();
          again();
        }),
      );
    });
  }

  /** Through memory, so that the code for rounding is there once and not for every register. */
  #roundSums(): void {
    const { width } = this.spec;
    const { rows, vectors, lanes } = this.tile;
    const spare = this.#totals.plus(MAX_ROWS * width);
    this.#each((sum, at) => spare.store("v128", sum, at));
    forRange(0, rows * width, width, (row) =>
      forRange(row, i32.add(row, vectors * lanes), lanes, (at) =>
        spare.plus(at).store("v128", half.round(spare.plus(at).load("v128"))),
      ),
    );
    this.#each((sum, at) => sum.set(spare.load("v128", at)));
  }
}

/** Leaves the sums of the first `rows` of `pixels`, which are at most the tile's, in the totals. */
export function sumPixels(
  spec: PanelSpec,
  most: Tile,
  operands: PanelOperands,
  pixels: Pointer,
  rows: I32,
  taps: Taps,
): void {
  const emit = (tile: Tile): void =>
    forRange(0, operands.count, tile.vectors * tile.lanes, (column) =>
      withLanes(tile.lanes, () => {
        const sums = new TileSums(spec, tile, operands, pixels, taps, column);
        if (spec.depthwise) sums.depthwise();
        else sums.inWays();
      }),
    );
  const choose = (tile: Tile): void =>
    tile.rows === 1
      ? emit(tile)
      : when(
          i32.eq(rows, tile.rows),
          () => emit(tile),
          () => choose({ ...tile, rows: tile.rows - 1 }),
        );
  choose(most);
}
