import { guarded } from "./callbacks.js";
import { PoplarError, show } from "./errors.js";

/** Somewhere to send text, such as `process.stdout`. */
export interface TextSink {
  write(text: string): unknown;
}

/** The function that writes to a sink that `method` was given. */
export function writerOf(method: string, sink: TextSink): (text: string) => void {
  if (typeof sink?.write === "function")
    return guarded(`The sink of ${method}`, (text: string) => sink.write(text));
  throw new PoplarError(
    "invalid-argument",
    `${method} takes an object with a write method, not ${show(sink)}.`,
  );
}
