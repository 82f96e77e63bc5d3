/** The host's end of one stream: an array, a callback, or the memory of another process. */
import { checkCallback } from "../base/callbacks.js";
import { PoplarError, show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import type { WarningCallback } from "../base/warnings.js";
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

/** One end of a stream. Each replica counts its copies, and says which `turn` it has come to. */
export interface StreamEnd {
  /** The bytes of a copy to the device. */
  take(turn: number, replica: number): Uint8Array;
  /** Has `fill` write the bytes of a copy from the device. */
  give(turn: number, replica: number, fill: (bytes: Uint8Array) => void): void;
  /** Drops what is kept for replicas that are behind. */
  forget?(): void;
}

type Cursor = (turn: number, replica: number) => number;

/** Finds a copy's first element in a buffer of `total` that wraps, where each turn has `lanes` replicas' side by side. */
function cursor(what: string, length: number, lanes: number, total: number): Cursor {
  if (length === 0) return () => 0;
  const turns = total / (lanes * length);
  if (turns > 0 && Number.isInteger(turns))
    return (turn, replica) => ((turn % turns) * lanes + replica) * length;
  const each = lanes > 1 ? ` (${length} for each of ${lanes} replicas)` : "";
  throw new PoplarError(
    "shape-mismatch",
    `${what} moves ${lanes * length} elements at a time${each}, so its buffer must hold a multiple of that, not ${total}.`,
  );
}

/** Takes each copy from `end` once, and keeps it until all the `replicas` have had it. */
export function broadcastEnd(end: StreamEnd, replicas: number): StreamEnd {
  const kept = new Map<number, { readonly bytes: Uint8Array; left: number }>();
  return {
    ...end,
    take(turn) {
      const copy = getOrCreate(kept, turn, () => ({
        bytes: new Uint8Array(end.take(turn, 0)),
        left: replicas,
      }));
      if (--copy.left === 0) kept.delete(turn);
      return copy.bytes;
    },
    forget: () => kept.clear(),
  };
}

export function arrayEnd(handle: string, stream: HostElements, lanes: number, array: HostData): StreamEnd {
  const what = `The stream ${show(handle)}`;
  const type = typeNamed(stream.type);
  const length = stream.numElements;
  if (!isHostData(array))
    throw new PoplarError("invalid-argument", `${what} takes an array, not ${show(array)}.`);
  const bytes = sharedBytes(what, type, array);
  const total = array.length;
  const next = cursor(what, length, lanes, total);
  const advance: Cursor = (turn, replica) => {
    if (array.length !== total)
      throw new PoplarError(
        "shape-mismatch",
        `${what} was connected to ${total} elements, which are now ${array.length}. Connect it again.`,
      );
    return next(turn, replica);
  };
  const window = (shared: Uint8Array, begin: number): Uint8Array =>
    shared.subarray(begin * type.size, (begin + length) * type.size);
  return {
    take(turn, replica) {
      const begin = advance(turn, replica);
      return toBytes(
        what,
        type,
        bytes ? toHostArray(type, window(bytes, begin)) : (array as HostValue[]).slice(begin, begin + length),
      );
    },
    give(turn, replica, fill) {
      const begin = advance(turn, replica);
      const into = bytes ? window(bytes, begin) : new Uint8Array(length * type.size);
      fill(into);
      if (!bytes)
        for (const [i, value] of toValues(type, into).entries()) (array as HostValue[])[begin + i] = value;
    },
  };
}

export function memoryEnd(
  handle: string,
  stream: HostElements,
  lanes: number,
  memory: HostMemory,
): StreamEnd {
  const what = `The stream ${show(handle)}`;
  const type = typeNamed(stream.type);
  const bytes = new Uint8Array(stream.numElements * type.size);
  const next = cursor(
    what,
    stream.numElements,
    lanes,
    (memory.byteLength ?? lanes * bytes.length) / type.size,
  );
  return {
    take(turn, replica) {
      memory.read(next(turn, replica) * type.size, bytes);
      return toBytes(what, type, toHostArray(type, bytes));
    },
    give(turn, replica, fill) {
      fill(bytes);
      memory.write(next(turn, replica) * type.size, bytes);
    },
  };
}

export function callbackEnd(
  handle: string,
  stream: HostElements,
  callback: StreamCallback | StreamCallbackObject,
  mayPrefetch: boolean,
  warn: WarningCallback,
): StreamEnd {
  const what = `the stream ${show(handle)}`;
  const type = typeNamed(stream.type);
  const bytes = new Uint8Array(stream.numElements * type.size);
  const buffer = toHostArray(type, bytes);
  const object = typeof callback === "object" && typeof callback?.fetch === "function" ? callback : undefined;
  const fetch = checkCallback(
    what,
    object ? (lent: HostArray) => object.fetch(lent) : (callback as StreamCallback),
    warn,
  );
  const prefetch = checkCallback(what, () => object?.prefetch?.(buffer), warn);
  const complete = checkCallback(what, () => object?.complete?.(), warn);
  const copy = (prefetches: boolean): void => {
    if (!prefetches || prefetch() !== "Success") fetch(buffer);
    complete();
  };
  return {
    take() {
      copy(mayPrefetch);
      return toBytes(what, type, buffer);
    },
    give(_turn, _replica, fill) {
      fill(bytes);
      copy(false);
    },
  };
}
