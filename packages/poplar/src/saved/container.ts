/** The outside of a saved executable: a header, a JSON document, and the blobs that the document refers to. */
import { sum } from "../base/arithmetic.js";
import { PoplarError } from "../base/errors.js";
import { crc32 } from "./checksum.js";
import type { Json } from "./codec.js";

/** Rises with any change to the schema, or to what saved code may rely on. Every lower version must still open. */
const FORMAT_VERSION = 6;

const MAGIC = new TextEncoder().encode("emu-exe\n");

/** Little-endian. All versions share the header, so that a newer file can be told from a damaged one. */
const HEADER = { checksum: 8, version: 12, fileBytes: 16, documentBytes: 24, bytes: 32 } as const;

export interface Contents {
  readonly root: Json;
  readonly blobs: readonly Uint8Array[];
}

export function invalidExecutable(problem: string, cause?: unknown): PoplarError {
  return new PoplarError(
    "invalid-executable",
    `The saved executable ${problem}. Pass all the bytes that serialize returned, or compile the graph again.`,
    cause === undefined ? undefined : { cause },
  );
}

/** Covers all that follows the checksum. */
function checksumOf(file: Uint8Array): number {
  return crc32(file.subarray(HEADER.version));
}

function allocateFile(length: number): Uint8Array<ArrayBuffer> {
  try {
    return new Uint8Array(length);
  } catch (cause) {
    throw new PoplarError(
      "limit-exceeded",
      `The executable takes ${length} bytes, and the host has no room for one array of that size. Feed large tensors with a host write instead of an initial value.`,
      { cause },
    );
  }
}

export function writeContainer({ root, blobs }: Contents): Uint8Array<ArrayBuffer> {
  const lengths = blobs.map((blob) => blob.length);
  const document = new TextEncoder().encode(JSON.stringify([lengths, root]));
  const file = allocateFile(HEADER.bytes + document.length + sum(lengths));
  file.set(MAGIC);
  let at: number = HEADER.bytes;
  for (const part of [document, ...blobs]) {
    file.set(part, at);
    at += part.length;
  }
  const header = new DataView(file.buffer);
  header.setUint32(HEADER.version, FORMAT_VERSION, true);
  header.setBigUint64(HEADER.fileBytes, BigInt(file.length), true);
  header.setBigUint64(HEADER.documentBytes, BigInt(document.length), true);
  header.setUint32(HEADER.checksum, checksumOf(file), true);
  return file;
}

export const HEADER_BYTES = HEADER.bytes;

/** The length of the saved executable that starts with `file`, for a reader of a stream that holds more. */
export function savedLength(file: Uint8Array): number {
  if (file.length === 0) throw invalidExecutable("is empty");
  if (MAGIC.some((byte, i) => i < file.length && file[i] !== byte))
    throw invalidExecutable("does not start as this emulator's executables do");
  if (file.length < HEADER.bytes) throw invalidExecutable("is cut short");
  return Number(new DataView(file.buffer, file.byteOffset).getBigUint64(HEADER.fileBytes, true));
}

/** Returns the header of a file that is whole, and of a version that can be read. */
function checkedHeader(file: Uint8Array): DataView {
  const expected = savedLength(file);
  const header = new DataView(file.buffer, file.byteOffset, HEADER.bytes);
  if (file.length !== expected)
    throw invalidExecutable(
      `${file.length < expected ? "is cut short" : "is too long"}: it has ${file.length} bytes, and its header says ${expected}`,
    );
  if (header.getUint32(HEADER.checksum, true) !== checksumOf(file))
    throw invalidExecutable("is damaged: its checksum does not match");
  const version = header.getUint32(HEADER.version, true);
  if (version <= FORMAT_VERSION) return header;
  throw new PoplarError(
    "unsupported-version",
    `The saved executable is of version ${version}, and this release reads versions up to ${FORMAT_VERSION}. Upgrade @emu/poplar, or compile the graph again.`,
  );
}

/** The blobs are views of `file`. */
export function readContainer(file: Uint8Array): Contents {
  let at = HEADER.bytes + Number(checkedHeader(file).getBigUint64(HEADER.documentBytes, true));
  // A browser decodes no text from shared memory, so the document is copied.
  const document = new TextDecoder().decode(new Uint8Array(file.subarray(HEADER.bytes, at)));
  const [lengths, root]: [number[], Json] = JSON.parse(document);
  const blobs = lengths.map((length) => {
    at += length;
    return file.subarray(at - length, at);
  });
  return { root, blobs };
}
