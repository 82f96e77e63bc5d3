/** The host's end of one stream: an array, a callback, or the memory of another process. */
import { checkCallback, guarded } from "../base/callbacks.js";
import { PoplarError, show } from "../base/errors.js";
import type { HostElements } from "../compiled/compiled-graph.js";
import {
  type HostArray,
  type HostData,
  type HostValue,
  isHostData,
  sharedBytes,
  toBytes,
  toHostArray,
  toValues,
} from "../target/host-data.js";
import { typeNamed } from "../target/type.js";

/** Fills the buffer of a stream to the device, or reads that of one from it. The buffer is lent for the call. */
export type StreamCallback<A extends HostArray = HostArray> = (buffer: A) => void;

/** Poplar's class `StreamCallback`. Each copy calls `prefetch` or `fetch`, and then `complete`. */
export interface StreamCallbackObject<A extends HostArray = HostArray> {
  /** Fills the buffer of a stream to the device if the data is ready. Otherwise the copy calls `fetch`. */
  prefetch?(buffer: A): "Success" | "NotAvailable";
  /** Fills the buffer of a stream to the device, or reads that of one from it. */
  fetch(buffer: A): void;
  complete?(): void;
}

/** A buffer in another process. Without a `byteLength`, the buffer holds one copy. */
export interface HostMemory {
  readonly byteLength: number | undefined;
  read(offset: number, into: Uint8Array): void;
  write(offset: number, bytes: Uint8Array): void;
}

/** One end of a stream. */
export interface StreamEnd {
  /** The bytes of the next copy to the device. */
  take(): Uint8Array;
  /** Has `fill` write the bytes of the next copy from the device. */
  give(fill: (bytes: Uint8Array) => void): void;
}

/** Returns a function that gives the first element of each copy in turn, in a buffer of `total` that wraps. */
function cursor(what: string, length: number, total: number): () => number {
  if (length > 0 && (total === 0 || total % length !== 0)) {
    throw new PoplarError(
      "shape-mismatch",
      `${what} moves ${length} elements at a time, so its buffer must hold a multiple of that, not ${total}.`,
    );
  }
  let position = 0;
  return () => {
    const begin = position;
    position = begin + length >= total ? 0 : begin + length;
    return begin;
  };
}

export function arrayEnd(handle: string, stream: HostElements, array: HostData): StreamEnd {
  const what = `The stream ${show(handle)}`;
  const type = typeNamed(stream.type);
  const length = stream.numElements;
  if (!isHostData(array))
    throw new PoplarError("invalid-argument", `${what} takes an array, not ${show(array)}.`);
  const bytes = sharedBytes(what, type, array);
  const total = array.length;
  const next = cursor(what, length, total);
  const advance = (): number => {
    if (array.length !== total)
      throw new PoplarError(
        "shape-mismatch",
        `${what} was connected to ${total} elements, which are now ${array.length}. Connect it again.`,
      );
    return next();
  };
  const window = (shared: Uint8Array, begin: number): Uint8Array =>
    shared.subarray(begin * type.size, (begin + length) * type.size);
  return {
    take() {
      const begin = advance();
      return toBytes(
        what,
        type,
        bytes ? toHostArray(type, window(bytes, begin)) : (array as HostValue[]).slice(begin, begin + length),
      );
    },
    give(fill) {
      const begin = advance();
      const into = bytes ? window(bytes, begin) : new Uint8Array(length * type.size);
      fill(into);
      if (!bytes)
        for (const [i, value] of toValues(type, into).entries()) (array as HostValue[])[begin + i] = value;
    },
  };
}

export function memoryEnd(handle: string, stream: HostElements, memory: HostMemory): StreamEnd {
  const what = `The stream ${show(handle)}`;
  const type = typeNamed(stream.type);
  const bytes = new Uint8Array(stream.numElements * type.size);
  const next = cursor(what, stream.numElements, (memory.byteLength ?? bytes.length) / type.size);
  return {
    take() {
      memory.read(next() * type.size, bytes);
      return toBytes(what, type, toHostArray(type, bytes));
    },
    give(fill) {
      fill(bytes);
      memory.write(next() * type.size, bytes);
    },
  };
}

export function callbackEnd(
  handle: string,
  stream: HostElements,
  callback: StreamCallback | StreamCallbackObject,
  mayPrefetch: boolean,
): StreamEnd {
  const what = `the stream ${show(handle)}`;
  const type = typeNamed(stream.type);
  const bytes = new Uint8Array(stream.numElements * type.size);
  const buffer = toHostArray(type, bytes);
  const object: StreamCallbackObject =
    typeof callback === "object" && typeof callback?.fetch === "function"
      ? callback
      : { fetch: checkCallback(what, callback as StreamCallback) };
  const copy = guarded(`The callback of ${what}`, (prefetches: boolean) => {
    if (!prefetches || object.prefetch?.(buffer) !== "Success") object.fetch(buffer);
    object.complete?.();
  });
  return {
    take() {
      copy(mayPrefetch);
      return toBytes(what, type, buffer);
    },
    give(fill) {
      fill(bytes);
      copy(false);
    },
  };
}
