import { PoplarError } from "../base/errors.js";

/** A value that a `DebugInfo` can record: anything that JSON can hold. */
export type ProfileValue =
  string | number | boolean | null | readonly ProfileValue[] | { readonly [key: string]: ProfileValue };

const MAX_NESTING = 64;

/** A deep copy that survives JSON. What JSON cannot hold, such as NaN or a bigint, becomes text. */
export function copyValue(value: unknown, depth = 0): ProfileValue {
  if (value === null || value === undefined) return null;
  if (typeof value === "string" || typeof value === "boolean") return value;
  // Adding 0 turns −0 into 0, as JSON would.
  if (typeof value !== "object") return Number.isFinite(value) ? (value as number) + 0 : String(value);
  if (depth === MAX_NESTING)
    throw new PoplarError(
      "limit-exceeded",
      `A debug value nests more than ${MAX_NESTING} deep, or contains itself. Record a flatter one.`,
    );
  if (Array.isArray(value)) return Array.from(value, (item) => copyValue(item, depth + 1));
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyValue(item, depth + 1)]));
}
