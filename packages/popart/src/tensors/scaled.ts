/** Float weights that are other weights times a factor for each channel. A cache keeps the factors, not the products. */
import { bytesOf } from "./literal.js";

export interface Scaling {
  /** The bytes of every float, or of one that stands for all. */
  readonly source: Uint8Array;
  readonly factors: Float64Array;
}

const scalings = new WeakMap<Uint8Array, Scaling>();

/** A function of its own, so that the loop is optimised once and not again inside each convolution's loop. */
function multiply(values: Float32Array, begin: number, end: number, factor: number): void {
  for (let i = begin; i < end; i++) values[i] *= factor;
}

export function scaleInto(values: Float32Array, { source, factors }: Scaling): Uint8Array {
  const bytes = bytesOf(values);
  bytes.set(source);
  if (source.length < bytes.length) values.fill(values[0]);
  const perChannel = (values.length / factors.length) | 0;
  for (let c = 0; c < factors.length; c++) multiply(values, c * perChannel, (c + 1) * perChannel, factors[c]);
  return bytes;
}

/** The bytes of `length` floats. */
export function scaled(length: number, scaling: Scaling): Uint8Array {
  const bytes = scaleInto(new Float32Array(length), scaling);
  scalings.set(bytes, scaling);
  return bytes;
}

/** How `scaled` made these bytes, if it did. */
export function scalingOf(bytes: Uint8Array): Scaling | undefined {
  return scalings.get(bytes);
}
