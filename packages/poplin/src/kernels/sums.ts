/** The inner loops. Each keeps a few pixels' sums in at most eight vector registers, and adds in the order of the taps. */
import {
  block,
  type Cursor,
  forRange,
  type I32,
  i32,
  i32x4,
  loop,
  type Mutable,
  mutable,
  type Pointer,
  whileLoop,
} from "@emu/poplar/internal/kernel";
import { type Epilogue, type EpilogueEdges, storeSums } from "./epilogue.js";
import { type Lanes, vectorsOf } from "./lanes.js";
import { type Item, PIXEL_WORDS, TAP_WORDS } from "./work-item.js";

/** With more, the host's compiler runs out of registers. */
const ACCUMULATORS = 8;
/** The pixels that are summed together. Depthwise sums need a register for each input too. */
const ROWS = [4, 2, 1];
const DEPTHWISE_ROWS = [3, 2, 1];
/**
 * Input channels that share their pixels' addresses. Each is followed by its own test for the end, without which
 * the compiler would do all their loads first, and spill.
 */
const SHARED_TURNS = 4;

export interface SumSpec {
  /** Whether the sums start from what the output holds. */
  readonly accumulates: boolean;
  readonly depthwise: boolean;
  /** Whether every run of taps is one multiply-add. */
  readonly singleTaps: boolean;
  /** The channels left over after pairs of vectors. */
  readonly tail: number;
  readonly epilogue: Epilogue;
}

export interface SumOperands {
  readonly input: Pointer;
  readonly weights: Pointer;
  readonly edges: EpilogueEdges;
  readonly groups: I32;
  readonly inChans: I32;
  readonly outChans: I32;
}

export function sumItem(spec: SumSpec, lanes: Lanes, operands: SumOperands, item: Item): void {
  const { edges, groups, inChans, outChans } = operands;
  const weightsStep = operands.weights.bytes(i32.mul(groups, outChans));

  /** `width` channels from `chan`, for the first `rows` entries of `pixels`. */
  const sumTile = (input: Pointer, pixels: Pointer, rows: number, chan: I32, width: number): void => {
    const vectors = vectorsOf(lanes, width);
    const outIndex = (row: number): I32 => i32.add(pixels.loadInt(row * PIXEL_WORDS + 1), chan);
    const base = spec.depthwise ? input.plus(chan) : input;
    const inputs = Array.from({ length: rows }, (_, row) =>
      base.plusBytes(pixels.loadInt(row * PIXEL_WORDS)),
    );
    const sums = inputs.map((_, row) => {
      const out = spec.accumulates && edges.out.plus(outIndex(row));
      return vectors.map(({ at, count }) => mutable(out ? out.loadLanes(count, at) : i32x4.const(0)));
    });
    const inputsAt = (at: I32): Pointer[] => inputs.map((first) => first.plusBytes(at));
    const multiplyAdd = (from: readonly Pointer[], chanAt: number, weights: Pointer): void => {
      const factors = vectors.map(({ at, count }) => weights.loadLanes(count, at));
      for (const [row, pixel] of from.entries()) {
        const shared = spec.depthwise ? undefined : pixel.loadSplat(chanAt);
        for (const [i, { at, count }] of vectors.entries())
          sums[row][i].set(
            lanes.add(sums[row][i], lanes.mul(shared ?? pixel.loadLanes(count, at), factors[i])),
          );
      }
    };
    const addRun = (at: Mutable<"i32">, weights: Cursor, end: I32): void => {
      const turns = rows * vectors.length === ACCUMULATORS && rows > 1 ? SHARED_TURNS : 1;
      block((done) =>
        loop((again) => {
          const from = inputsAt(at);
          for (let turn = 0; turn < turns; turn++) {
            multiplyAdd(from, turn, weights);
            weights.advanceBytes(weightsStep);
            done(i32.eq(weights.address, end));
          }
          at.set(i32.add(at, spec.depthwise ? item.tapStep : turns * lanes.type.size));
          again();
        }),
      );
    };

    const column = operands.weights.plus(chan);
    const tap = item.taps.cursor();
    whileLoop(
      () => i32.lt_u(tap.address, item.tapsEnd),
      () => {
        const at = tap.loadInt(0);
        const weights = column.plusBytes(tap.loadInt(1));
        if (spec.singleTaps) multiplyAdd(inputsAt(at), 0, weights);
        else addRun(mutable(at), weights.cursor(), column.plusBytes(tap.loadInt(2)).address);
        tap.advance(TAP_WORDS);
      },
    );
    for (const [row, values] of sums.entries())
      storeSums(spec.epilogue, edges, values, width, outIndex(row), chan);
  };

  /** Every pixel, for the channels from `first` up to `end`. */
  const sumGroup = (input: Pointer, first: I32, end: I32): void => {
    const pixels = item.pixels.cursor();
    for (const rows of spec.depthwise ? DEPTHWISE_ROWS : ROWS) {
      whileLoop(
        () => i32.le_u(pixels.plus(rows * PIXEL_WORDS).address, item.pixelsEnd),
        () => {
          const chan = mutable(first);
          for (let vectors = spec.depthwise ? 2 : ACCUMULATORS / rows; vectors >= 2; vectors /= 2) {
            const width = vectors * lanes.count;
            whileLoop(
              () => i32.le_s(i32.add(chan, width), end),
              () => {
                sumTile(input, pixels, rows, chan, width);
                chan.set(i32.add(chan, width));
              },
            );
          }
          if (spec.tail > 0) sumTile(input, pixels, rows, chan, spec.tail);
          pixels.advance(rows * PIXEL_WORDS);
        },
      );
    }
  };

  if (spec.depthwise) sumGroup(operands.input, i32.const(0), groups);
  else {
    forRange(0, groups, 1, (group) => {
      const first = i32.mul(group, outChans);
      sumGroup(operands.input.plus(i32.mul(group, inChans)), first, i32.add(first, outChans));
    });
  }
}
