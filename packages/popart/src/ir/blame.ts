import { PoplarError, type SourceLocation } from "@emu/poplar";
import { describeLocation, show } from "@emu/poplar/internal";
import { describeNode, type Node } from "./model.js";

/** Finds the user's line that added a node. */
export type Locate = (node: Node) => SourceLocation;

export const NOWHERE: SourceLocation = { file: "", line: 0 };

/** Errors that name their node already. */
const blamed = new WeakSet<object>();

function withPlace(cause: unknown, place: string): PoplarError {
  if (cause instanceof PoplarError) {
    cause.prefix(`${place}: `);
    return cause;
  }
  const message = cause instanceof Error ? cause.message : show(cause);
  return new PoplarError("operator-failed", `${place} cannot be grown: ${message}`, { cause });
}

/** Runs `action`, and puts the node's name and line in whatever error comes of it. */
export function blame<T>(node: Node, locate: Locate, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    if (blamed.has(cause as object)) throw cause;
    const error = withPlace(cause, `${describeNode(node)}${describeLocation(locate(node))}`);
    blamed.add(error);
    throw error;
  }
}
