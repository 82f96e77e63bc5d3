/** Reads `--data`, and holds its arrays to the model's inputs. */
import { extname } from "node:path";
import type { Literal, TensorDeclaration } from "@emu/popart";
import { PoplarError } from "@emu/poplar";
import { show, showShape } from "@emu/poplar/internal";
import { readInput } from "../run/feeds.js";
import { type Found, findInArchive } from "../run/find-inputs.js";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import type { TrainOptions } from "./options.js";

type Sizes = ReadonlyMap<string, number>;

export interface Samples {
  /** By input. A scalar has no samples, and is the same in every batch. */
  readonly arrays: ReadonlyMap<string, Literal>;
  readonly count: number;
  readonly batchSize: number;
}

function bound(input: TensorDeclaration, sizes: Sizes): TensorDeclaration {
  return {
    ...input,
    dims: input.dims?.map((dim) => (typeof dim === "string" ? (sizes.get(dim) ?? dim) : dim)),
  };
}

/** The first dimension, which every input that fixes it must agree on. */
function batchSizeOf(inputs: readonly TensorDeclaration[]): number {
  const firsts = inputs.map(({ name, dims }) => ({ name, size: dims?.[0] }));
  const [first, ...rest] = firsts.filter(({ size }) => typeof size === "number");
  if (!first) {
    const symbol = firsts.find(({ size }) => size !== undefined)?.size;
    throw new PoplarError(
      "unbound-dim",
      symbol === undefined
        ? "No input of the model sizes or names a first dimension, so there is no batch size. Export it with one."
        : `The batch size is the symbolic dim ${show(symbol)}, which is unbound. Bind it, as with --dim ${symbol}=32.`,
    );
  }
  const other = rest.find(({ size }) => size !== first.size);
  if (other)
    throw new PoplarError(
      "shape-mismatch",
      `The first dimension of each input is the batch, but ${show(first.name)} takes ${first.size} and ${show(other.name)} takes ${other.size}. Make them equal, or feed the model from a TrainingSession.`,
    );
  if (first.size === 0)
    throw new UsageError(
      "usage",
      `The batch size, from the input ${show(first.name)}, is 0. It must be at least 1.`,
    );
  return first.size as number;
}

function checkShape({ name, dims }: TensorDeclaration, array: Literal, path: string): void {
  if (!dims) return;
  const fits = (dim: unknown, axis: number): boolean =>
    axis === 0 || typeof dim !== "number" || dim === array.dims[axis];
  if (dims.length === array.dims.length && dims.every(fits)) return;
  const wanted = dims.map((dim, axis) => (axis === 0 ? "samples" : dim === undefined ? "?" : show(dim)));
  throw new PoplarError(
    "shape-mismatch",
    `The array for ${show(name)} in ${show(path)} is ${showShape(array.dims)}, but the model needs [${wanted.join(", ")}]. Reshape it.`,
  );
}

function countOf(arrays: Samples["arrays"], path: string): number {
  const [[name, first], ...rest] = [...arrays].filter(([, { dims }]) => dims.length > 0);
  for (const [other, { dims }] of rest)
    if (dims[0] !== first.dims[0])
      throw new PoplarError(
        "shape-mismatch",
        `In ${show(path)}, ${show(name)} has ${first.dims[0]} samples, but ${show(other)} has ${dims[0]}. Every array needs equally many.`,
      );
  return first.dims[0];
}

export async function readSamples(
  declared: readonly TensorDeclaration[],
  { data: path, dim = new Map() }: TrainOptions,
  terminal: Terminal,
): Promise<Samples> {
  if (extname(path).toLowerCase() !== ".npz")
    throw new UsageError("usage", `--data takes a .npz file, as numpy.savez writes, not ${show(path)}.`);
  const inputs = declared.map((input) => bound(input, dim));
  const batchSize = batchSizeOf(inputs);
  const names = inputs.map(({ name }) => name);
  const found = await findInArchive(names, path);
  const missing = names.filter((name) => !found.has(name));
  if (missing.length > 0)
    throw new PoplarError(
      "missing-input",
      `${show(path)} has no array for ${missing.map(show).join(", ")}. It needs one for each of the inputs ${show(names)}.`,
    );
  const arrays = new Map<string, Literal>();
  for (const input of inputs) {
    const { name, type = "float32" } = input;
    const array = readInput(name, type, found.get(name) as Found, terminal);
    checkShape(input, array, path);
    arrays.set(name, array);
  }
  return { arrays, count: countOf(arrays, path), batchSize };
}
