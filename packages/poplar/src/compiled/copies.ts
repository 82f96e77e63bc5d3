/** The table of copies, and the ranges of it that steps make. */

/**
 * A copy moves `run` bytes, `inner` × `outer` times, from a piece to somewhere that its range's owner knows. All
 * offsets and strides are in bytes.
 */
export const COPY = {
  piece: 0,
  from: 1,
  to: 2,
  run: 3,
  inner: 4,
  innerFrom: 5,
  innerTo: 6,
  outer: 7,
  outerFrom: 8,
  outerTo: 9,
  words: 10,
} as const;

/** Copies `first` up to `end` of the table. */
export interface CopyRange {
  readonly first: number;
  readonly end: number;
}

/** In place of a piece: `from` is an offset into a buffer too. */
export const ON_HOST = -1;

/** The copies between a tensor's pieces and its elements, row-major, on the host. */
export interface Transfer extends CopyRange {
  /** The element type's name. */
  readonly type: string;
  readonly bytes: number;
  /**
   * The same in two hops, where that is quicker: the variable in its own order, and one transposition of the whole.
   * A tile's share of a transposed tensor is often too thin for vectors or for whole cache lines.
   */
  readonly inTwoHops?: { readonly inOrder: CopyRange; readonly transposition: CopyRange };
}

/** The copies between a view's pieces and a buffer. Equal views in a compute set share one. */
export interface Gather extends CopyRange {
  readonly bytes: number;
}

/** The copies of a `Copy` that end in one piece. */
export interface Delivery extends CopyRange {
  readonly piece: number;
}

export function copyBytes(copies: Int32Array, copy: number): number {
  const at = copy * COPY.words;
  return copies[at + COPY.run] * copies[at + COPY.inner] * copies[at + COPY.outer];
}

export function isSingleRun(copies: Int32Array, copy: number): boolean {
  return copies[copy * COPY.words + COPY.inner] === 1;
}

/** Whether some copies are just one run of bytes. */
export function isOneRun(copies: Int32Array, { first, end }: CopyRange): boolean {
  return end === first + 1 && isSingleRun(copies, first);
}

/** The ids of the variables that some copies touch. */
export function holdersOf(
  pieces: { readonly holders: ArrayLike<number> },
  copies: Int32Array,
  ranges: Iterable<CopyRange>,
): Set<number> {
  const holders = new Set<number>();
  for (const { first, end } of ranges) addHolders(holders, pieces.holders, copies, first, end);
  return holders;
}

/** Adds the variables that one range of copies touches to `found`. */
export function addHolders(
  found: Set<number>,
  holders: ArrayLike<number>,
  copies: Int32Array,
  first: number,
  end: number,
): void {
  for (let copy = first, last = -1; copy < end; copy++) {
    const holder = holders[copies[copy * COPY.words + COPY.piece]];
    if (holder !== last) found.add(holder);
    last = holder;
  }
}

/** The tile of a transfer's first element, such as a predicate. */
export function tileOfScalar(
  { pieces, copies }: { readonly pieces: { readonly tiles: Int32Array }; readonly copies: Int32Array },
  { first }: CopyRange,
): number {
  return pieces.tiles[copies[first * COPY.words + COPY.piece]];
}

/** A byte of a piece. */
export interface PieceByte {
  readonly piece: number;
  readonly byte: number;
}

/** Where one byte of a range's buffer is copied from. The search is slow, and meant for messages. */
export function sourceOf(copies: Int32Array, { first, end }: CopyRange, byte: number): PieceByte {
  for (let at = first * COPY.words; at < end * COPY.words; at += COPY.words) {
    for (let outer = 0; outer < copies[at + COPY.outer]; outer++) {
      for (let inner = 0; inner < copies[at + COPY.inner]; inner++) {
        const inRun =
          byte - copies[at + COPY.to] - outer * copies[at + COPY.outerTo] - inner * copies[at + COPY.innerTo];
        if (inRun < 0 || inRun >= copies[at + COPY.run]) continue;
        const from =
          copies[at + COPY.from] + outer * copies[at + COPY.outerFrom] + inner * copies[at + COPY.innerFrom];
        return { piece: copies[at + COPY.piece], byte: from + inRun };
      }
    }
  }
  throw new RangeError(`No copy fills byte ${byte} of the buffer.`);
}
