/** One replica's ends of streams, remote buffers and host functions. */

import { checkInteger, PoplarError, show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import { didYouMean } from "../base/nearest.js";
import type { HostEnds, HostSignature, RemoteRows } from "../compiled/compiled-graph.js";
import { metadataHandleOf } from "../compiled/plan.js";
import { type HostArray, type HostData, isHostData, toBytes, toHostArray } from "../target/host-data.js";
import { type Type, typeNamed } from "../target/type.js";
import type { StreamEnd } from "./stream-ends.js";

/** A remote buffer may be larger than any array, and is often used sparsely, so rows get memory a page at a time. */
const REMOTE_PAGE_BYTES = 2 ** 16;

/** Reads `inputs` and fills `outputs`, which are lent for the call. */
export type HostCallback = (inputs: readonly HostArray[], outputs: readonly HostArray[]) => void;

export function findHandle<T>(
  handles: ReadonlyMap<string, T>,
  what: string,
  handle: string,
  remedy: string,
): T {
  const found = handles.get(handle);
  if (found !== undefined) return found;
  throw new PoplarError(
    "unknown-handle",
    `There is no ${what} called ${show(handle)}. Call graph.${remedy} before compiling.${didYouMean(handle, handles.keys())}`,
  );
}

/** What `handles` has for the metadata of its tensor `handle`, which holds `type`. */
export function findMetadata<T>(handles: ReadonlyMap<string, T>, handle: string, type: Type): T {
  const found = handles.get(metadataHandleOf(handle));
  if (found !== undefined) return found;
  if (!type.requiresMetadata())
    throw new PoplarError(
      "type-mismatch",
      `The tensor ${show(handle)} holds ${type}, and only quarter has metadata.`,
    );
  throw new PoplarError(
    "invalid-argument",
    `The metadata of ${show(handle)} is on no tile, or is a constant that the host would write. Give the tensor a mapped variable for it, or transfer the bits alone.`,
  );
}

/** The bytes of exactly `length` elements from the host. */
export function exactBytes(what: string, type: Type, length: number, data: HostData): Uint8Array {
  if (!isHostData(data))
    throw new PoplarError("invalid-argument", `${what} takes an array, not ${show(data)}.`);
  const bytes = toBytes(what, type, data);
  if (data.length !== length)
    throw new PoplarError("shape-mismatch", `${what} has ${length} elements, but was given ${data.length}.`);
  return bytes;
}

export function findRemoteBuffer({ remoteBuffers }: HostEnds, handle: string): RemoteRows {
  return findHandle(remoteBuffers, "remote buffer", handle, "addRemoteBuffer");
}

export function findFunction({ functions }: HostEnds, handle: string): HostSignature {
  return findHandle(functions, "host function", handle, "addHostFunction");
}

/** The host as one replica sees it. */
export class ReplicaLink {
  readonly streams = new Map<string, { readonly end: StreamEnd; turns: number }>();
  readonly functions = new Map<string, HostCallback>();
  readonly #remotePages = new Map<string, Map<number, Uint8Array>>();

  /** `replica` counts from the engine's first. */
  constructor(
    private readonly ends: HostEnds,
    private readonly replica: number,
  ) {}

  /** The bytes of the next copy from a stream. */
  take(handle: string): Uint8Array {
    const { end, turn } = this.#next(handle);
    return end.take(turn, this.replica);
  }

  /** Has `fill` write the bytes of the next copy to a stream. */
  give(handle: string, fill: (bytes: Uint8Array) => void): void {
    const { end, turn } = this.#next(handle);
    end.give(turn, this.replica, fill);
  }

  /** Runs a host function, and returns the bytes of its outputs. */
  call(handle: string, inputs: readonly Uint8Array[]): Uint8Array[] {
    const what = `the host function ${show(handle)}`;
    const signature = findFunction(this.ends, handle);
    const types = signature.outputs.map(({ type }) => typeNamed(type));
    const outputs = types.map((type, i) =>
      toHostArray(type, new Uint8Array(signature.outputs[i].numElements * type.size)),
    );
    this.functions.get(handle)?.(
      inputs.map((bytes, i) => toHostArray(typeNamed(signature.inputs[i].type), bytes)),
      outputs,
    );
    return outputs.map((output, i) => toBytes(what, types[i], output));
  }

  /** A view of one row of a remote buffer. A row starts as zeros. */
  remoteRow(handle: string, row: number): Uint8Array {
    const { type, numElements, repeats } = findRemoteBuffer(this.ends, handle);
    checkInteger(`The row of the remote buffer ${show(handle)}`, row, 0, repeats - 1, "invalid-index");
    const bytes = numElements * typeNamed(type).size;
    const rowsPerPage = Math.min(repeats, Math.ceil(REMOTE_PAGE_BYTES / bytes));
    const pages = getOrCreate(this.#remotePages, handle, () => new Map<number, Uint8Array>());
    const page = getOrCreate(pages, Math.floor(row / rowsPerPage), () => new Uint8Array(bytes * rowsPerPage));
    const begin = (row % rowsPerPage) * bytes;
    return page.subarray(begin, begin + bytes);
  }

  #next(handle: string): { end: StreamEnd; turn: number } {
    const stream = this.streams.get(handle) as { end: StreamEnd; turns: number };
    return { end: stream.end, turn: stream.turns++ };
  }
}
