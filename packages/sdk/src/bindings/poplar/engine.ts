/** Engines and executables, whose data is in the program's memory. */
import { Engine, Executable, PoplarError, QuarterMetadata, type StreamCallbackObject } from "@emu/poplar";
import { HEADER_BYTES, savedLength, show, warnOnce } from "@emu/poplar/internal";
import type { Address } from "../../bridge/peer.js";
import type { Bindings } from "../../common/bindings.js";
import { bytesOf, readElements } from "../numbers.js";
import type { InputStream, OutputStream } from "../standard-types.js";

/** A stream is read in parts, so that a damaged length asks for no more memory than the stream holds. */
const PART_BYTES = 2 ** 24;

const warn = warnOnce();

/** A larger buffer may be meant, but more often holds another type. */
function checkRoom(handle: string, bytes: number, begin: Address, end: Address | undefined): void {
  if (!end || begin.until(end) === bytes) return;
  const message = `The tensor ${show(handle)} has ${bytes} bytes, but the buffer has ${begin.until(end)}. Give a buffer of the tensor's type, and of its size for each replica.`;
  if (begin.until(end) < bytes) throw new PoplarError("shape-mismatch", message);
  warn(message);
}

function readExecutable(stream: InputStream): Executable {
  const parts = [stream.read(HEADER_BYTES)];
  let left = savedLength(parts[0]) - HEADER_BYTES;
  while (left > 0 && parts[parts.length - 1].length > 0) {
    parts.push(stream.read(Math.min(left, PART_BYTES)));
    left -= parts[parts.length - 1].length;
  }
  return Executable.deserialize(Buffer.concat(parts));
}

export const ENGINE: Bindings = {
  calls: {
    "poplar::Engine::Engine": (...args: ConstructorParameters<typeof Engine>) => {
      const engine = new Engine(...args);
      engine.setPrinter("tensors", { write: (text) => console.warn(text.slice(0, -1)) });
      return engine;
    },
    "poplar::Engine.setPrintTensorStream": (engine: Engine, out: OutputStream) =>
      engine.setPrinter("tensors", out),
    "poplar::Engine.setPrintStream": (engine: Engine, out: OutputStream) =>
      engine.setPrinter("vertices", out),
    "poplar::Engine.writeTensor": (engine: Engine, handle: string, ...rest: unknown[]) => {
      const metadata = rest[0] instanceof QuarterMetadata && (rest.shift() as QuarterMetadata);
      const [begin, end] = rest as [Address, Address?];
      const elements = engine.describeHostWrite(handle);
      checkRoom(handle, elements.numElements * elements.type.size, begin, end);
      const values = readElements(elements, begin);
      if (metadata) engine.writeTensor(handle, metadata, values);
      else engine.writeTensor(handle, values);
    },
    "poplar::Engine.readTensor": (engine: Engine, handle: string, begin: Address, end?: Address) => {
      const bytes = bytesOf(engine.readTensor(handle));
      checkRoom(handle, bytes.length, begin, end);
      begin.write(0, bytes);
    },
    "poplar::Engine.connectStream": (engine: Engine, handle: string, begin: Address, end?: Address) =>
      engine.connectStreamToMemory(handle, {
        byteLength: end && begin.until(end),
        read: (offset, into) => begin.read(offset, into),
        write: (offset, bytes) => begin.write(offset, bytes),
      }),
    "poplar::Engine.connectStreamToCallback": (
      engine: Engine,
      handle: string,
      replica: number | null,
      { prefetch, fetch, complete }: StreamCallbackObject<Uint8Array>,
    ) => {
      const callback: StreamCallbackObject = {
        prefetch: prefetch && ((buffer) => prefetch(bytesOf(buffer))),
        fetch: (buffer) => fetch(bytesOf(buffer)),
        complete,
      };
      if (replica === null) engine.connectStreamToCallback(handle, callback);
      else engine.connectStreamToCallback(handle, replica, callback);
    },
    "poplar::Engine.connectHostFunction": (
      engine: Engine,
      handle: string,
      replica: number,
      { call }: { call(inputs: Uint8Array[], outputs: Uint8Array[]): void },
    ) => {
      engine.connectHostFunction(handle, replica, (inputs, outputs) => {
        // The call replaces this list's items with what the program wrote.
        const filled = outputs.map(bytesOf);
        call(inputs.map(bytesOf), filled);
        for (const [i, bytes] of filled.entries()) bytesOf(outputs[i]).set(bytes);
      });
    },
    "poplar::Engine.copyToRemoteBuffer": (
      engine: Engine,
      from: Address,
      handle: string,
      row: number,
      replica: number,
    ) => {
      engine.copyToRemoteBuffer(readElements(engine.describeRemoteRow(handle), from), handle, row, replica);
    },
    "poplar::Engine.copyFromRemoteBuffer": (
      engine: Engine,
      handle: string,
      to: Address,
      row: number,
      replica: number,
    ) => {
      to.write(0, bytesOf(engine.copyFromRemoteBuffer(handle, row, replica)));
    },
    "poplar::Executable.serialize": (executable: Executable, out: OutputStream) =>
      out.write(executable.serialize()),
    "poplar::Executable::deserialize": readExecutable,
  },
};
