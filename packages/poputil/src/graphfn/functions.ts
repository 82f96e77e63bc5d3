import {
  type DebugContext,
  type DebugContextLike,
  type Graph,
  type Program,
  Sequence,
  type Tensor,
} from "@emu/poplar";
import type { StandIns } from "@emu/poplar/internal";
import { type Arguments, FunctionBody, type FunctionOptions } from "./body.js";
import type { Signature } from "./signature.js";

/**
 * A piece of graph that is built once and used many times. `body` runs now, on parameters of its own; each call
 * copies its arguments in and out. Unless it is `inlined`, the body is compiled and counted once.
 */
export class VoidFunction {
  readonly #body: FunctionBody;

  constructor(
    graph: Graph,
    signature: Signature,
    body: (args: Tensor[], prog: Sequence, debugContext: DebugContext) => void,
    inlined = false,
    debugContext?: DebugContextLike,
    options?: FunctionOptions,
  ) {
    this.#body = new FunctionBody("VoidFunction", graph, signature, body, inlined, debugContext, options);
  }

  /** Adds a call to `prog`, and stores each created tensor in `args`. */
  call(args: Arguments, prog: Sequence, debugContext?: DebugContextLike): void {
    this.#body.call(args, prog, debugContext);
  }

  /** @internal `call`, with the body's steps listed in the profile under contexts of this call's own. */
  callWithStandIns(
    standIns: StandIns | undefined,
    args: Arguments,
    prog: Sequence,
    debugContext: DebugContextLike,
  ): void {
    this.#body.call(args, prog, debugContext, standIns);
  }
}

/** A function whose body, and each call, is a program. */
export class ProgramFunction {
  readonly #body: FunctionBody;

  constructor(
    graph: Graph,
    signature: Signature,
    body: (args: Tensor[], debugContext: DebugContext) => Program,
    inlined = false,
    debugContext?: DebugContextLike,
    options?: FunctionOptions,
  ) {
    const define = (args: Tensor[], prog: Sequence, context: DebugContext): void =>
      prog.add(body(args, context));
    this.#body = new FunctionBody(
      "ProgramFunction",
      graph,
      signature,
      typeof body === "function" ? define : body,
      inlined,
      debugContext,
      options,
    );
  }

  /** Returns the program of one call, and stores each created tensor in `args`. */
  call(args: Arguments, debugContext?: DebugContextLike): Program {
    const prog = new Sequence();
    this.#body.call(args, prog, debugContext);
    return prog;
  }
}

/** A function that returns a tensor. */
export class TensorFunction {
  readonly #body: FunctionBody;

  constructor(
    graph: Graph,
    signature: Signature,
    body: (args: Tensor[], prog: Sequence, debugContext: DebugContext) => Tensor,
    inlined = false,
    debugContext?: DebugContextLike,
    options?: FunctionOptions,
  ) {
    this.#body = new FunctionBody("TensorFunction", graph, signature, body, inlined, debugContext, options);
  }

  /** Adds a call to `prog`, and returns a new tensor that holds its result. Each created tensor is stored in `args`. */
  call(args: Arguments, prog: Sequence, debugContext?: DebugContextLike): Tensor {
    return this.#body.call(args, prog, debugContext) as Tensor;
  }
}
