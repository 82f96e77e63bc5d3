/** Checks and precautions that the slicing ops share. */
import { type DebugInfo, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, show, showShape } from "@emu/poplar/internal";
import { duplicate } from "@emu/poputil";

export function checkRank(api: string, name: string, t: Tensor, least: number, most = least): void {
  if (t.rank() >= least && t.rank() <= most) return;
  const rank = most > least ? `at least ${least}` : least;
  throw new PoplarError("shape-mismatch", `${api}: ${name} is ${t}, but its rank must be ${rank}.`);
}

/** Checks that `dims` is a list of different dimensions of a tensor of rank `rank`. */
export function checkDims(api: string, name: string, dims: readonly number[], rank: number): void {
  if (!Array.isArray(dims) || new Set(dims).size < dims.length)
    throw new PoplarError(
      "invalid-argument",
      `${api}: ${name} must be an array with no repeats, but is ${show(dims)}.`,
    );
  for (const dim of dims) checkInteger(`${api}: each of ${name}`, dim, 0, rank - 1, "invalid-index");
}

/** Checks that a tensor of `shape` has a slice of `sizes` in `dims`, and returns the slice's shape. */
export function checkSlice(
  api: string,
  shape: readonly number[],
  dims: readonly number[],
  sizes: readonly number[],
): number[] {
  checkDims(api, "dims", dims, shape.length);
  if (!Array.isArray(sizes) || sizes.length !== dims.length)
    throw new PoplarError(
      "argument-count",
      `${api}: dims is ${show(dims)}, so sizes must be as long, not ${show(sizes)}.`,
    );
  for (const [i, dim] of dims.entries())
    checkInteger(
      `${api}: the size in dimension ${dim} of ${showShape(shape)}`,
      sizes[i],
      0,
      shape[dim],
      "shape-mismatch",
    );
  return shape.map((size, dim) => sizes[dims.indexOf(dim)] ?? size);
}

/** `input`, or a copy if writing to `output` would change it: an op reads its inputs as they were before it. */
export function apartFrom(
  graph: Graph,
  input: Tensor,
  output: Tensor,
  prog: Sequence,
  debug: DebugInfo,
): Tensor {
  return input.intersectsWith(output) ? duplicate(graph, input, prog, debug.child("snapshot")) : input;
}

/** Quarters can be moved, but not compared or computed with. */
export function checkArithmetic(api: string, name: string, t: Tensor): void {
  if (t.hasMetadata())
    throw new PoplarError("unsupported-type", `${api}: ${name} is ${t}. Cast it to half first.`);
}
