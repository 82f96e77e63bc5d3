/** The host's ends of streams, remote buffers and host functions. */

import { checkCallback } from "../base/callbacks.js";
import { checkInteger, PoplarError, show, unreachable } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import { didYouMean } from "../base/nearest.js";
import type { HostElements, HostEnds, HostSignature, RemoteRows } from "../compiled/compiled-graph.js";
import { metadataHandleOf } from "../compiled/plan.js";
import type { HostAction } from "../compiled/steps.js";
import { type HostArray, type HostData, isHostData, toBytes, toHostArray } from "../target/host-data.js";
import { type Type, typeNamed } from "../target/type.js";
import {
  arrayEnd,
  callbackEnd,
  type HostMemory,
  memoryEnd,
  type StreamCallback,
  type StreamCallbackObject,
  type StreamEnd,
} from "./stream-ends.js";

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

export class HostLink {
  readonly #streams = new Map<string, StreamEnd>();
  readonly #functions = new Map<string, HostCallback>();
  readonly #remotePages = new Map<string, Map<number, Uint8Array>>();

  constructor(
    private readonly ends: HostEnds,
    private readonly mayPrefetch: boolean,
  ) {}

  connectStream(handle: string, array: HostData): void {
    this.#streams.set(handle, arrayEnd(handle, this.#findStream(handle), array));
  }

  connectStreamToCallback(handle: string, callback: StreamCallback | StreamCallbackObject): void {
    this.#streams.set(handle, callbackEnd(handle, this.#findStream(handle), callback, this.mayPrefetch));
  }

  connectStreamToMemory(handle: string, memory: HostMemory): void {
    this.#streams.set(handle, memoryEnd(handle, this.#findStream(handle), memory));
  }

  connectHostFunction(handle: string, callback: HostCallback): void {
    const call = checkCallback(`the host function ${show(handle)}`, callback);
    this.#findFunction(handle);
    this.#functions.set(handle, call);
  }

  checkConnected(action: HostAction): void {
    switch (action.kind) {
      case "stream":
        if (this.#streams.has(action.stream)) return;
        throw new PoplarError(
          "stream-not-connected",
          `The stream ${show(action.stream)} is not connected. Call connectStream or connectStreamToCallback before run.`,
        );
      case "function":
        if (this.#functions.has(action.function)) return;
        throw new PoplarError(
          "stream-not-connected",
          `The host function ${show(action.function)} is not connected. Call connectHostFunction before run.`,
        );
      case "remote":
      case "print":
      case "abort":
      case "warn":
      case "stamp":
      case "rounding":
      case "sync":
        return;
      default:
        unreachable(action);
    }
  }

  stream(handle: string): StreamEnd {
    return this.#streams.get(handle) as StreamEnd;
  }

  /** Runs a host function, and returns the bytes of its outputs. */
  call(handle: string, inputs: readonly Uint8Array[]): Uint8Array[] {
    const what = `the host function ${show(handle)}`;
    const signature = this.#findFunction(handle);
    const types = signature.outputs.map(({ type }) => typeNamed(type));
    const outputs = types.map((type, i) =>
      toHostArray(type, new Uint8Array(signature.outputs[i].numElements * type.size)),
    );
    this.#functions.get(handle)?.(
      inputs.map((bytes, i) => toHostArray(typeNamed(signature.inputs[i].type), bytes)),
      outputs,
    );
    return outputs.map((output, i) => toBytes(what, types[i], output));
  }

  findRemoteBuffer(handle: string): RemoteRows {
    return findHandle(this.ends.remoteBuffers, "remote buffer", handle, "addRemoteBuffer");
  }

  /** A view of one row of a remote buffer. A row starts as zeros. */
  remoteRow(handle: string, row: number): Uint8Array {
    const { type, numElements, repeats } = this.findRemoteBuffer(handle);
    checkInteger(`The row of the remote buffer ${show(handle)}`, row, 0, repeats - 1, "invalid-index");
    const bytes = numElements * typeNamed(type).size;
    const rowsPerPage = Math.min(repeats, Math.ceil(REMOTE_PAGE_BYTES / bytes));
    const pages = getOrCreate(this.#remotePages, handle, () => new Map<number, Uint8Array>());
    const page = getOrCreate(pages, Math.floor(row / rowsPerPage), () => new Uint8Array(bytes * rowsPerPage));
    const begin = (row % rowsPerPage) * bytes;
    return page.subarray(begin, begin + bytes);
  }

  #findStream(handle: string): HostElements {
    return findHandle(this.ends.streams, "stream", handle, "addHostToDeviceFIFO or addDeviceToHostFIFO");
  }

  #findFunction(handle: string): HostSignature {
    return findHandle(this.ends.functions, "host function", handle, "addHostFunction");
  }
}
