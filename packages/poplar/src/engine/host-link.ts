/** The host's ends of streams, remote buffers and host functions. */
import { checkInteger, PoplarError, show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import { didYouMean } from "../base/nearest.js";
import type { CompiledGraph } from "../compiler/compile.js";
import type { DataStream, HostFunction, RemoteBuffer } from "../graph/host-io.js";
import type { HostAction } from "../program/node.js";
import { DEFINED } from "../sanitizer/shadow.js";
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
import type { Type } from "../target/type.js";

/** Fills the buffer of a stream to the device, or reads that of one from it. The buffer is lent for the call. */
export type StreamCallback<A extends HostArray = HostArray> = (buffer: A) => void;

/** Reads `inputs` and fills `outputs`, which are lent for the call. */
export type HostCallback = (inputs: readonly HostArray[], outputs: readonly HostArray[]) => void;

/** One end of a stream. */
interface StreamEnd {
  /** The bytes of the next copy to the device. */
  take(): Uint8Array;
  /** Has `fill` write the bytes of the next copy from the device. */
  give(fill: (bytes: Uint8Array) => void): void;
}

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

/** The bytes of exactly `length` elements from the host. */
export function exactBytes(what: string, type: Type, length: number, data: HostData): Uint8Array {
  if (!isHostData(data))
    throw new PoplarError("invalid-argument", `${what} takes an array, not ${show(data)}.`);
  const bytes = toBytes(what, type, data);
  if (data.length !== length)
    throw new PoplarError("shape-mismatch", `${what} has ${length} elements, but was given ${data.length}.`);
  return bytes;
}

function callUser(what: string, call: () => void): void {
  try {
    call();
  } catch (cause) {
    throw new PoplarError(
      "callback-failed",
      `The callback of ${what} threw ${cause instanceof Error ? `${cause.name}: ${cause.message}` : show(cause)}`,
      { cause },
    );
  }
}

function checkCallback(what: string, callback: unknown): void {
  if (typeof callback !== "function")
    throw new PoplarError(
      "invalid-argument",
      `The callback of ${what} must be a function, but is ${show(callback)}.`,
    );
}

function arrayEnd(stream: DataStream, array: HostData): StreamEnd {
  const what = `The stream ${show(stream.handle())}`;
  const type = stream.elementType();
  const length = stream.numElements();
  if (!isHostData(array))
    throw new PoplarError("invalid-argument", `${what} takes an array, not ${show(array)}.`);
  const bytes = sharedBytes(what, type, array);
  const total = array.length;
  if (length > 0 && (total === 0 || total % length !== 0)) {
    throw new PoplarError(
      "shape-mismatch",
      `${what} moves ${length} elements at a time, so its buffer must hold a multiple of that, not ${total}.`,
    );
  }
  let position = 0;
  const advance = (): number => {
    if (array.length !== total)
      throw new PoplarError(
        "shape-mismatch",
        `${what} was connected to ${total} elements, which are now ${array.length}. Connect it again.`,
      );
    const begin = position;
    position = begin + length >= total ? 0 : begin + length;
    return begin;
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

function callbackEnd(stream: DataStream, callback: StreamCallback): StreamEnd {
  const what = `the stream ${show(stream.handle())}`;
  checkCallback(what, callback);
  const bytes = new Uint8Array(stream.numElements() * stream.elementType().size);
  const buffer = toHostArray(stream.elementType(), bytes);
  return {
    take() {
      callUser(what, () => callback(buffer));
      return toBytes(what, stream.elementType(), buffer);
    },
    give(fill) {
      fill(bytes);
      callUser(what, () => callback(buffer));
    },
  };
}

export class HostLink {
  readonly #streams = new Map<DataStream, StreamEnd>();
  readonly #functions = new Map<HostFunction, HostCallback>();
  readonly #remote = new Map<RemoteBuffer, Uint8Array>();
  readonly #remoteShadows = new Map<RemoteBuffer, Map<number, Uint8Array>>();

  constructor(private readonly compiled: CompiledGraph) {}

  connectStream(handle: string, array: HostData): void {
    const stream = this.#findStream(handle);
    this.#streams.set(stream, arrayEnd(stream, array));
  }

  connectStreamToCallback(handle: string, callback: StreamCallback): void {
    const stream = this.#findStream(handle);
    this.#streams.set(stream, callbackEnd(stream, callback));
  }

  connectHostFunction(handle: string, callback: HostCallback): void {
    checkCallback(`the host function ${show(handle)}`, callback);
    this.#functions.set(
      findHandle(this.compiled.hostFunctions, "host function", handle, "addHostFunction"),
      callback,
    );
  }

  checkConnected(action: HostAction): void {
    if (action.kind === "stream" && !this.#streams.has(action.stream)) {
      throw new PoplarError(
        "stream-not-connected",
        `The stream ${show(action.stream.handle())} is not connected. Call connectStream or connectStreamToCallback before run.`,
      );
    }
    if (action.kind === "function" && !this.#functions.has(action.function)) {
      throw new PoplarError(
        "stream-not-connected",
        `The host function ${show(action.function.handle())} is not connected. Call connectHostFunction before run.`,
      );
    }
  }

  stream(stream: DataStream): StreamEnd {
    return this.#streams.get(stream) as StreamEnd;
  }

  /** Runs a host function, and returns the bytes of its outputs. */
  call(fn: HostFunction, inputs: readonly Uint8Array[]): Uint8Array[] {
    const what = `the host function ${show(fn.handle())}`;
    const outputs = fn.outputs.map(({ type, numElements }) =>
      toHostArray(type, new Uint8Array(numElements * type.size)),
    );
    callUser(what, () =>
      this.#functions.get(fn)?.(
        inputs.map((bytes, i) => toHostArray(fn.inputs[i].type, bytes)),
        outputs,
      ),
    );
    return outputs.map((output, i) => toBytes(what, fn.outputs[i].type, output));
  }

  findRemoteBuffer(handle: string): RemoteBuffer {
    return findHandle(this.compiled.remoteBuffers, "remote buffer", handle, "addRemoteBuffer");
  }

  /** A view of one row of a remote buffer. It starts as zeros. */
  remoteRow(buffer: RemoteBuffer, row: number): Uint8Array {
    checkInteger(
      `The row of the remote buffer ${show(buffer.handle())}`,
      row,
      0,
      buffer.getRepeats() - 1,
      "invalid-index",
    );
    const bytes = buffer.numElements() * buffer.elementType().size;
    return getOrCreate(this.#remote, buffer, () => new Uint8Array(bytes * buffer.getRepeats())).subarray(
      row * bytes,
      (row + 1) * bytes,
    );
  }

  /** The sanitizer's shadow of that row. What the tiles have not stored there is the host's, and holds a value. */
  remoteShadow(buffer: RemoteBuffer, row: number): Uint8Array {
    const rows = getOrCreate(this.#remoteShadows, buffer, () => new Map<number, Uint8Array>());
    return getOrCreate(rows, row, () => new Uint8Array(this.remoteRow(buffer, row).length).fill(DEFINED));
  }

  writeRemoteRow(buffer: RemoteBuffer, row: number, bytes: Uint8Array): void {
    this.remoteRow(buffer, row).set(bytes);
    this.#remoteShadows.get(buffer)?.delete(row);
  }

  #findStream(handle: string): DataStream {
    return findHandle(this.compiled.streams, "stream", handle, "addHostToDeviceFIFO or addDeviceToHostFIFO");
  }
}
