/** Tells equal parts of a model by their contents: every Call in a file holds its own copy of the callee. */
import { getOrCreate } from "@emu/poplar/internal";
import { Literal, sameBytes } from "../tensors/literal.js";

/** A small constant is part of the text, or thousands of parts that differ only in such would be compared in turn. */
const MAX_BYTES_AS_TEXT = 128;

/** Plain data as text, with the bytes of its larger constants apart. */
export interface Contents {
  readonly text: string;
  readonly constants: readonly Uint8Array[];
}

export function contentsOf(part: unknown): Contents {
  const constants: Uint8Array[] = [];
  const text = JSON.stringify(part, (_, value: unknown) => {
    if (value instanceof Map) return [...value];
    if (value instanceof Literal) {
      if (value.bytes.length <= MAX_BYTES_AS_TEXT) return [String(value), value.bytes.join()];
      constants.push(value.bytes);
      return [String(value), value.bytes.length];
    }
    // JSON has no bigint, NaN, infinity or −0.
    if (typeof value === "bigint" || typeof value === "number")
      return Object.is(value, -0) ? "-0" : `${value}`;
    return value;
  });
  return { text, constants };
}

/** A map whose keys are equal if their contents are. */
export class ContentMap<V> {
  readonly #entries = new Map<string, { readonly constants: Contents["constants"]; readonly value: V }[]>();

  /** The value for `key`, from `make` if there is none. A new value is kept unless `keeps` refuses it. */
  getOrCreate(key: unknown, make: () => V, keeps = (_: V): boolean => true): V {
    const { text, constants } = contentsOf(key);
    const entries = getOrCreate(this.#entries, text, () => []);
    const found = entries.find((entry) =>
      entry.constants.every((bytes, i) => sameBytes(bytes, constants[i])),
    );
    if (found) return found.value;
    const value = make();
    if (keeps(value)) entries.push({ constants, value });
    return value;
  }
}
