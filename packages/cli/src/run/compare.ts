/** Holds a run's outputs to the `output_N` files beside its inputs. */
import { readdirSync } from "node:fs";
import { extname, join } from "node:path";
import type { Literal } from "@emu/popart";
import { isFloat, isNarrowFloat } from "@emu/popart/internal";
import { PoplarError, type Profile } from "@emu/poplar";
import { sameShape, show, showShape } from "@emu/poplar/internal";
import { reading, TENSOR_EXTENSIONS } from "../tensor-files/read.js";
import { UsageError } from "../terminal/errors.js";
import { rounded } from "../terminal/format.js";
import { type Found, findInFile } from "./find-inputs.js";
import { type Comparison, type OutputSummary, toJson } from "./summary.js";

const TOLERANCE = { floats: 0.001, halves: 0.01 };

/** The file for each output that has one, from the first of `folders` that has any. */
export async function findExpected(
  names: readonly string[],
  folders: readonly string[],
): Promise<Map<string, Found>> {
  const found = new Map<string, Found>();
  for (const folder of new Set(folders)) {
    for (const entry of reading(show(folder), () => readdirSync(folder)).sort()) {
      const position = /^output_(\d+)\.\w+$/.exec(entry)?.[1];
      if (position === undefined || !TENSOR_EXTENSIONS.includes(extname(entry).toLowerCase())) continue;
      const [name, path] = [names[Number(position)], join(folder, entry)];
      if (name === undefined)
        throw new PoplarError(
          "unknown-tensor",
          `${show(path)} is for no output: the model has ${names.length}, from output_0.`,
        );
      if (found.has(name))
        throw new PoplarError(
          "duplicate-name",
          `Both ${show(found.get(name)?.path)} and ${show(path)} are for the output ${show(name)}. Remove one.`,
        );
      found.set(name, await findInFile(name, path));
    }
    if (found.size > 0) return found;
  }
  throw new UsageError(
    "usage",
    `--compare needs files such as output_0.pb or output_0.npy beside the inputs, ${folders.length > 0 ? `and ${show(folders[0])} has none` : "so give --inputs"}.`,
  );
}

export function defaultTolerance({ variables }: Profile, outputs: Iterable<Literal>): number {
  const hasHalves =
    variables.some(({ type }) => type === "half") ||
    [...outputs].some(({ type }) => type === "float16" || type === "bfloat16");
  return TOLERANCE[hasHalves ? "halves" : "floats"];
}

/** A NaN or an infinity must be met by the same. */
function distance(got: number | bigint, want: number | bigint): number {
  if (got === want || Object.is(got, want)) return 0;
  const difference = Math.abs(Number((got as number) - (want as number)));
  return Number.isNaN(difference) ? Infinity : difference;
}

/** A file that lacks some of the `leading` dimensions, of batches and replicas, holds what each of those should give. */
export function compare(
  got: Literal,
  { path: file, stored }: Found,
  tolerance: number,
  leading: number,
): Comparison {
  // Reading floats at the output's own precision would hide a part of the error.
  const want = stored.read(isFloat(got.type) && !isNarrowFloat(got.type) ? "float64" : got.type).tensor;
  const lacking = Math.min(leading, Math.max(0, got.dims.length - want.dims.length));
  if (!sameShape(got.dims.slice(lacking), want.dims)) return { file, passed: false, dims: want.dims };
  const [gots, wants] = [got.values(), want.values()];
  let [error, scale] = [0, 0];
  for (let i = 0; i < gots.length; i++) {
    const wanted = wants[i % wants.length];
    error = Math.max(error, distance(gots[i], wanted));
    const size = Math.abs(Number(wanted));
    if (size > scale && size < Infinity) scale = size;
  }
  const allowed = tolerance * scale;
  return { file, passed: error <= allowed, error: toJson(error), allowed };
}

export function describeComparison({ file, passed, dims, error, allowed = 0 }: Comparison): string {
  const reason = dims
    ? `its shape is ${showShape(dims)}`
    : `the largest error is ${typeof error === "number" ? rounded(error) : error}, and ${rounded(allowed)} is allowed`;
  return `${passed ? "matches" : "differs from"} ${file}: ${reason}`;
}

export function throwIfAnyDiffer(outputs: readonly OutputSummary[]): void {
  const lines = outputs.flatMap(({ name, comparison }) =>
    comparison?.passed === false ? [`The output ${show(name)} ${describeComparison(comparison)}.`] : [],
  );
  if (lines.length > 0) throw new PoplarError("outputs-differ", lines.join("\n"));
}
