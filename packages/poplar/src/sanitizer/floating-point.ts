/** A vertex made a NaN or an infinity if one comes out of it and none went in. */
import { MAILBOX, ROUNDED } from "../kernel/mailbox.js";
import { FLOAT, HALF } from "../target/type.js";
import { forEachRow } from "../vertex/codelet.js";
import type { FieldInfo, VertexType } from "../vertex/vertex-type.js";
import { type Extent, extentOf, type Fault } from "./faults.js";
import type { Shadow } from "./shadow.js";

type Special = "a NaN" | "an infinity" | "the largest half";
type Sightings = Partial<Record<Special, { readonly extent: Extent; readonly address: number }>>;

const INFINITY_BITS = { half: 0x7c00, float: 0x7f800000 };
const OVERFLOW_REMEDY = "A half holds at most 65504: scale the values down, or compute in float.";

function isFloat({ type }: FieldInfo): boolean {
  return type === FLOAT || type === HALF;
}

/** With nothing to compute from, a vertex that writes an infinity means to. */
function isFill({ fields }: VertexType): boolean {
  return fields.every((field) => field.access === "output" || (field.access === "state" && !isFloat(field)));
}

export class FloatingPointWatch {
  #given: Sightings = {};

  constructor(private readonly shadow: Shadow) {}

  enter({ fields }: VertexType, record: number): void {
    this.shadow.words[MAILBOX.rounded / 4] = 0;
    this.#given = this.#scan(
      record,
      fields.filter(({ access }) => access !== "output"),
    );
  }

  leave(type: VertexType, record: number): Fault | undefined {
    const code = "floating-point";
    const rounded = this.shadow.words[MAILBOX.rounded / 4];
    const made = this.#scan(
      record,
      type.fields.filter(({ access }) => access === "output" || access === "inout"),
    );
    if (rounded & ROUNDED.finite) {
      const place = made["an infinity"] ?? made["a NaN"] ?? made["the largest half"];
      return place
        ? { code, action: "writes", ...place, reason: "after a half overflow", remedy: OVERFLOW_REMEDY }
        : { code, action: "has a half overflow", remedy: OVERFLOW_REMEDY };
    }
    if (isFill(type)) return undefined;
    for (const special of ["a NaN", "an infinity"] as const) {
      // The saturating mode stores an infinity as the largest half.
      const saturated =
        special === "an infinity" && rounded & ROUNDED.infinite ? made["the largest half"] : undefined;
      const place = made[special] ?? saturated;
      if (place && !this.#given[special])
        return { code, action: `makes ${special} in`, ...place, reason: "though it was given none" };
    }
    return undefined;
  }

  /** The first special value of each kind that some fields hold. */
  #scan(record: number, fields: readonly FieldInfo[]): Sightings {
    const { shadow } = this;
    const { words } = shadow;
    const found: Sightings = {};
    for (const field of fields.filter(isFloat)) {
      const { size } = field.type;
      const isHalf = field.type === HALF;
      const infinity = isHalf ? INFINITY_BITS.half : INFINITY_BITS.float;
      const least = isHalf ? infinity - 1 : infinity;
      forEachRow(words, record, field, (begin, length, row) => {
        for (let address = begin, end = begin + length * size; address < end; address += size) {
          const word = words[address >>> 2];
          const magnitude = isHalf ? (word >>> (8 * (address & 2))) & 0x7fff : word & 0x7fffffff;
          if (magnitude < least || (field.access !== "state" && shadow.findUndefined(address, size) >= 0))
            continue;
          const special =
            magnitude > infinity ? "a NaN" : magnitude === infinity ? "an infinity" : "the largest half";
          found[special] ??= { extent: extentOf(field, row, begin, length), address };
        }
      });
    }
    return found;
  }
}
