/**
 * A work list is a series of items. Each is a grid of pixels, in equal rows, that meet the same taps:
 *
 *     the words of its rows, the words of its taps, the pixels in a row, the step between pixels, and between taps
 *     each row's first pixel
 *     each run of taps
 */
import {
  type Cursor,
  forRange,
  type I32,
  i32,
  i64,
  loop,
  mutable,
  type Pointer,
  when,
} from "@emu/poplar/internal/kernel";

/** A pixel is where its first tap meets the input, in bytes, and where it lies in the output, in elements. */
export const PIXEL_WORDS = 2;
/** A run of taps is how much further on it meets the input, and its begin and end in the weights; all in bytes. */
export const TAP_WORDS = 3;
const HEADER = { rowWords: 0, tapWords: 1, rowLength: 2, step: 3, tapStep: 5, words: 6 };

export interface Item {
  readonly pixels: Pointer;
  readonly pixelsEnd: I32;
  readonly taps: Pointer;
  readonly tapsEnd: I32;
  /** How far the input moves within a run of depthwise taps, in bytes. In other runs it is contiguous. */
  readonly tapStep: I32;
}

/** Moves `list` past its next item, whose pixels it lists one by one in `scratch`. */
export function readItem(list: Cursor, scratch: Pointer): Item {
  const row = list.plus(HEADER.words).cursor();
  const taps = row.plus(list.loadInt(HEADER.rowWords));
  const tapsEnd = taps.plus(list.loadInt(HEADER.tapWords)).address;
  const rowWords = i32.mul(list.loadInt(HEADER.rowLength), PIXEL_WORDS);
  // Both words of a pixel step as one number: neither is negative, so there is no carry.
  const step = list.load("i64", HEADER.step);
  const table = scratch.cursor();
  loop((nextRow) => {
    const pixel = mutable(row.load("i64"));
    const end = table.plus(rowWords).address;
    loop((nextPixel) => {
      table.store("i64", pixel);
      pixel.set(i64.add(pixel, step));
      table.advance(PIXEL_WORDS);
      nextPixel(i32.ne(table.address, end));
    });
    row.advance(PIXEL_WORDS);
    nextRow(i32.ne(row.address, taps.address));
  });
  const tapStep = list.loadInt(HEADER.tapStep);
  list.address.set(tapsEnd);
  return { pixels: scratch, pixelsEnd: table.address, taps, tapsEnd, tapStep };
}

/** A stretch is some pixels of one item: their number, the addresses of the item's taps, and then each pixel. */
export const STRETCH = { pixels: 0, taps: 1, tapsEnd: 2, words: 3 };

/** Lists a work list's pixels from number `first` up to `end` in `table`, as stretches. Returns the address of their end. */
export function listPixels(workList: Pointer, first: I32, end: I32, table: Pointer): I32 {
  const [list, next] = [workList.cursor(), table.cursor()];
  const passed = mutable(i32.const(0));
  loop((nextItem) => {
    const rows = list.plus(HEADER.words);
    const rowWords = list.loadInt(HEADER.rowWords);
    const rowLength = list.loadInt(HEADER.rowLength);
    const taps = rows.plus(rowWords);
    const tapsEnd = taps.plus(list.loadInt(HEADER.tapWords)).address;
    const count = i32.mul(i32.div_u(rowWords, PIXEL_WORDS), rowLength);
    const [from, to] = [i32.max_s(i32.sub(first, passed), 0), i32.min_s(i32.sub(end, passed), count)];
    when(i32.lt_s(from, to), () => {
      next.store("i32", i32.sub(to, from), STRETCH.pixels);
      next.store("i32", taps.address, STRETCH.taps);
      next.store("i32", tapsEnd, STRETCH.tapsEnd);
      next.advance(STRETCH.words);
      const row = rows.plus(i32.mul(i32.div_u(from, rowLength), PIXEL_WORDS)).cursor();
      const column = mutable(i32.rem_u(from, rowLength));
      const step = list.load("i64", HEADER.step);
      forRange(from, to, 1, () => {
        next.store("i64", i64.add(row.load("i64"), i64.mul(step, i64.extend_i32_u(column))));
        next.advance(PIXEL_WORDS);
        column.set(i32.add(column, 1));
        when(i32.eq(column, rowLength), () => {
          column.set(0);
          row.advance(PIXEL_WORDS);
        });
      });
    });
    passed.set(i32.add(passed, count));
    list.address.set(tapsEnd);
    nextItem(i32.lt_s(passed, end));
  });
  return next.address;
}
