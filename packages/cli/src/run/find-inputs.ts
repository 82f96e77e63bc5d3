/** Which file holds which input. */
import { readdirSync, statSync } from "node:fs";
import { extname, join, parse } from "node:path";
import { PoplarError } from "@emu/poplar";
import { didYouMean, show } from "@emu/poplar/internal";
import { distinctStems } from "../tensor-files/file-names.js";
import { openTensorFile, reading, type StoredTensor, TENSOR_EXTENSIONS } from "../tensor-files/read.js";
import { UsageError } from "../terminal/errors.js";

/** A tensor that is yet to be decoded, and the path that it is from. */
export interface Found {
  path: string;
  stored: StoredTensor;
}

export const DATA_SET = "test_data_set_0";

/** The end of a message about a name that is no input's. */
export function inputsAre(name: string, names: readonly string[], candidates = names): string {
  return names.length === 0
    ? " It has no inputs."
    : ` Its inputs are ${show(names)}.${didYouMean(name, candidates)}`;
}

/** Finds the input that a file or an array is for: by its name, by the name that `--outputs` gives, or by position. */
function matcher(names: readonly string[], byPosition = false): (stem: string) => string | undefined {
  const stems = distinctStems(names);
  return (stem) => {
    const position = Number(/^(?:input|arr)_(\d+)$/.exec(stem)?.[1]);
    if (byPosition && position >= 0) return names[position];
    if (names.includes(stem)) return stem;
    return names[stems.indexOf(stem.normalize())] ?? names[position];
  };
}

/** Keras names its inputs `input_1` and so on, but in ONNX's test layout those are positions, from 0. */
function isNumbered(names: readonly string[], files: readonly string[]): boolean {
  return names.includes("input_0")
    ? files.includes("input_0.pb")
    : files.some((file) => file.startsWith("input_0."));
}

/** The tensor for the input `name` in a file that was given for it alone. */
export async function findInFile(name: string, path: string): Promise<Found> {
  const tensors = await openTensorFile(path);
  const stored = tensors.length === 1 ? tensors[0] : tensors.find((tensor) => tensor.name === name);
  if (stored) return { path, stored };
  const held = show(tensors.map((tensor) => tensor.name));
  throw new PoplarError("missing-input", `${show(path)} has no array named ${show(name)}. It holds ${held}.`);
}

function twice(name: string, first: unknown, second: unknown): PoplarError {
  return new PoplarError(
    "duplicate-name",
    `Both ${show(first)} and ${show(second)} are for the input ${show(name)}. Remove one.`,
  );
}

/** Matches a file's named arrays to inputs. `onUnused` hears of each that is for none. */
function matchArrays(
  names: readonly string[],
  path: string,
  arrays: readonly StoredTensor[],
  onUnused: (stem: string) => void,
): Map<string, Found> {
  const inputOf = matcher(names);
  const found = new Map<string, Found>();
  for (const stored of arrays) {
    const stem = stored.name ?? "";
    const name = inputOf(stem);
    if (name === undefined) onUnused(stem);
    else if (found.has(name)) throw twice(name, found.get(name)?.stored.name, stem);
    else found.set(name, { path, stored });
  }
  return found;
}

function notTaken(path: string, stem: string, names: readonly string[]): PoplarError {
  return new PoplarError(
    "unknown-input",
    `${show(path)} holds ${show(stem)}, which the model does not take.${inputsAre(stem, names)}`,
  );
}

/** An array that is for no input is an error. */
export async function findInArchive(names: readonly string[], path: string): Promise<Map<string, Found>> {
  return matchArrays(names, path, await openTensorFile(path), (stem) => {
    throw notTaken(path, stem, names);
  });
}

/** A tokenizer gives more keys than many models take, so those get only a warning, unless no key is for an input. */
function findInObject(
  names: readonly string[],
  path: string,
  arrays: readonly StoredTensor[],
  skipped: ReadonlySet<string>,
  warn: (message: string) => void,
): Map<string, Found> {
  const unused: string[] = [];
  const found = matchArrays(names, path, arrays, (stem) => unused.push(stem));
  const missing = names.filter((name) => !found.has(name) && !skipped.has(name));
  if (unused.length > 0 && found.size === 0) throw notTaken(path, unused[0], names);
  if (unused.length > 0)
    warn(
      `The model has no input for ${show(unused)} in ${show(path)}.${inputsAre(unused[0], names, missing)}`,
    );
  if (missing.length > 0) warn(`${show(path)} has no key for ${show(missing)}, so random values stand in.`);
  return found;
}

async function findInFolder(
  names: readonly string[],
  folder: string,
  skipped: ReadonlySet<string>,
  warn: (message: string) => void,
): Promise<Map<string, Found>> {
  const entries = reading(show(folder), () => readdirSync(folder)).sort();
  const inputOf = matcher(names, isNumbered(names, entries));
  const found = new Map<string, Found>();
  const unused: string[] = [];
  for (const entry of entries.filter((file) => TENSOR_EXTENSIONS.includes(extname(file).toLowerCase()))) {
    const stem = entry.slice(0, -extname(entry).length);
    const [name, path] = [inputOf(stem), join(folder, entry)];
    if (name === undefined) {
      if (!/^output_\d+$|^\./.test(stem)) unused.push(entry);
    } else if (found.has(name)) throw twice(name, found.get(name)?.path, path);
    else if (!skipped.has(name)) found.set(name, await findInFile(name, path));
  }
  if (found.size === 0 && entries.includes(DATA_SET))
    return findInFolder(names, join(folder, DATA_SET), skipped, warn);
  if (unused.length > 0)
    warn(
      `The model has no input for ${show(unused)} in ${show(folder)}.${inputsAre(parse(unused[0]).name, names)}`,
    );
  return found;
}

/** The tensors that `--inputs` holds for the model's inputs, other than those in `skipped`. */
export async function findInputs(
  names: readonly string[],
  path: string,
  skipped: ReadonlySet<string>,
  warn: (message: string) => void,
): Promise<Map<string, Found>> {
  if (statSync(path).isDirectory()) return findInFolder(names, path, skipped, warn);
  const extension = extname(path).toLowerCase();
  if (extension === ".npz") return findInArchive(names, path);
  if (extension === ".json") {
    const arrays = await openTensorFile(path);
    if (arrays.every(({ name }) => name !== undefined))
      return findInObject(names, path, arrays, skipped, warn);
    // A file that was meant as an object, and is not JSON, gets the error that says where.
    arrays[0].read("float64");
  }
  throw new UsageError(
    "usage",
    `--inputs takes a folder, a .npz file or a .json file that holds an object. For one tensor, use --input NAME=FILE.${inputsAre("", names)}`,
  );
}
