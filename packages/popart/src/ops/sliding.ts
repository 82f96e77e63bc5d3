/** What the operators that slide a kernel share: convolutions, pools, and their inverses. */
import { ceilDiv, show } from "@emu/poplar/internal";
import { MAX_WINDOW } from "@emu/popnn/internal";
import { attr, invalidAttribute } from "../opx/attributes.js";

export const slidingAttributes = { dilations: attr.ints(), pads: attr.ints(), strides: attr.ints() };

export const autoPad = attr.oneOf("NOTSET", "SAME_UPPER", "SAME_LOWER", "VALID");

type AutoPad = (typeof autoPad)["fallback"];

/** A list attribute of `length` entries, which are all `fallback` if it is absent or empty. */
export function listOf(
  name: string,
  given: readonly number[] | undefined,
  length: number,
  fallback: number,
  least = fallback,
): number[] {
  if (!given?.length) return new Array(length).fill(fallback);
  if (given.length !== length)
    throw invalidAttribute(name, `must have ${length} entries, but is ${show(given)}.`);
  if (given.some((value) => value < least || value > MAX_WINDOW))
    throw invalidAttribute(name, `must hold numbers from ${least} to ${MAX_WINDOW}, but is ${show(given)}.`);
  return [...given];
}

/** The part of `total` that goes first. SAME_UPPER puts an odd one last. */
export function leadingShare(total: number, mode: AutoPad): number {
  return mode === "SAME_UPPER" ? Math.floor(total / 2) : ceilDiv(total, 2);
}

/** The padding before and after an axis of `size`, for a kernel of `span`. Only NOTSET takes the `given` one. */
export function paddingOf(
  mode: AutoPad,
  given: readonly [number, number],
  size: number,
  span: number,
  stride: number,
): readonly [number, number] {
  if (mode === "NOTSET") return given;
  const total = mode === "VALID" ? 0 : Math.max(0, (ceilDiv(size, stride) - 1) * stride + span - size);
  const first = leadingShare(total, mode);
  return [first, total - first];
}
