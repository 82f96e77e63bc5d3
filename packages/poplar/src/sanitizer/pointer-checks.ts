/**
 * The checked form of compiled code, which has raw pointers. Edges lie side by side in a tile, so an address alone
 * cannot tell an overrun of one from a use of the next. The code therefore gets made-up addresses, far apart and above
 * all real memory, and has each one turned into a real address as it uses it.
 */
import { lastAtMost, roundUp, sum } from "../base/arithmetic.js";
import { PoplarError, show } from "../base/errors.js";
import { ACCESS, MAILBOX } from "../kernel/mailbox.js";
import { POINTER_ACCESS } from "../vertex/binary.js";
import { forEachRow } from "../vertex/codelet.js";
import type { FieldInfo } from "../vertex/vertex-type.js";
import { type Extent, extentOf } from "./faults.js";
import { type Rules, verbOf } from "./rules.js";

/** The made-up addresses of an edge or a row; or of a list's own (address, length) pairs, which point to `rows`. */
interface Window {
  readonly extent: Extent;
  readonly rows: readonly Window[] | undefined;
  start: number;
}

/** An access may go ahead at `address`. With no `extent`, that is not tile memory. */
interface Target {
  readonly address: number;
  readonly extent?: Extent;
}

/** A made-up address is as aligned as the real one, up to this. */
const ALIGN = 1024;
const PAIR_BYTES = 8;
const REFUSED = 0;

const sizeOf = ({ extent, rows }: Window): number =>
  rows ? rows.length * PAIR_BYTES : extent.end - extent.begin;

const accessKind = (bits: number): number =>
  (bits & POINTER_ACCESS.write ? ACCESS.write : ACCESS.read) |
  (bits & POINTER_ACCESS.handshake ? ACCESS.handshake : 0);

export class PointerChecks {
  #windows: Window[] = [];
  /** For each window, the lowest address that is taken to be meant for it. */
  #borders: number[] = [];
  #byField: Window[] = [];

  constructor(private readonly rules: Rules) {}

  /** What the code imports. A pointer to its own stack or static data comes with `isOwn`, or not at all. */
  imports(): Record<string, (...args: number[]) => unknown> {
    return {
      mapEdges: () => this.#mapEdges(),
      pointerTo: (field) => this.#byField[field].start,
      resolve: (site, bits, pointer, bytes, align) =>
        this.#resolve(site, accessKind(bits), pointer, bytes, align)?.address ?? REFUSED,
      copy: (site, to, toIsOwn, from, fromIsOwn, bytes) =>
        this.#copy(site, to, toIsOwn, from, fromIsOwn, bytes >>> 0),
      resume: (launch) => this.rules.resume(launch),
      handshake: (bits, pointer, bytes) => this.rules.handshake(accessKind(bits), pointer >>> 0, bytes),
      isUnset: (field) => this.rules.isUnset(this.rules.records.type.fields[field]),
      useState: (site, bits, field) => {
        this.rules.site = site;
        this.rules.useState(this.rules.records.type.fields[field], accessKind(bits));
      },
      halfOverflow: (value) => this.rules.halfOverflow(value),
      escape: (site, pointer) => this.#escape(site, pointer >>> 0),
    };
  }

