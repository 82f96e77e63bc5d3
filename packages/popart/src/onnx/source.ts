/** Where a model's bytes come from, and what they are when they are not ONNX. */
import { type DescMessage, fromBinary, type MessageShape } from "@bufbuild/protobuf";
import { PoplarError } from "@emu/poplar";
import { getOrCreate, nodeModule, show } from "@emu/poplar/internal";

/** ONNX bytes, or the path of a file that holds them. */
export type ModelSource = string | Uint8Array | ArrayBuffer;

/** Reads `length` bytes of a file beside the model, from `offset`. */
export type ExternalReader = (what: string, location: string, offset: number, length: number) => Uint8Array;

/** Is shown bytes as they are read. An external tensor's come with the path of their file. */
export type OnBytes = (bytes: Uint8Array, externalPath?: string) => void;

export interface OpenModel {
  /** How a message names it. */
  readonly what: string;
  /** Never the caller's own: the weights stay in them until the model is compiled. */
  readonly bytes: Uint8Array;
  readonly external: ExternalReader | undefined;
  /** The initializers that the file has in `float_data`, and `bytes` in `raw_data`. */
  readonly retagged?: readonly string[];
}

/** Protocol buffers cannot be larger. */
export const MAX_FILE_BYTES = 2 ** 31 - 1;

function reasonOf(cause: unknown): string {
  return (cause as NodeJS.ErrnoException).code ?? String(cause);
}

function readPart(path: string, offset: number, length: number): Uint8Array {
  const fs = nodeModule("node:fs", "Reading a model's file");
  const bytes = new Uint8Array(length);
  const file = fs.openSync(path, "r");
  try {
    for (let done = 0; done < length; ) {
      const count = fs.readSync(file, bytes, done, Math.min(length - done, 2 ** 30), offset + done);
      if (count === 0) return bytes.subarray(0, done);
      done += count;
    }
    return bytes;
  } finally {
    fs.closeSync(file);
  }
}

function externalReader(modelPath: string, onBytes?: OnBytes): ExternalReader {
  const fs = nodeModule("node:fs", "Reading external weights");
  const { dirname, isAbsolute, relative, resolve, sep } = nodeModule("node:path", "Reading external weights");
  const isInside = (folder: string, path: string): boolean =>
    !isAbsolute(relative(folder, path)) && relative(folder, path).split(sep)[0] !== "..";
  const read: ExternalReader = (what, location, offset, length) => {
    const refuse = (problem: string): PoplarError =>
      new PoplarError("external-data", `${what} is stored in ${show(location)}, which ${problem}.`);
    const outside = "is outside the model's folder. Keep weight files beside the model";
    const folder = resolve(dirname(modelPath));
    if (isAbsolute(location) || !isInside(folder, resolve(folder, location))) throw refuse(outside);
    try {
      // A link must not lead out either, but to where the model itself really lies, as in Hugging Face's cache.
      const path = fs.realpathSync(resolve(folder, location));
      const homes = [fs.realpathSync(folder), dirname(fs.realpathSync(modelPath))];
      if (!homes.some((home) => isInside(home, path))) throw refuse(outside);
      const stats = fs.statSync(path);
      if (!stats.isFile()) throw refuse("is not a file");
      if (stats.size < offset + length)
        throw refuse(`has ${stats.size} bytes where ${offset + length} are needed. Fetch it again`);
      const bytes = readPart(path, offset, length);
      onBytes?.(bytes, path);
      return bytes;
    } catch (cause) {
      if (cause instanceof PoplarError) throw cause;
      throw refuse(
        `is missing or unreadable (${reasonOf(cause)}). Put the external weights beside the model`,
      );
    }
  };
  // A checkpoint asks for the parts again, when their files may have changed.
  const parts = new Map<string, Uint8Array>();
  return (what, ...part) => getOrCreate(parts, JSON.stringify(part), () => read(what, ...part));
}

export function openModel(source: unknown, onExternal?: OnBytes): OpenModel {
  if (typeof source !== "string") {
    const isBuffer = Object.prototype.toString.call(source) === "[object ArrayBuffer]";
    const view = isBuffer ? new Uint8Array(source as ArrayBuffer) : source;
    if (!ArrayBuffer.isView(view))
      throw new PoplarError(
        "invalid-argument",
        `A model must be ONNX bytes or a path, but is ${show(source)}.`,
      );
    return {
      what: "The model",
      bytes: new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice(),
      external: undefined,
    };
  }
  const what = `The model ${show(source)}`;
  const fs = nodeModule("node:fs", "Reading a model's file");
  try {
    if (fs.statSync(source).size > MAX_FILE_BYTES)
      throw new PoplarError(
        "limit-exceeded",
        `${what} is past ONNX's limit of 2 GiB. Save it with external weights.`,
      );
    return { what, bytes: fs.readFileSync(source), external: externalReader(source, onExternal) };
  } catch (cause) {
    if (cause instanceof PoplarError) throw cause;
    throw new PoplarError("read-failed", `${what} cannot be read (${reasonOf(cause)}). Check its path.`, {
      cause,
    });
  }
}

/** What people download in place of a model, by how each starts. */
const IMPOSTORS: readonly (readonly [RegExp, string])[] = [
  [/^$/, "is empty"],
  [/^version https:\/\/git-lfs/, "is a Git LFS pointer, not the file itself. Run `git lfs pull`"],
  [
    /^\s*<(!doctype|html|head|body|\?xml|!--)/i,
    "is an HTML page. Download the raw file, not the page that shows it",
  ],
  [/^PK\W\W/, "is a zip archive, such as a PyTorch checkpoint. Export it to ONNX first"],
];

/** Parses a protocol buffer, or throws `code`. Byte fields share the memory of `bytes`. */
export function decode<D extends DescMessage>(
  what: string,
  schema: D,
  bytes: Uint8Array,
  code: string,
): MessageShape<D> {
  const start = new TextDecoder().decode(bytes.subarray(0, 256));
  const impostor = IMPOSTORS.find(([pattern]) => pattern.test(start));
  if (impostor) throw new PoplarError(code, `${what} ${impostor[1]}.`);
  try {
    return fromBinary(schema, bytes, { readUnknownFields: false });
  } catch (cause) {
    const reason = (cause as Error).message;
    if (reason.includes("recursion depth"))
      throw new PoplarError("limit-exceeded", `${what} nests graphs past the limit of about 30 deep.`, {
        cause,
      });
    const problem =
      cause instanceof RangeError ? "is truncated, or is not ONNX" : "is not ONNX, or is damaged";
    throw new PoplarError(code, `${what} ${problem} (${reason}). Fetch or export it again.`, { cause });
  }
}
