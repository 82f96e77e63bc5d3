import type { HostTensor } from "@emu/popart";
import { halfToNumber } from "@emu/poplar/internal";
import type { Tensors } from "./reference.js";

/** A float may be off by `absolute + relative·|want| + ofLargest·max|want|`. Other types match exactly. */
export interface Tolerance {
  absolute: number;
  relative?: number;
  ofLargest?: number;
}

/** The elements as numbers, with halves widened. */
export function valuesOf({ type, data }: HostTensor): ArrayLike<number | bigint> {
  if (type !== "float16") return data;
  const bits = new Uint16Array(data.buffer, data.byteOffset, data.length);
  return Float32Array.from(bits, halfToNumber);
}

/** Says how `got` differs from `want`, or returns `undefined` if it does not. NaN equals NaN. */
export function difference(got: HostTensor, want: HostTensor, tolerance: Tolerance): string | undefined {
  const describe = (t: HostTensor): string => `${t.type}[${t.dims}]`;
  if (describe(got) !== describe(want)) return `is ${describe(got)}, not ${describe(want)}`;
  const [actual, expected] = [valuesOf(got), valuesOf(want)];
  const isFloat = ["float16", "float32", "float64"].includes(want.type);
  let largest = 0;
  for (let i = 0; isFloat && i < expected.length; i++)
    if (Number.isFinite(expected[i])) largest = Math.max(largest, Math.abs(expected[i] as number));
  const { absolute, relative = 0, ofLargest = 0 } = tolerance;
  const isClose = (a: number, b: number): boolean =>
    Number.isFinite(b)
      ? Math.abs(a - b) <= absolute + relative * Math.abs(b) + ofLargest * largest
      : Object.is(a, b);
  let [wrong, first] = [0, 0];
  for (let i = expected.length - 1; i >= 0; i--) {
    if (isFloat ? isClose(actual[i] as number, expected[i] as number) : actual[i] === expected[i]) continue;
    wrong++;
    first = i;
  }
  if (wrong === 0) return undefined;
  return `has ${wrong} of ${expected.length} wrong: [${first}] is ${actual[first]}, not ${expected[first]}`;
}

/** The first difference among the outputs in `want`. */
export function firstDifference(got: Tensors, want: Tensors, tolerance: Tolerance): string | undefined {
  for (const [name, expected] of Object.entries(want)) {
    const found = got[name] ? difference(got[name], expected, tolerance) : "is missing";
    if (found) return `${name} ${found}`;
  }
  return undefined;
}
