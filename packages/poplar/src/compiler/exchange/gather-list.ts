import type { Gather } from "../../compiled/copies.js";
import { hashView, sameView } from "../../tensor/compare-views.js";
import type { View } from "../../tensor/view.js";
import type { CopyList } from "./copy-list.js";

export interface OpenGather extends Gather {
  readonly view: View;
  /** The next gather with the same hash, or −1. */
  readonly next: number;
  isRead: boolean;
  /** The tile that last received it, or −1, and where: vertices of one tile share a buffer. */
  tile: number;
  piece: number;
  offset: number;
}

/** Bounds the search among gathers that share a hash. Past it, an equal view is resolved again. */
const MAX_PROBES = 8;

/** The gathers of the compute set in hand. Equal views share one. */
export class GatherList {
  readonly #open: OpenGather[] = [];
  readonly #byHash = new Map<number, number>();

  constructor(private readonly copies: CopyList) {}

  at(gather: number): OpenGather {
    return this.#open[gather];
  }

  /** Resolves `view`, the first time. */
  numberOf(view: View, elementBytes: number): number {
    const hash = hashView(view);
    const next = this.#byHash.get(hash) ?? -1;
    let found = next;
    for (let probes = 0; found >= 0 && !sameView(this.#open[found].view, view); probes++)
      found = probes < MAX_PROBES ? this.#open[found].next : -1;
    if (found >= 0) return found;
    const first = this.copies.length;
    this.copies.addAll(view, elementBytes);
    const end = this.copies.length;
    const bytes = view.length * elementBytes;
    this.#byHash.set(hash, this.#open.length);
    return (
      this.#open.push({ first, end, bytes, view, next, isRead: false, tile: -1, piece: 0, offset: 0 }) - 1
    );
  }

  /** Returns the gathers, and starts afresh. */
  finish(): Gather[] {
    this.#byHash.clear();
    return this.#open.splice(0).map(closed);
  }
}

function closed({ first, end, bytes }: OpenGather): Gather {
  return { first, end, bytes };
}
