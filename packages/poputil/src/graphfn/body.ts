import {
  Call,
  Copy,
  DebugContext,
  type DebugContextLike,
  Graph,
  type GraphFunction,
  PoplarError,
  type Program,
  Sequence,
  Tensor,
  WriteUndef,
} from "@emu/poplar";
import {
  alwaysOverwrites,
  checkInstance,
  option,
  parseOptions,
  type StandIns,
  show,
} from "@emu/poplar/internal";
import { checkCall, checkWritable } from "../arguments.js";
import { PoplibsOpDebugInfo } from "../op-debug-info.js";
import { ArgSig, type Signature } from "./signature.js";

/** A call's arguments. A created one is `undefined` going in. */
export type Arguments = (Tensor | undefined)[];

/** Options of the three kinds of function. */
export interface FunctionOptions {
  /**
   * Gives the body its arguments as C++ does. It may assign any slot, and calls copy to and from what it leaves
   * there. A `TensorFunction`'s body also sees an empty last slot, for its result.
   */
  readonly assignableArgs?: boolean;
}

/** Adds the body's steps to `prog`, and may return the function's result. */
type Define = (params: Tensor[], prog: Sequence, debugContext: DebugContext) => unknown;

/** What the three kinds of function share: parameters, a body that is built once, and the copies around a call. */
export class FunctionBody {
  readonly #signature: Signature;
  readonly #params: Tensor[];
  readonly #result: Tensor | undefined;
  readonly #body: Program;
  readonly #function: GraphFunction | undefined;
  readonly #name: string;

  constructor(
    private readonly api: "VoidFunction" | "ProgramFunction" | "TensorFunction",
    private readonly graph: Graph,
    signature: Signature,
    define: Define,
    inlined: boolean,
    debugContext: DebugContextLike | undefined,
    options: FunctionOptions | undefined,
  ) {
    checkDefinition(api, graph, signature, define, inlined);
    const { assignableArgs } = parseOptions(api, options, { assignableArgs: option.flag(false) });
    const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { inlined });
    this.#name = debug.getPathName() === "" ? api : `${api} ${show(debug.getPathName())}`;
    this.#signature = signature.slice();
    const given = signature.map(
      ({ similarTensor, debugName }) => similarTensor && graph.clone(similarTensor, debug.child(debugName)),
    );
    const resultSlots = assignableArgs && api === "TensorFunction" ? [undefined] : [];
    const params = [...given, ...resultSlots] as Tensor[];
    const steps = new Sequence();
    // A fresh context has no line of its own, so the body's calls record theirs.
    const result = define(params, steps, new DebugContext(debug));
    this.#params = params.slice(0, params.length - resultSlots.length);
    this.#checkParams(given, this.#params, assignableArgs);
    if (api === "TensorFunction") this.#result = this.#checkMade("its result", result);

