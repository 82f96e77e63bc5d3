import { sum } from "../base/arithmetic.js";
import { nodeProcess } from "../base/node.js";
import { SUSPECTS, SUSPECTS_WORD, type Suspect } from "../kernel/suspects.js";
import type { Crossing } from "../link/crossing.js";
import type { Linked } from "../link/link.js";
import { MOVE } from "../link/move-table.js";
import type { Moves } from "../link/moves.js";
import type { RoundingMode } from "../vertex/rounding.js";
import { type HostCopy, hostCopier } from "./host-copy.js";
import { ImageRuntime, type RuntimeOptions, WORK } from "./image-runtime.js";
import type { PrintedLine } from "./loaded-binary.js";
import { hostThreads } from "./threads/pool.js";
import { Transfers } from "./transfers.js";

/** More threads than this gain little on steps as short as an IPU's. */
const MAX_DEFAULT_THREADS = 8;
/** Up to here a loop is quicker than making a view to copy from. */
const FEW_BYTES = 64;
const NO_SUSPECTS: readonly Suspect[] = [];

function chooseThreads(linked: Linked, { threads, checks }: RuntimeOptions): number {
  if (checks || !nodeProcess) return 1;
  if (threads !== undefined) return threads;
  const tables = linked.computeSets.flatMap(({ before, whole, vertices, after }) => [
    ...before.tables,
    ...after.tables,
    ...whole,
    ...vertices.filter(({ type }) => type.codelet.language === "wasm"),
  ]);
  const work = sum(tables.map((table) => (table.work >= WORK.table ? table.work : 0)));
  return work >= WORK.engine ? Math.min(hostThreads(), MAX_DEFAULT_THREADS) : 1;
}

/** One replica's memories, and the moves between them. */
export class Runtime {
  /** One for each image of the layout. */
  readonly images: readonly ImageRuntime[];
  readonly transfers: Transfers;
  /** The lines of vertices that have yet to be shown. */
  readonly printed: PrintedLine[] = [];
  readonly #copy: HostCopy;

  constructor(linked: Linked, options: RuntimeOptions) {
    const threads = chooseThreads(linked, options);
    this.images = linked.layout.images.map(
      (image) => new ImageRuntime(linked, image, threads, this.printed, options),
    );
    this.#copy = hostCopier(threads > 1);
    this.transfers = new Transfers(this, this.#copy);
  }

  /** From now on, time in a kernel makes it hot. Loading does not, since it happens once and waits mostly for memory. */
  startTiming(): void {
    for (const image of this.images) image.isTiming = true;
  }

  /** Changes how later vertices round. */
  setRounding(mode: Partial<RoundingMode>): void {
    for (const image of this.images) image.setRounding(mode);
  }

  /** What vertices have flagged since the last call. */
  takeSuspects(): readonly Suspect[] {
    let kinds = NO_SUSPECTS;
    for (const { bytes, words } of this.images) {
      if (words[SUSPECTS_WORD] === 0) continue;
      const known = kinds;
      kinds = (Object.keys(SUSPECTS) as Suspect[]).filter(
        (kind) => bytes[SUSPECTS[kind]] !== 0 || known.includes(kind),
      );
      words[SUSPECTS_WORD] = 0;
    }
    return kinds;
  }

  /** Makes some moves, with a base added to the address at each end. */
  move({ tables, crossings }: Moves, fromBase = 0, toBase = 0): void {
    for (let i = 0; i < tables.length; i++) this.images[tables[i].image].move(tables[i], fromBase, toBase);
    for (let i = 0; i < crossings.length; i++) this.#cross(crossings[i], fromBase, toBase);
  }

  dispose(): void {
    for (const image of this.images) image.dispose();
  }

  #cross(crossing: Crossing, fromBase: number, toBase: number): void {
    const { fromGate, toGate, longRuns, parcels } = crossing;
    const [sender, receiver] = [this.images[crossing.from], this.images[crossing.to]];
    for (const { pack, unpack, bytes } of parcels) {
      sender.move(pack, fromBase, 0);
      this.#carry(sender.bytes, fromGate, receiver.bytes, toGate, bytes);
      receiver.move(unpack, 0, toBase);
    }
    for (let at = 0; at < longRuns.length; at += MOVE.words) {
      const word = (column: number): number => longRuns[at + column];
      for (let outer = 0; outer < word(MOVE.outer); outer++)
        for (let inner = 0; inner < word(MOVE.inner); inner++) {
          const from = word(MOVE.from) + outer * word(MOVE.outerFrom) + inner * word(MOVE.innerFrom);
          const to = word(MOVE.to) + outer * word(MOVE.outerTo) + inner * word(MOVE.innerTo);
          // Addresses wrap as the copy kernel's do.
          this.#carry(
            sender.bytes,
            (fromBase + from) >>> 0,
            receiver.bytes,
            (toBase + to) >>> 0,
            word(MOVE.run),
          );
        }
    }
  }

  #carry(source: Uint8Array, from: number, target: Uint8Array, to: number, bytes: number): void {
    if (bytes > FEW_BYTES) this.#copy(target, source.subarray(from, from + bytes), to);
    else for (let i = 0; i < bytes; i++) target[to + i] = source[from + i];
  }
}
