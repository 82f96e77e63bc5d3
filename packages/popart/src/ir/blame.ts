import { PoplarError, type SourceLocation } from "@emu/poplar";
import { describeLocation, show } from "@emu/poplar/internal";
import { describeNode, type Node } from "./model.js";

/** Finds the user's line that added a node. */
export type Locate = (node: Node) => SourceLocation;

export const NOWHERE: SourceLocation = { file: "", line: 0 };

/** Errors that name their node already. */
const blamed = new WeakSet<object>();

/** Runs `action`, and puts the node's name and line in whatever error comes of it. */
export function blame<T>(node: Node, locate: Locate, action: () => T): T {
  try {
    return action();
  } catch (cause) {
    if (blamed.has(cause as object)) throw cause;
    const where = `${describeNode(node)}${describeLocation(locate(node))}`;
    const error =
      cause instanceof PoplarError
        ? Object.assign(cause, { message: `${where}: ${cause.message}` })
        : new PoplarError(
            "operator-failed",
            `${where} cannot be grown: ${cause instanceof Error ? cause.message : show(cause)}`,
            { cause },
          );
    blamed.add(error);
    throw error;
  }
}
