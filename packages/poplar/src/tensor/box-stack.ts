/**
 * Boxes while they are being cut, as words on one stack. A large model cuts millions, and as objects they kept the
 * collector and the optimiser busy for longer than the cutting took. A box is named by the index of its first word.
 * Whoever is handed one may change it.
 */
import { gcd } from "../base/arithmetic.js";

/** A box and each of its dims start with the same two words, their `from` and `to`. */
export const FROM = 0;
export const TO = 1;
/** A dim's third word. */
export const SIZE = 2;
/** A box's third word: where its dims end. They follow at once. */
export const END = 2;
export const STEP = 3;

/** A call adds at most one box, of at most 31 dims, so JavaScript's own stack runs out first. */
export const words = new Int32Array(2 ** 20);
let top = 0;

/** Starts a box with no dims. */
export function pushBox(from: number, to: number): number {
  const box = top;
  top += STEP;
  words[box + FROM] = from;
  words[box + TO] = to;
  words[box + END] = top;
  return box;
}

/** Adds a dim to the newest box. One of a single element is dropped, and one that runs backward is turned. */
export function pushDim(box: number, size: number, from: number, to: number): void {
  if (size < 2) return;
  words[top + FROM] = from;
  words[top + TO] = to;
  words[top + SIZE] = size;
  if (from < 0) turn(box, top);
  top += STEP;
  words[box + END] = top;
}

/** Drops `box` and all that are newer. */
export function popBox(box: number): void {
  top = box;
}

/** Makes a dim run the other way. */
export function turn(box: number, dim: number): void {
  const steps = words[dim + SIZE] - 1;
  words[box + FROM] += steps * words[dim + FROM];
  words[box + TO] += steps * words[dim + TO];
  words[dim + FROM] = 0 - words[dim + FROM];
  words[dim + TO] = 0 - words[dim + TO];
}

/** Exchanges source and destination. */
export function invert(box: number): void {
  for (let at = box, end = words[box + END]; at < end; at += STEP) {
    const from = words[at + TO];
    words[at + TO] = words[at + FROM];
    words[at + FROM] = from;
    if (from < 0 && at > box) turn(box, at);
  }
}

/** Moves a dim back to `place`, and those between along. */
export function moveDim(dim: number, place: number): void {
  for (let word = 0; word < STEP; word++) {
    const moved = words[dim + word];
    for (let at = dim + word; at > place + word; at -= STEP) words[at] = words[at - STEP];
    words[place + word] = moved;
  }
}

/** Puts the dims in order of the length of their steps at one end, and then in the destination. Equals keep theirs. */
export function sortDims(box: number, side: typeof FROM | typeof TO): void {
  for (let dim = box + 2 * STEP, end = words[box + END]; dim < end; dim += STEP) {
    const step = Math.abs(words[dim + side]);
    const to = Math.abs(words[dim + TO]);
    let place = dim;
    for (; place > box + STEP; place -= STEP) {
      const before = Math.abs(words[place - STEP + side]);
      const beforeTo = Math.abs(words[place - STEP + TO]);
      if (before < step || (before === step && beforeTo <= to)) break;
    }
    if (place < dim) moveDim(dim, place);
  }
}

/** Merges each dim into the one before, if it goes on where that one stops. */
export function mergeDims(box: number): void {
  const end = words[box + END];
  let last = box + STEP;
  if (end <= last + STEP) return;
  for (let dim = last + STEP; dim < end; dim += STEP) {
    const size = words[last + SIZE];
    const goesOn = words[dim + TO] === words[last + TO] * size;
    if (words[dim + FROM] === words[last + FROM] * size && goesOn) words[last + SIZE] *= words[dim + SIZE];
    else {
      last += STEP;
      words[last + FROM] = words[dim + FROM];
      words[last + TO] = words[dim + TO];
      words[last + SIZE] = words[dim + SIZE];
    }
  }
  words[box + END] = last + STEP;
}

/** The same pairs in the fewest dims, ordered by source stride, smallest first. */
export function simplify(box: number): void {
  if (words[box + END] <= box + 2 * STEP) return;
  sortDims(box, FROM);
  mergeDims(box);
}

/** The last column that the box reaches, if its source is seen as rows of `period` elements that never end. */
export function lastColumn(box: number, period: number): number {
  let column = words[box + FROM] % period;
  for (let dim = box + STEP, end = words[box + END]; dim < end; dim += STEP) {
    const from = words[dim + FROM];
    column += (words[dim + SIZE] - 1) * (from < period ? from : from % period);
  }
  return column;
}

/** The dim that adds most to `lastColumn`. */
function widestDim(box: number, period: number): number {
  let found = box + STEP;
  let widest = -1;
  for (let dim = found, end = words[box + END]; dim < end; dim += STEP) {
    const width = (words[dim + SIZE] - 1) * (words[dim + FROM] % period);
    if (width > widest) {
      widest = width;
      found = dim;
    }
  }
  return found;
}

/** Pushes the part of `box` that starts at `first` along `dim` and takes `turns` groups of `count` there. */
function pushPart(box: number, dim: number, first: number, count: number, turns: number): number {
  const from = words[dim + FROM];
  const to = words[dim + TO];
  const part = pushBox(words[box + FROM] + first * from, words[box + TO] + first * to);
  let next = top;
  for (let other = box + STEP, end = words[box + END]; other < end; other += STEP) {
    if (other === dim) continue;
    words[next + FROM] = words[other + FROM];
    words[next + TO] = words[other + TO];
    words[next + SIZE] = words[other + SIZE];
    next += STEP;
  }
  words[part + END] = top = next;
  pushDim(part, turns, Math.imul(from, count), Math.imul(to, count));
  pushDim(part, count, from, to);
  return part;
}

