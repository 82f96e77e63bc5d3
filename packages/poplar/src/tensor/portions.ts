import { spansOf } from "../base/arithmetic.js";
import type { Tensor } from "./tensor.js";

const PORTION_BYTES = 2 ** 26;

/** A tensor's elements in order, in parts that the host can easily hold. A tensor that spans IPUs may be larger than any array. */
export function inPortions(tensor: Tensor): Tensor[] {
  const [length, each] = [tensor.numElements(), PORTION_BYTES / tensor.type.size];
  if (length <= each) return [tensor];
  const flat = tensor.flatten();
  return spansOf(length, each).map((span) => flat.slice(...span));
}
