import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type DataType, Literal, type TensorDeclaration } from "@emu/popart";
import { bytesOf, checkFits, toHostTensor, toLiteral } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { product, repeated, show } from "@emu/poplar/internal";
import type { FileClaims } from "../files/claims.js";
import { UsageError } from "../terminal/errors.js";
import type { Terminal } from "../terminal/terminal.js";
import { DATA_SET, type Found, findInFile, findInputs, inputsAre } from "./find-inputs.js";
import { randomTensor } from "./random-tensor.js";
import type { Feed } from "./summary.js";

/** What the command line says about a model's inputs. */
export interface FeedOptions {
  inputs?: string;
  input?: ReadonlyMap<string, string>;
  dim?: ReadonlyMap<string, number>;
}

function randomFeed({ name, type, dims }: TensorDeclaration, sizes: ReadonlyMap<string, number>): Feed {
  const bound = dims?.map((dim) => (typeof dim === "string" ? (sizes.get(dim) ?? dim) : dim));
  if (type && bound?.every((dim) => typeof dim === "number"))
    return { name, tensor: randomTensor(name, type, bound), source: "seeded random values" };
  const unbound = [...new Set(bound?.filter((dim) => typeof dim === "string"))];
  const advice =
    type && bound && !bound.includes(undefined)
      ? `its dims ${show(unbound)} are unbound. Bind each with --dim NAME=N, or give it a file`
      : "the model does not name all its dims. Give it a file";
  throw new PoplarError(
    "unbound-dim",
    `The input ${show(name)} has no file, and ${advice} with --input NAME=FILE.`,
  );
}

/** The folders that the inputs are from. A model may have no inputs, and `--inputs` still name a folder. */
export function foldersOf(feeds: readonly Feed[], { inputs }: FeedOptions): string[] {
  const named = inputs === undefined ? [] : [inputs, join(inputs, DATA_SET)];
  return [
    ...feeds.flatMap(({ path }) => (path === undefined ? [] : [dirname(path)])),
    ...named.filter((path) => existsSync(path) && statSync(path).isDirectory()),
  ];
}

/** Decodes an input's tensor as `type`, with a note of any conversion. */
export function readInput(
  name: string,
  type: DataType,
  { path, stored }: Found,
  terminal: Terminal,
): Literal {
  const { tensor, note, warning } = stored.read(type);
  const what = `The input ${show(name)} in ${show(path)}`;
  if (warning) terminal.tell(`warning: ${what}: ${warning}.`);
  if (note) terminal.tell(`note: ${what}: ${note}.`);
  return tensor;
}

function lacksBatch(tensor: Literal, dims: NonNullable<TensorDeclaration["dims"]>): boolean {
  return tensor.dims.length === dims.length - 1 && (dims[0] === 1 || typeof dims[0] !== "number");
}

/** The dimensions that come before a feed's or an output's own, each with what it counts. */
export type Lead = readonly (readonly [size: number, what: "batch" | "replica"])[];

/** `feeds` with the dimensions of `lead`. A feed that lacks the first of those is repeated along them. */
export function withLead(feeds: Feed[], inputs: readonly TensorDeclaration[], lead: Lead): Feed[] {
  return feeds.map((feed) => {
    const { name, tensor, source } = feed;
    const declared = inputs.find((input) => input.name === name)?.dims ?? tensor.dims;
    const missing = lead.filter((_, i) => i < lead.length - (tensor.dims.length - declared.length));
    if (missing.length === 0) return feed;
    const one = toLiteral(name, tensor);
    const sizes = missing.map(([size]) => size);
    const dims = [...sizes, ...one.dims];
    checkFits({ type: one.type, dims });
    const each = bytesOf(one.storage());
    const bytes = repeated(each, product(sizes) * each.length);
    return {
      ...feed,
      tensor: toHostTensor(new Literal(one.type, dims, bytes)),
      source: `${source}, for every ${missing.map(([, what]) => what).join(" and ")}`,
    };
  });
}

/** A feed for each input: from `--input`, or else from `--inputs`, or else random. */
export async function gatherFeeds(
  inputs: readonly TensorDeclaration[],
  options: FeedOptions,
  claims: FileClaims,
  terminal: Terminal,
): Promise<Feed[]> {
  const names = inputs.map(({ name }) => name);
  const explicit = options.input ?? new Map<string, string>();
  for (const name of explicit.keys())
    if (!names.includes(name))
      throw new UsageError("unknown-input", `The model has no input ${show(name)}.${inputsAre(name, names)}`);
  const found =
    options.inputs === undefined
      ? new Map<string, Found>()
      : await findInputs(names, options.inputs, new Set(explicit.keys()), (message) =>
          terminal.tell(`warning: ${message}`),
        );
  for (const [name, path] of explicit) {
    const file = await findInFile(name, path);
    const held = file.stored.name;
    if (held !== undefined && held !== name && names.includes(held))
      terminal.tell(`warning: ${show(path)} holds ${show(held)}, but is given for the input ${show(name)}.`);
    found.set(name, file);
  }
  claims.reads("--inputs", options.inputs);
  for (const [name, { path }] of found) claims.reads(`the input ${show(name)}`, path);

  const sizes = new Map(options.dim);
  const read = inputs.map(({ name, type = "float32", dims = [] }): Feed | undefined => {
    const file = found.get(name);
    if (!file) return undefined;
    let tensor = readInput(name, type, file, terminal);
    if (file.stored.mayLackBatch && lacksBatch(tensor, dims)) {
      tensor = tensor.reshape([1, ...tensor.dims]);
      terminal.tell(`note: The input ${show(name)} in ${show(file.path)}: read as a batch of one.`);
    }
    // A file may start with dimensions for the batches and the replicas.
    const own = tensor.dims.slice(Math.max(0, tensor.dims.length - dims.length));
    for (const [axis, dim] of dims.entries())
      if (typeof dim === "string" && !sizes.has(dim)) sizes.set(dim, own[axis] ?? 1);
    return { name, tensor: toHostTensor(tensor), source: `from ${file.path}`, path: file.path };
  });
  return inputs.map((input, i) => read[i] ?? randomFeed(input, sizes));
}
