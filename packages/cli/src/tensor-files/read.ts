import { readFileSync, statSync } from "node:fs";
import { extname } from "node:path";
import type { DataType } from "@emu/popart";
import { decodeTensorProto, toLiteral } from "@emu/popart/internal";
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { type Converted, convert, fromValues } from "./convert.js";
import { type JsonTensor, listJson } from "./json.js";
import { invalidFile, MAX_TENSOR_BYTES } from "./limits.js";
import { isNpy, readNpy } from "./npy.js";

/** The kinds of tensor file. */
export const TENSOR_EXTENSIONS = [".npy", ".npz", ".pb", ".json"];

/** A tensor of a file. It is decoded once its type is known, since JSON has no types of its own. */
export interface StoredTensor {
  /** Its name in an archive, or its key in a JSON object. */
  name?: string;
  /** A tokenizer gives one text's arrays no dimension for the batch. */
  mayLackBatch?: boolean;
  read(type: DataType): Converted;
}

/** Runs `action`, and says in any error that it raises which file was being read. */
export function reading<T>(what: string, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    if (cause instanceof PoplarError)
      throw new PoplarError(cause.code, `Cannot use ${what}. ${cause.message}`, { cause });
    const { syscall, code } = cause as NodeJS.ErrnoException;
    if (syscall)
      throw new PoplarError("read-failed", `Cannot read ${what} (${code}). Check its path.`, { cause });
    throw cause;
  }
}

function decodeSingle(bytes: Uint8Array, extension: string, type: DataType): Converted {
  if (extension === ".npy" || isNpy(bytes)) return readNpy(bytes, type);
  if (extension === ".pb") return convert(toLiteral("It", decodeTensorProto(bytes, "It")), type);
  throw invalidFile(`Tensor files are ${TENSOR_EXTENSIONS.join(", ")}.`);
}

function fromJson({ dims, values, hasBools }: JsonTensor, type: DataType): Converted {
  const { tensor, note } = fromValues(type, dims, values);
  return {
    tensor,
    note: note ?? (hasBools && type !== "bool" ? `converted from bool to ${type}` : undefined),
  };
}

/** The tensors in `bytes`: those of an archive or a JSON object, or else one. `path` gives the format, and goes in messages. */
export async function listTensors(path: string, bytes: Uint8Array): Promise<StoredTensor[]> {
  const extension = extname(path).toLowerCase();
  if (extension === ".json" && !isNpy(bytes))
    return reading(show(path), () => listJson(bytes)).map(({ key, parse }) => ({
      name: key,
      mayLackBatch: key !== undefined,
      read: (type) =>
        reading(key === undefined ? show(path) : `${show(key)} in ${show(path)}`, () =>
          fromJson(parse(), type),
        ),
    }));
  if (extension !== ".npz")
    return [{ read: (type) => reading(show(path), () => decodeSingle(bytes, extension, type)) }];
  const { listZip } = await import("./zip.js");
  // Archives that were zipped by hand also list folders, and macOS adds files of its own.
  const members = reading(show(path), () => listZip(bytes)).filter(
    ({ name }) => !/\/$|^__MACOSX\//.test(name),
  );
  return members.map(({ name, read }) => ({
    name: name.replace(/\.npy$/, ""),
    read: (type) => reading(`${show(name)} in ${show(path)}`, () => readNpy(read(), type)),
  }));
}

/** The tensors in the file at `path`. */
export function openTensorFile(path: string): Promise<StoredTensor[]> {
  const bytes = reading(show(path), () => {
    if (statSync(path).size > MAX_TENSOR_BYTES)
      throw new PoplarError("limit-exceeded", "It is past the limit of 2 GiB.");
    return readFileSync(path);
  });
  return listTensors(path, bytes);
}
