import { PoplarError, Tensor } from "@emu/poplar";
import { checkInstance, show } from "@emu/poplar/internal";

/** What a function does with an argument. */
export type ArgType = "input" | "inout" | "output" | "created";

/** The declaration of one argument. */
export class ArgSig {
  /** @internal */
  constructor(
    readonly type: ArgType,
    /** The parameter takes its type, shape and tile mapping from this. A created argument has none. */
    readonly similarTensor: Tensor | undefined,
    readonly debugName: string,
  ) {
    if (typeof debugName !== "string")
      throw new PoplarError(
        "invalid-argument",
        `The name of graphfn.${type} must be a string, but is ${show(debugName)}.`,
      );
  }
}

/** A function's arguments, in order. */
export type Signature = readonly ArgSig[];

function declare(type: ArgType, similar: Tensor, debugName: string): ArgSig {
  return new ArgSig(type, checkInstance(`The tensor of graphfn.${type}`, similar, Tensor), debugName);
}

/** Copied in before the body. What the body writes to it never reaches the caller. */
export function input(similar: Tensor, debugName = ""): ArgSig {
  return declare("input", similar, debugName);
}

/** Copied in before the body, and back after it. */
export function inout(similar: Tensor, debugName = ""): ArgSig {
  return declare("inout", similar, debugName);
}

/** Copied back after the body. An element is 0 until the body writes it. */
export function output(similar: Tensor, debugName = ""): ArgSig {
  return declare("output", similar, debugName);
}

/** A tensor that the body makes, and stores in its slot. Each call gets a copy of its own. */
export function created(debugName = ""): ArgSig {
  return new ArgSig("created", undefined, debugName);
}
