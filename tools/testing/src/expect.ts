import { fail } from "node:assert";
import { PoplarError } from "@emu/poplar";

/** Throws unless each |got − want| ≤ absolute + relative · |want|. NaN equals NaN, and infinities must match. */
export function expectClose(
  got: ArrayLike<number>,
  want: ArrayLike<number>,
  relative: number,
  absolute = 0,
): void {
  if (got.length !== want.length) fail(`Got ${got.length} elements, but wanted ${want.length}.`);
  for (let i = 0; i < want.length; i++) {
    const close = Number.isFinite(want[i])
      ? Math.abs(got[i] - want[i]) <= absolute + relative * Math.abs(want[i])
      : Object.is(got[i], want[i]);
    if (!close) fail(`Element ${i} is ${got[i]}, but should be ${want[i]}.`);
  }
}

/** The `PoplarError` that `action` throws. Anything else fails the test. */
export function thrownBy(action: () => unknown): PoplarError {
  try {
    action();
  } catch (error) {
    if (error instanceof PoplarError) return error;
    throw error;
  }
  return fail("Nothing was thrown.");
}
