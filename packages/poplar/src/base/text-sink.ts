import { guarded } from "./callbacks.js";
import { PoplarError, show } from "./errors.js";

/** Somewhere to send text, such as `process.stdout`. */
export interface TextSink {
  write(text: string): unknown;
}

/** Somewhere to send bytes, such as a file's stream. */
export interface ByteSink {
  write(bytes: Uint8Array): unknown;
}

/** The function that writes to a sink that `method` was given. */
export function writerOf<T = string>(method: string, sink: { write(data: T): unknown }): (data: T) => void {
  if (typeof sink?.write === "function")
    return guarded(`The sink of ${method}`, (data: T) => sink.write(data));
  throw new PoplarError(
    "invalid-argument",
    `${method} takes an object with a write method, not ${show(sink)}.`,
  );
}
