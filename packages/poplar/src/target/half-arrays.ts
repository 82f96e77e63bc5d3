import type { Float16Array } from "@petamoriken/float16";
import { checkInstance, checkInteger, PoplarError, show } from "../base/errors.js";
import { halfToNumber, numberToHalf } from "./half.js";
import { type HostArray, isHostData, sharedBytes } from "./host-data.js";
import { Target } from "./target.js";
import { HALF } from "./type.js";

type Halves = Uint16Array | Float16Array;
type Floats = Float32Array | number[];

/**
 * The bits of an array of halves, in the same memory. The emulator's `Float16Array` is no native view, so this is what
 * `fs.writeFileSync`, `structuredClone` and the like take.
 */
export function halfBits(halves: HostArray | Float64Array): Uint16Array {
  const bytes = isHostData(halves) && sharedBytes("halfBits' array", HALF, halves);
  if (bytes) return new Uint16Array(bytes.buffer, bytes.byteOffset, halves.length);
  throw new PoplarError("invalid-argument", `halfBits takes a Float16Array, not ${show(halves)}.`);
}

/** Checks the arguments, and returns the halves as bits. */
function bitsOf(api: string, target: Target, floats: Floats, halves: Halves, count: number): Uint16Array {
  checkInstance(`${api}'s target`, target, Target);
  const bytes = isHostData(floats) && sharedBytes(`${api}'s array of halves`, HALF, halves);
  if (!bytes)
    throw new PoplarError(
      "invalid-argument",
      `${api} takes an array of floats and a typed array of halves, not ${show(floats)} and ${show(halves)}.`,
    );
  checkInteger(`${api}'s count`, count, 0, Math.min(floats.length, halves.length));
  return new Uint16Array(bytes.buffer, bytes.byteOffset, count);
}

/** Rounds floats to halves on the host, to nearest even. */
export function copyFloatToDeviceHalf(
  target: Target,
  source: Floats,
  destination: Halves,
  count = source.length,
): void {
  const bits = bitsOf("copyFloatToDeviceHalf", target, source, destination, count);
  for (let i = 0; i < count; i++) bits[i] = numberToHalf(source[i]);
}

/** Widens halves to floats on the host. */
export function copyDeviceHalfToFloat(
  target: Target,
  source: Halves,
  destination: Floats,
  count = source.length,
): void {
  const bits = bitsOf("copyDeviceHalfToFloat", target, destination, source, count);
  for (let i = 0; i < count; i++) destination[i] = halfToNumber(bits[i]);
}
