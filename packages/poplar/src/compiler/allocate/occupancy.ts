/**
 * What is placed on one tile, by address. Most tiles hold a short list. A long one becomes a B-tree, whose groups say
 * enough about their parts that a search can step over those with no room.
 */
import { rangesMeet } from "./liveness.js";

/** A piece, or a group of spans. Pieces that are never live together may overlap. */
class Span {
  /** No stretch between its pieces is longer. */
  gap = 0;

  constructor(
    public begin: number,
    public end: number,
    /** The points at which all its pieces are live. */
    public lifetime: readonly number[],
    /** The last point at which any is. */
    public death: number,
    readonly parts: Span[] | undefined,
  ) {}
}

/** A piece that is looking for an address. Its size is rounded up to the least alignment. */
export interface Request {
  readonly bytes: number;
  readonly lifetime: readonly number[];
  /** Pieces that died before this point are forgotten. */
  readonly now: number;
  /** The first offset from `lowest` up that suits the piece. */
  allowed(lowest: number): number;
}

const MAX_PARTS = 48;

function sharedPoints(a: readonly number[], b: readonly number[]): number[] {
  const shared: number[] = [];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    const first = Math.max(a[i], b[j]);
    const last = Math.min(a[i + 1], b[j + 1]);
    if (first <= last) shared.push(first, last);
    if (a[i + 1] < b[j + 1]) i += 2;
    else j += 2;
  }
  return shared;
}

/** A group that has lost all its parts has no point to die at, so it is forgotten too. */
function summarise(group: Span, parts: readonly Span[]): Span {
  group.death = -1;
  if (parts.length === 0) return group;
  group.begin = group.end = parts[0].begin;
  group.lifetime = parts[0].lifetime;
  group.gap = 0;
  for (const part of parts) {
    group.gap = Math.max(group.gap, part.gap, part.begin - group.end);
    group.end = Math.max(group.end, part.end);
    group.death = Math.max(group.death, part.death);
    group.lifetime = sharedPoints(group.lifetime, part.lifetime);
  }
  return group;
}

function groupOf(parts: Span[]): Span {
  return summarise(new Span(0, 0, [], 0, parts), parts);
}

function firstFit(spans: Span[], lowest: number, request: Request): number {
  const { bytes, lifetime, now } = request;
  let offset = lowest;
  let kept = 0;
  for (let i = 0; i < spans.length; i++) {
    const span = spans[i];
    if (span.death < now) continue;
    if (offset < span.end && span.begin < offset + bytes) {
      if (span.gap < bytes && rangesMeet(lifetime, span.lifetime)) offset = request.allowed(span.end);
      else if (span.parts) {
        offset = firstFit(span.parts, offset, request);
        if (summarise(span, span.parts).death < now) continue;
      }
    }
    spans[kept++] = span;
  }
  while (spans.length > kept) spans.pop();
  return offset;
}

function insert(spans: Span[], piece: Span): void {
  let at = spans.length;
  while (at > 0 && spans[at - 1].begin > piece.begin) at--;
  const home = Math.max(0, at - 1);
  const parts = spans.length > 0 ? spans[home].parts : undefined;
  if (parts) {
    insert(parts, piece);
    if (parts.length > MAX_PARTS) spans.splice(home + 1, 0, groupOf(parts.splice(MAX_PARTS / 2)));
    summarise(spans[home], parts);
    return;
  }
  for (let i = spans.push(piece) - 1; i > at; i--) spans[i] = spans[i - 1];
  spans[at] = piece;
}

export class Occupancy {
  #spans: Span[] = [];

  /** Takes the first allowed offset from `lowest` up at which the piece meets no other, and returns it. */
  take(lowest: number, request: Request): number {
    const { bytes, lifetime } = request;
    const spans = this.#spans;
    const offset = firstFit(spans, request.allowed(lowest), request);
    insert(spans, new Span(offset, offset + bytes, lifetime, lifetime[lifetime.length - 1], undefined));
    if (spans.length > MAX_PARTS) this.#spans = [groupOf(spans.splice(0, MAX_PARTS / 2)), groupOf(spans)];
    return offset;
  }
}
