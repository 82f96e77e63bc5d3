/**
 * A work list is a series of items. Each is a grid of pixels, in equal rows, that meet the same taps:
 *
 *     the words of its rows, the words of its taps, the pixels in a row, the step between pixels, and between taps
 *     each row's first pixel
 *     each run of taps
 */
import { type Cursor, type I32, i32, i64, loop, mutable, type Pointer } from "@emu/poplar/internal/kernel";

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