export const NO_BOX = -1;

/** Like `cutAtRows`, where one box is enough; otherwise `NO_BOX`. The result is `box`, or a newer one. */
export function alignToRows(box: number, period: number): number {
  let aligned = box;
  while (lastColumn(aligned, period) >= period) {
    const dim = widestDim(aligned, period);
    const size = words[dim + SIZE];
    const cycle = period / gcd(period, words[dim + FROM] % period);
    if (size <= cycle || size % cycle !== 0) return NO_BOX;
    aligned = pushPart(aligned, dim, 0, cycle, size / cycle);
  }
  return aligned;
}

/** Seeing the source as rows of `period` elements, cuts `box` until row and column are linear in each part. */
export function cutAtRows(box: number, period: number, visit: (part: number) => void): void {
  const last = lastColumn(box, period);
  if (last < period) {
    visit(box);
    return;
  }
  const dim = widestDim(box, period);
  const size = words[dim + SIZE];
  const from = words[dim + FROM];
  const step = from % period;
  const others = last - (words[box + FROM] % period) - (size - 1) * step;
  const cycle = period / gcd(period, step);
  for (let i = 0; i < size; ) {
    const column = (words[box + FROM] + i * from) % period;
    const left = size - i;
    // From the start of a row the columns repeat, so all the whole cycles become one more dim.
    const cycles = (left / cycle) | 0;
    const hasCycles = left > cycle;
    const repeats = column < step && hasCycles;
    const fitting = Math.min(left, Math.max(1, (((period - 1 - column - others) / step) | 0) + 1));
    const count = repeats ? cycle : fitting;
    const turns = repeats ? cycles : 1;
    const part = pushPart(box, dim, i, count, turns);
    cutAtRows(part, period, visit);
    top = part;
    i += count * turns;
  }
}

/** `lastAtMost`, for cuts alone: the one that serves every kind of list is several times slower. */
export function intervalAt(cuts: Int32Array, column: number): number {
  let low = 0;
  for (let high = cuts.length - 1; low < high; ) {
    const middle = (low + high + 1) >> 1;
    if (cuts[middle] <= column) low = middle;
    else high = middle - 1;
  }
  return low;
}

/**
 * Cuts `box` until each part's columns lie between two neighbouring `cuts`. These start at 0 and end at the
 * length of a row, and `box` must already be cut at such rows.
 */
export function cutAtCuts(
  box: number,
  cuts: Int32Array,
  visit: (part: number, interval: number) => void,
): void {
  const intervals = cuts.length - 1;
  const period = cuts[intervals];
  const start = words[box + FROM] % period;
  const last = lastColumn(box, period);
  let interval = intervalAt(cuts, start);
  if (last < cuts[interval + 1]) {
    visit(box, interval);
    return;
  }
  const dim = widestDim(box, period);
  const size = words[dim + SIZE];
  const step = words[dim + FROM] % period;
  const others = last - start - (size - 1) * step;
  for (let i = 0, jump = 1; i < size; ) {
    const column = start + i * step;
    if (column >= cuts[interval + 1]) {
      // Mappings are mostly regular, so the last jump between intervals is a good guess at the next.
      const guess = Math.min(interval + jump, intervals - 1);
      if (column < cuts[guess] || column >= cuts[guess + 1]) jump = intervalAt(cuts, column) - interval;
      else jump = guess - interval;
      interval += jump;
    }
    const room = cuts[interval + 1] - 1 - column - others;
    const count = Math.max(1, Math.min(size - i, ((room / step) | 0) + 1));
    const part = pushPart(box, dim, i, count, 1);
    if (room >= 0) visit(part, interval);
    else cutAtCuts(part, cuts, visit);
    top = part;
    i += count;
  }
}

/** Gives boxes with equal dims one description, while it is remembered. Equal shapes are then cheap to keep and to spot. */
export class ShapeCache<T> {
  static readonly #SLOTS = 256;
  readonly #keys: number[][] = Array.from({ length: ShapeCache.#SLOTS }, () => [-1]);
  readonly #values: T[] = new Array(ShapeCache.#SLOTS).fill(undefined);

  constructor(private readonly describe: (box: number) => T) {}

  get(box: number): T {
    const first = box + STEP;
    const length = words[box + END] - first;
    let hash = 0;
    for (let i = 0; i < length; i++) hash = Math.imul(hash ^ words[first + i], 0x2c1b3c6d);
    const slot = hash >>> 24;
    const key = this.#keys[slot];
    let same = key.length === length;
    for (let i = 0; same && i < length; i++) same = key[i] === words[first + i];
    if (!same) {
      const own: number[] = [];
      for (let i = 0; i < length; i++) own.push(words[first + i]);
      this.#keys[slot] = own;
      this.#values[slot] = this.describe(box);
    }
    return this.#values[slot];
  }
}

/** Calls `visit` with both positions of each combination of the dims from `first` up to `end`, the first fastest. */
export function visitCorners(
  first: number,
  end: number,
  from: number,
  to: number,
  visit: (from: number, to: number) => void,
): void {
  if (end <= first) {
    visit(from, to);
    return;
  }
  const dim = end - STEP;
  for (let i = 0; i < words[dim + SIZE]; i++)
    visitCorners(first, dim, from + i * words[dim + FROM], to + i * words[dim + TO], visit);
}
