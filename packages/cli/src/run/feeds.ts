import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import type { DataType, Literal, TensorDeclaration } from "@emu/popart";
import { toHostTensor } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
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
  const { tensor, note } = stored.read(type);
  if (note) terminal.tell(`note: The input ${show(name)} in ${show(path)}: ${note}.`);
  return tensor;
}

/** A feed for each input: from `--input`, or else from `--inputs`, or else random. */
export async function gatherFeeds(
  inputs: readonly TensorDeclaration[],
  options: FeedOptions,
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
  for (const [name, path] of explicit) found.set(name, await findInFile(name, path));

  const sizes = new Map(options.dim);
  const read = inputs.map(({ name, type = "float32", dims = [] }): Feed | undefined => {
    const file = found.get(name);
    if (!file) return undefined;
    const tensor = readInput(name, type, file, terminal);
    for (const [axis, dim] of dims.entries())
      if (typeof dim === "string" && !sizes.has(dim)) sizes.set(dim, tensor.dims[axis] ?? 1);
    return { name, tensor: toHostTensor(tensor), source: `from ${file.path}`, path: file.path };
  });
  return inputs.map((input, i) => read[i] ?? randomFeed(input, sizes));
}
