import { getOrCreate } from "@emu/poplar/internal";
import { Literal } from "../tensors/literal.js";

/** Text that is equal for equal parts of a model. `describe` says what stands for a constant's bytes. */
export function describeContents(part: unknown, describe: (bytes: Uint8Array) => string): string {
  return JSON.stringify(part, (_, value: unknown) => {
    if (value instanceof Map) return [...value];
    if (value instanceof Literal) return [String(value), describe(value.bytes)];
    // JSON has no bigint, NaN, infinity or −0.
    if (typeof value === "bigint" || typeof value === "number")
      return Object.is(value, -0) ? "-0" : `${value}`;
    return value;
  });
}

const keys = new WeakMap<object, string>();

/** Tells equal attributes by their contents, since every Call in a file holds its own copy of the callee. */
export function contentKey(attributes: object): string {
  return getOrCreate(keys, attributes, () =>
    describeContents(attributes, (bytes) => new TextDecoder("latin1").decode(bytes)),
  );
}
