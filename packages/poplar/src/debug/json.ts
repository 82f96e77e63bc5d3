import { PoplarError, show } from "../base/errors.js";
import { type TextSink, writerOf } from "../base/text-sink.js";

function stringify(value: unknown, indent: number): string {
  let cause: unknown;
  try {
    const text: string | undefined = JSON.stringify(value, undefined, indent);
    if (text !== undefined) return text;
  } catch (error) {
    cause = error;
  }
  const reason = cause instanceof Error ? ` (${cause.message})` : "";
  throw new PoplarError(
    "invalid-argument",
    `serializeToJSON: JSON cannot hold ${show(value)}${reason}. Pass a profile, or other plain data.`,
    { cause },
  );
}

/** Writes a profile, a part of one, or other plain data as JSON. */
export function serializeToJSON(sink: TextSink, value: unknown, prettyPrint = false): void {
  writerOf("serializeToJSON", sink)(stringify(value, prettyPrint ? 2 : 0));
}
