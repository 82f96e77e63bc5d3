import { lastAtMost } from "../base/arithmetic.js";
import { IntList } from "../base/int-list.js";

export const UNMAPPED = -1;

/** Interval i covers elements `cuts[i]` up to `cuts[i + 1]`, and lies on `tiles[i]`. Neighbours differ in tile. */
export interface TileIntervals {
  readonly cuts: Int32Array;
  readonly tiles: Int32Array;
}

/** Which tile holds each element of one variable. Assignments are logged, and sorted when someone looks. */
export class TileMapping {
  #intervals: TileIntervals;
  /** (begin, end, tile) for each assignment since. */
  #log: IntList | undefined;

  constructor(source: number | TileMapping) {
    if (typeof source !== "number") this.#intervals = source.intervals;
    else if (source === 0) this.#intervals = { cuts: Int32Array.of(0), tiles: Int32Array.of() };
    else this.#intervals = { cuts: Int32Array.of(0, source), tiles: Int32Array.of(UNMAPPED) };
  }

  assign(begin: number, end: number, tile: number): void {
    this.#log ??= new IntList();
    const at = this.#log.extend(3);
    const { data } = this.#log;
    data[at] = begin;
    data[at + 1] = end;
    data[at + 2] = tile;
  }

  /** Never modified, so clones and executables can share it. */
  get intervals(): TileIntervals {
    if (this.#log) this.#intervals = apply(this.#intervals, this.#log);
    this.#log = undefined;
    return this.#intervals;
  }
}

/** Below this many elements for each assignment, painting the elements beats sorting the assignments. */
const DENSE_ELEMENTS = 32;

function apply(old: TileIntervals, log: IntList): TileIntervals {
  let elements = old.cuts[old.tiles.length];
  for (let i = 0; i < log.length; i += 3) elements += log.data[i + 1] - log.data[i];
  return (
    inOrder(old, log) ?? (elements <= (DENSE_ELEMENTS * log.length) / 3 ? paintElements : paintOver)(old, log)
  );
}

function paintElements(old: TileIntervals, { data, length }: IntList): TileIntervals {
  const homes = new Int32Array(old.cuts[old.tiles.length]);
  for (let i = 0; i < old.tiles.length; i++) homes.fill(old.tiles[i], old.cuts[i], old.cuts[i + 1]);
  for (let i = 0; i < length; i += 3) for (let at = data[i]; at < data[i + 1]; at++) homes[at] = data[i + 2];
  const [cuts, tiles] = [new IntList(), new IntList()];
  for (let at = 0; at < homes.length; at++) {
    if (at > 0 && homes[at] === homes[at - 1]) continue;
    cuts.push(at);
    tiles.push(homes[at]);
  }
  cuts.push(homes.length);
  return { cuts: cuts.toArray(), tiles: tiles.toArray() };
}

/** The usual case needs no sort: assignments that cover the variable from end to end, each on another tile. */
function inOrder(old: TileIntervals, { data, length }: IntList): TileIntervals | undefined {
  const cuts = new Int32Array(length / 3 + 1);
  const tiles = new Int32Array(length / 3);
  for (let i = 0; i < tiles.length; i++) {
    if (data[3 * i] !== cuts[i] || (i > 0 && data[3 * i + 2] === tiles[i - 1])) return undefined;
    cuts[i + 1] = data[3 * i + 1];
    tiles[i] = data[3 * i + 2];
  }
  return cuts[tiles.length] === old.cuts[old.tiles.length] ? { cuts, tiles } : undefined;
}

/** Paints the assignments newest first, each over what is still bare, so that every interval is painted once. */
function paintOver(old: TileIntervals, { data, length }: IntList): TileIntervals {
  const all = new Int32Array(old.cuts.length + (length / 3) * 2);
  all.set(old.cuts);
  for (let i = 0, at = old.cuts.length; i < length; i += 3) {
    all[at++] = data[i];
    all[at++] = data[i + 1];
  }
  const cuts = all.sort().filter((cut, i) => i === 0 || cut !== all[i - 1]);
  const tiles = new Int32Array(cuts.length - 1);
  const nextBare = new Int32Array(cuts.length);
  for (let i = 0; i < cuts.length; i++) nextBare[i] = i;

  const paint = (begin: number, end: number, tile: number): void => {
    for (let i = lastAtMost(cuts, begin); cuts[i] < end; ) {
      if (nextBare[i] === i) {
        tiles[i] = tile;
        nextBare[i] = i + 1;
      } else nextBare[i] = nextBare[nextBare[i]];
      i = nextBare[i];
    }
  };
  for (let i = length - 3; i >= 0; i -= 3) paint(data[i], data[i + 1], data[i + 2]);
  for (let i = 0; i < old.tiles.length; i++) paint(old.cuts[i], old.cuts[i + 1], old.tiles[i]);

  const isBoundary = (_: number, i: number): boolean => i === 0 || tiles[i] !== tiles[i - 1];
  return { cuts: cuts.filter(isBoundary), tiles: tiles.filter(isBoundary) };
}
