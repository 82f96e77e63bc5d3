import { PoplarError, show } from "./errors.js";

/** Somewhere to send text, such as `process.stdout`. */
export interface TextSink {
  write(text: string): unknown;
}

export function checkSink(method: string, sink: TextSink): TextSink {
  if (typeof sink?.write === "function") return sink;
  throw new PoplarError(
    "invalid-argument",
    `${method} takes an object with a write method, not ${show(sink)}.`,
  );
}