    const body = new Sequence(debug);
    for (const [i, param] of given.entries()) {
      // What a body puts in an output's slot may be one of its inputs, so only the declared parameter is cleared.
      if (param && signature[i].type === "output" && (param === params[i] || param.intersectsWith(params[i])))
        body.add(clearOutput(graph, param, steps, debug));
    }
    body.add(steps);
    this.#body = body;
    this.#function = inlined ? undefined : graph.addFunction(body);
  }

  /** Adds one call to `prog`, or nothing if it throws. Created arguments are stored in `args`. */
  call(
    args: Arguments,
    prog: Sequence,
    debugContext: DebugContextLike | undefined,
    standIns?: StandIns,
  ): Tensor | undefined {
    this.#checkArguments(args, prog);
    const debug = new PoplibsOpDebugInfo(this.graph, debugContext, `${this.api}.call`, { args });
    const copyOut = (param: Tensor, to: Tensor): Tensor => {
      prog.add(new Copy(param, to, debug));
      return to;
    };
    for (const [i, { type }] of this.#signature.entries()) {
      if (type === "input" || type === "inout") prog.add(new Copy(args[i] as Tensor, this.#params[i], debug));
    }
    const callee = standIns ? this.#function?.withStandIns(standIns) : this.#function;
    prog.add(callee ? new Call(callee, debug) : new Sequence([this.#body], debug));
    for (const [i, { type, debugName }] of this.#signature.entries()) {
      const param = this.#params[i];
      if (type === "created") args[i] = copyOut(param, this.graph.clone(param, debug.child(debugName)));
      else if (type !== "input") copyOut(param, args[i] as Tensor);
    }
    return this.#result && debug.addOutput(copyOut(this.#result, this.graph.clone(this.#result, debug)));
  }

  #describe(index: number): string {
    const { type, debugName } = this.#signature[index];
    return `${type} argument ${index}${debugName === "" ? "" : ` (${show(debugName)})`}`;
  }

  #checkMade(what: string, value: unknown): Tensor {
    if (value instanceof Tensor) return this.graph.ownTensor(`In ${this.#name}, ${what}`, value);
    throw new PoplarError(
      "invalid-function",
      `The body of ${this.#name} must give a tensor for ${what}, but gave ${show(value)}.`,
    );
  }

  #checkParams(given: Arguments, params: Arguments, assignable: boolean): void {
    if (params.length !== given.length)
      throw new PoplarError(
        "invalid-function",
        `The body of ${this.#name} changed the number of its arguments. Declare each with created().`,
      );
    for (const [i, param] of given.entries()) {
      if (!param || assignable) this.#checkMade(`its ${this.#describe(i)}`, params[i]);
      else if (params[i] !== param) {
        throw new PoplarError(
          "invalid-function",
          `The body of ${this.#name} replaced its ${this.#describe(i)}. Only a created one may be assigned: Copy into the others, or set the option assignableArgs.`,
        );
      }
    }
  }

  #checkArguments(args: Arguments, prog: Sequence): void {
    const name = this.#name;
    checkCall(name, this.graph, {}, prog);
    if (!Array.isArray(args) || args.length !== this.#signature.length) {
      const given = Array.isArray(args) ? args.length : show(args);
      throw new PoplarError(
        "argument-count",
        `${name} takes an array of ${this.#signature.length} arguments, but was given ${given}. Pass undefined for a created one.`,
      );
    }
    const written: [Tensor, number][] = [];
    for (const [i, { type }] of this.#signature.entries()) {
      if (type === "created") continue;
      const arg = this.graph.ownTensor(`In ${name}, the ${this.#describe(i)}`, args[i]);
      const param = this.#params[i];
      const sameType = arg.elementType() === param.elementType();
      if (!sameType || arg.numElements() !== param.numElements()) {
        throw new PoplarError(
          sameType ? "shape-mismatch" : "type-mismatch",
          `${name}: the ${this.#describe(i)} was declared as ${param}, but is ${arg}.`,
        );
      }
      if (type === "input") continue;
      checkWritable(name, `its ${this.#describe(i)}`, arg);
      const clash = written.find(([other]) => other.intersectsWith(arg));
      if (clash) {
        throw new PoplarError(
          "overlapping-arguments",
          `${name}: the ${this.#describe(clash[1])} and the ${this.#describe(i)} share elements, so one update would be lost. Pass separate tensors.`,
        );
      }
      written.push([arg, i]);
    }
  }
}

function checkDefinition(
  api: string,
  graph: Graph,
  signature: Signature,
  define: unknown,
  inlined: unknown,
): void {
  checkInstance(`${api}'s graph`, graph, Graph);
  if (!Array.isArray(signature) || !signature.every((arg) => arg instanceof ArgSig)) {
    throw new PoplarError(
      "invalid-argument",
      `${api}'s signature must be an array of input(), inout(), output() and created(), but is ${show(signature)}.`,
    );
  }
  for (const { similarTensor } of signature)
    if (similarTensor) graph.ownTensor(`A tensor in ${api}'s signature`, similarTensor);
  if (typeof define !== "function" || typeof inlined !== "boolean") {
    throw new PoplarError(
      "invalid-argument",
      `${api} takes a body, then whether it is inlined, then a debug context; not ${show(define)} and ${show(inlined)}.`,
    );
  }
}

/** Calls share an output's parameter, so one must never see what the last left there. */
function clearOutput(graph: Graph, param: Tensor, body: Program, debug: DebugContextLike): Program {
  if (alwaysOverwrites(graph, body, param)) return new WriteUndef(param, debug);
  const zeros = graph.addConstant(param.elementType(), param.shape(), 0, debug);
  graph.setTileMapping(zeros, 0);
  return new Copy(zeros, param, debug);
}
