const DIGIT_BITS = 8;
const DIGITS = 2 ** DIGIT_BITS;
const starts = new Int32Array(DIGITS + 1);

/** 0, 1, … `length` − 1. */
export function indices(length: number): Int32Array {
  const order = new Int32Array(length);
  for (let i = 0; i < length; i++) order[i] = i;
  return order;
}

/** The bits that any key has, or 0 if the keys are in order already. */
function bitsToSort(keys: Int32Array): number {
  let bits = 0;
  let descents = 0;
  for (let i = 0, last = 0; i < keys.length; last = keys[i++]) {
    bits |= keys[i];
    descents += keys[i] < last ? 1 : 0;
  }
  return descents > 0 ? bits : 0;
}

function findStarts(keys: Int32Array, shift: number): void {
  starts.fill(0);
  for (let i = 0; i < keys.length; i++) starts[((keys[i] >> shift) & (DIGITS - 1)) + 1]++;
  for (let digit = 1; digit < DIGITS; digit++) starts[digit] += starts[digit - 1];
}

function deal(keys: Int32Array, shift: number, order: Int32Array): Int32Array {
  const dealt = new Int32Array(order.length);
  for (let i = 0; i < order.length; i++) dealt[starts[(keys[order[i]] >> shift) & (DIGITS - 1)]++] = order[i];
  return dealt;
}

/** The indices of `keys`, none of which is negative, from the least key up. Equals keep their order. A radix sort. */
export function orderOf(keys: Int32Array): Int32Array {
  let order = indices(keys.length);
  for (let bits = bitsToSort(keys), shift = 0; bits > 0; bits >>= DIGIT_BITS, shift += DIGIT_BITS) {
    findStarts(keys, shift);
    order = deal(keys, shift, order);
  }
  return order;
}

/** The rows of `table`, which have `width` words each, that `order` names. */
export function pickRows(table: Int32Array, width: number, order: Int32Array): Int32Array {
  const picked = new Int32Array(order.length * width);
  for (let i = 0, to = 0; i < order.length; i++)
    for (let from = order[i] * width, end = from + width; from < end; from++) picked[to++] = table[from];
  return picked;
}

/** One word of each of the first `rows` rows of `table`. */
export function columnOf(table: Int32Array, width: number, word: number, rows: number): Int32Array {
  const column = new Int32Array(rows);
  for (let row = 0; row < rows; row++) column[row] = table[row * width + word];
  return column;
}

/** Each of some `sorted` values once. It overwrites them. */
export function distinctOf(sorted: Int32Array): Int32Array {
  let count = Math.min(1, sorted.length);
  for (let i = 1; i < sorted.length; i++) {
    sorted[count] = sorted[i];
    count += sorted[count] === sorted[count - 1] ? 0 : 1;
  }
  return sorted.slice(0, count);
}