  #mapEdges(): void {
    const { records, record, shadow } = this.rules;
    const windows: Window[] = [];
    const add = (extent: Extent, rows?: Window[]): Window =>
      windows[windows.push({ extent, rows, start: 0 }) - 1];
    this.#byField = records.type.fields.map((field) => {
      const rows: Window[] = [];
      forEachRow(shadow.words, record, field, (address, length, row) =>
        rows.push(add(extentOf(field, row, address, length))),
      );
      return field.form === "list" ? add(extentOf(field, undefined, 0, 0), rows) : rows[0];
    });
    let top = roundUp(shadow.bytes.length, ALIGN);
    const room = 2 ** 32 - top - sum(windows.map((window) => roundUp(sizeOf(window), ALIGN) + ALIGN));
    const margin = Math.floor(room / windows.length / 2 / ALIGN) * ALIGN;
    if (margin <= 0)
      throw new PoplarError(
        "limit-exceeded",
        `The vertex ${show(records.type.name)} has too many rows to check. Connect fewer to each vertex, or run without check.`,
      );
    this.#windows = windows;
    this.#borders = windows.map((window) => {
      const border = top;
      window.start = border + margin + (window.extent.begin % ALIGN);
      top = roundUp(window.start + sizeOf(window), ALIGN) + margin;
      return border;
    });
  }

  /** The window that a pointer is meant for, and its offset there. The C library hands back real addresses. */
  #find(pointer: number): [Window, number] | undefined {
    if (pointer >= this.#borders[0]) {
      const window = this.#windows[lastAtMost(this.#borders, pointer)];
      return [window, pointer - window.start];
    }
    const real = this.#windows.find(({ extent }) => pointer >= extent.begin && pointer < extent.end);
    return real && [real, pointer - real.extent.begin];
  }

  #resolve(site: number, kind: number, pointer: number, bytes: number, align: number): Target | undefined {
    const { rules } = this;
    rules.site = site;
    const found = this.#find(pointer >>> 0);
    if (!found) {
      rules.report({
        code: "out-of-bounds",
        action: `${verbOf(kind)} through ${pointer === 0 ? "a null pointer" : "a pointer that is in none of its fields, its stack or its static data"}`,
        remedy: "Check where the pointer comes from.",
      });
      return undefined;
    }
    const [{ extent, rows }, offset] = found;
    if (rows) return this.#pairOf(extent.field, rows, offset, bytes);
    const address = extent.begin + offset;
    // This stands for a vector of which one lane is used.
    if (bytes === 0 && address % align !== 0) rules.misaligned(verbOf(kind), extent, address, align);
    return rules.pointerAccess(extent, kind, address, bytes >>> 0, align) ? { address, extent } : undefined;
  }

  /** A list's pairs hold real addresses, so the code reads a copy of the one that it wants. */
  #pairOf(field: FieldInfo, rows: readonly Window[], offset: number, bytes: number): Target | undefined {
    const index = Math.floor(offset / PAIR_BYTES);
    const row = rows[index];
    if (!row || (offset % PAIR_BYTES) + bytes > PAIR_BYTES) {
      this.rules.missingRow(field, index, rows.length);
      return undefined;
    }
    const { words } = this.rules.shadow;
    words[MAILBOX.pair / 4] = row.start;
    words[MAILBOX.pair / 4 + 1] = sizeOf(row) / field.type.size;
    return { address: MAILBOX.pair + (offset % PAIR_BYTES) };
  }

  #copy(site: number, to: number, toIsOwn: number, from: number, fromIsOwn: number, bytes: number): void {
    const { rules } = this;
    const { shadow } = rules;
    const locate = (kind: number, pointer: number, isOwn: number): Target | undefined =>
      isOwn ? { address: pointer >>> 0 } : this.#resolve(site, ACCESS.copy | kind, pointer, bytes, 1);
    const hasShadow = ({ extent }: Target): boolean =>
      extent !== undefined && extent.field.access !== "state";
    const source = locate(ACCESS.read, from, fromIsOwn);
    const destination = locate(ACCESS.write, to, toIsOwn);
    if (!destination) return;
    if (source) shadow.bytes.copyWithin(destination.address, source.address, source.address + bytes);
    else shadow.bytes.fill(0, destination.address, destination.address + bytes);
    if (!source || !hasShadow(source)) {
      if (hasShadow(destination)) shadow.define(destination.address, bytes);
    } else if (hasShadow(destination)) shadow.copy(destination.address, source.address, bytes);
    // The stack has no shadow to carry them to. A struct may have padding, so only a copy of nothing at all is a read.
    else if (shadow.holdsNothing(source.address, bytes))
      rules.access(source.extent as Extent, ACCESS.read, source.address, bytes, 1);
  }

  /** A pointer is passed to the C library, which is not checked, and may write all that follows it. */
  #escape(site: number, pointer: number): number {
    const found = pointer >= this.#borders[0] ? this.#find(pointer) : undefined;
    if (!found) return pointer;
    const [window, offset] = found;
    const { extent } = window;
    if (window.rows || offset < 0 || offset > sizeOf(window))
      return this.#resolve(site, ACCESS.read, pointer, 1, 1)?.address ?? REFUSED;
    if (!extent.isReadOnly && extent.field.access !== "state")
      this.rules.shadow.define(extent.begin + offset, sizeOf(window) - offset);
    return extent.begin + offset;
  }
}
