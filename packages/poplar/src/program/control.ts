/** The programs that decide what runs next. */
import { checkInstance, checkInteger, PoplarError, show } from "../base/errors.js";
import { type DebugContextLike, DebugInfo } from "../debug/debug-info.js";
import { withoutStreaming } from "../debug/streamer.js";
import { HostFunction, type HostFunctionArgument } from "../state/host-io.js";
import { Tensor } from "../tensor/tensor.js";
import type { ProgramBody, ProgramNode } from "./node.js";
import { EMPTY_NODE, FixedProgram, GraphFunction, makeNode, Program, snapshot } from "./program.js";

/** Runs programs in order. */
export class Sequence extends Program {
  /** Only the first `#length` are this sequence's: a sequence that starts as a copy of this one may append to the array. */
  #nodes: ProgramNode[] = [];
  #length = 0;
  #debug: DebugInfo | undefined;

  constructor(programs?: readonly Program[], debugContext?: DebugContextLike);
  constructor(debugContext: DebugContextLike);
  constructor(first: readonly Program[] | DebugContextLike = [], second?: DebugContextLike) {
    super();
    if (first instanceof Program)
      throw new PoplarError(
        "invalid-argument",
        "A Sequence takes an array of programs: write new Sequence([a, b]).",
      );
    const debugContext = Array.isArray(first) ? second : (first as DebugContextLike);
    this.#debug = debugContext === undefined ? undefined : new DebugInfo(debugContext, "poplar");
    if (Array.isArray(first)) for (const program of first) this.add(program);
  }

  /** Appends `program`, as it is now. */
  add(program: Program): void {
    // Sharing and splicing keep `seq = new Sequence([seq, next])` from copying every node, or nesting ever deeper.
    if (this.#length === 0 && program instanceof Sequence && !program.#debug) {
      this.#nodes = program.#nodes;
      this.#length = program.#length;
      return;
    }
    const node = snapshot("A step of a Sequence", program);
    if (this.#nodes.length > this.#length) this.#nodes = this.#ownNodes();
    for (const child of node.kind === "sequence" && !node.debug ? node.children : [node])
      this.#nodes.push(child);
    this.#length = this.#nodes.length;
  }

  override isEmpty(): boolean {
    return this.#length === 0;
  }

  /** @internal */
  override copy(): Sequence {
    const copy = new Sequence();
    copy.assign(this);
    return copy;
  }

  /** @internal C++'s `operator=`. */
  assign(other: Sequence): void {
    this.#nodes = other.#nodes;
    this.#length = other.#length;
    this.#debug = other.#debug;
  }

  /** @internal */
  prepend(program: Program): void {
    this.#nodes = [program.toNode(), ...this.#ownNodes()];
    this.#length++;
  }

  /** @internal */
  toNode(): ProgramNode {
    return makeNode("Sequence", { kind: "sequence", children: this.#ownNodes() }, this.#debug);
  }

  #ownNodes(): ProgramNode[] {
    return this.#nodes.slice(0, this.#length);
  }
}

/** Runs a program as a named scope of the profile. */
export class Block extends FixedProgram {
  constructor(body: Program, debugContext?: DebugContextLike) {
    super("Block", { kind: "sequence", children: [snapshot("Block's body", body)] }, debugContext);
  }
}

/** Runs a program `count` times. */
export class Repeat extends FixedProgram {
  constructor(count: number, body: Program, debugContext?: DebugContextLike) {
    checkInteger("Repeat's count", count, 0, Number.MAX_SAFE_INTEGER);
    super("Repeat", { kind: "repeat", count, body: snapshot("Repeat's body", body) }, debugContext);
  }
}

/** Runs a program until something in it, or the engine's `maxSteps`, stops the run. */
export class Loop extends FixedProgram {
  constructor(body: Program, debugContext?: DebugContextLike) {
    super("Loop", { kind: "repeat", count: Infinity, body: snapshot("Loop's body", body) }, debugContext);
  }
}

export function checkScalar(what: string, value: unknown): Tensor {
  const tensor = checkInstance(what, value, Tensor);
  if (tensor.numElements() !== 1)
    throw new PoplarError("shape-mismatch", `${what} must be one element, but is ${tensor}.`);
  return tensor;
}

function whileBody(
  label: string,
  condition: Program,
  predicate: Tensor,
  goOnIf: boolean,
  body: Program,
): ProgramBody {
  return {
    kind: "while",
    condition: snapshot(`${label}'s condition`, condition),
    predicate: checkScalar(`${label}'s predicate`, predicate),
    goOnIf,
    body: snapshot(`${label}'s body`, body),
  };
}

/** Runs `condition`; then, while `predicate` is not 0, `body` and `condition` again. */
export class RepeatWhileTrue extends FixedProgram {
  constructor(condition: Program, predicate: Tensor, body: Program, debugContext?: DebugContextLike) {
    super("RepeatWhileTrue", whileBody("RepeatWhileTrue", condition, predicate, true, body), debugContext);
  }
}

/** Runs `condition`; then, while `predicate` is 0, `body` and `condition` again. */
export class RepeatWhileFalse extends FixedProgram {
  constructor(condition: Program, predicate: Tensor, body: Program, debugContext?: DebugContextLike) {
    super("RepeatWhileFalse", whileBody("RepeatWhileFalse", condition, predicate, false, body), debugContext);
  }
}

/** Runs `trueBody` if `predicate` is not 0, and `falseBody` if it is. */
export class If extends FixedProgram {
  constructor(
    predicate: Tensor,
    trueBody: Program,
    falseBody: Program = new Sequence(),
    debugContext?: DebugContextLike,
  ) {
    const control = checkScalar("If's predicate", predicate);
    const cases = new Map([[0, snapshot("If's false body", falseBody)]]);
    super(
      "If",
      { kind: "switch", control, cases, fallback: snapshot("If's true body", trueBody) },
      debugContext,
    );
  }
}

/** The cases of a `Switch`: each value with its program. */
export type SwitchCases = readonly (readonly [number, Program])[];

/** Runs the case whose value `control` holds, or else the default, if there is one. */
export class Switch extends Program {
  readonly #control: Tensor;
  readonly #cases = new Map<number, ProgramNode>();
  #fallback: ProgramNode;
  #debug: DebugInfo;

  constructor(control: Tensor, cases?: SwitchCases, defaultCase?: Program, debugContext?: DebugContextLike);
  constructor(control: Tensor, cases: SwitchCases, debugContext: DebugContextLike);
  constructor(control: Tensor, defaultCase: Program, debugContext?: DebugContextLike);
  constructor(control: Tensor, debugContext: DebugContextLike);
  constructor(control: Tensor, ...args: unknown[]) {
    super();
    this.#control = checkScalar("Switch's control", control);
    if (control.type.isFloatingPoint())
      throw new PoplarError("type-mismatch", `Switch's control must be an integer, but is ${control}.`);
    const rest = args.filter((argument) => argument !== undefined);
    for (const pair of Array.isArray(rest[0]) ? (rest.shift() as SwitchCases) : []) {
      if (!Array.isArray(pair))
        throw new PoplarError(
          "invalid-argument",
          `Each case of a Switch must be a [value, program] pair, but one is ${show(pair)}.`,
        );
      this.add(pair[0], pair[1]);
    }
    this.#fallback = rest[0] instanceof Program ? (rest.shift() as Program).toNode() : EMPTY_NODE;
    this.#debug = new DebugInfo(rest[0] as DebugContextLike | undefined, "poplar");
  }

  /** A switch that stops the run if no case matches. */
  static switchWithBoundsChecking(
    control: Tensor,
    cases: SwitchCases,
    debugContext?: DebugContextLike,
  ): Switch {
    const action = { kind: "abort", message: "no case of the Switch matches its control" } as const;
    return new Switch(
      control,
      cases,
      new FixedProgram("Abort", { kind: "host", action, reads: [], writes: [] }, debugContext),
      debugContext,
    );
  }

  /** A switch in which some case always matches. The hardware would not notice a miss; the emulator stops the run. */
  static switchWithUnreachableDefault(
    control: Tensor,
    cases: SwitchCases = [],
    debugContext?: DebugContextLike,
  ): Switch {
    return Switch.switchWithBoundsChecking(control, cases, debugContext);
  }

  /** Adds a case, as it is now. */
  add(value: number, body: Program): this {
    checkInteger("A case's value", value, -(2 ** 31), 2 ** 32 - 1);
    // Poplar's cases are 32 bits, so -1 is also the largest unsigned int.
    const { type } = this.#control;
    const key = type.size !== 4 ? value : type.kind === "signed" ? value | 0 : value >>> 0;
    if (this.#cases.has(key))
      throw new PoplarError("invalid-argument", `The Switch already has a case for ${value}.`);
    this.#cases.set(key, snapshot("A case of a Switch", body));
    return this;
  }

  /** @internal */
  override copy(): Switch {
    const copy = withoutStreaming(() => new Switch(this.#control));
    for (const [value, body] of this.#cases) copy.#cases.set(value, body);
    copy.#fallback = this.#fallback;
    copy.#debug = this.#debug;
    return copy;
  }

  /** @internal */
  toNode(): ProgramNode {
    return makeNode(
      "Switch",
      { kind: "switch", control: this.#control, cases: new Map(this.#cases), fallback: this.#fallback },
      this.#debug,
    );
  }
}

function checkArguments(what: string, declared: readonly HostFunctionArgument[], tensors: unknown): Tensor[] {
  if (!Array.isArray(tensors) || tensors.length !== declared.length) {
    throw new PoplarError(
      "argument-count",
      `${what} must be an array of ${declared.length} tensors, but are ${show(tensors)}.`,
    );
  }
  return declared.map(({ type, numElements }, i) => {
    const tensor = checkInstance(`Each of ${what}`, tensors[i], Tensor);
    if (tensor.type === type && tensor.numElements() === numElements) return tensor;
    throw new PoplarError(
      tensor.type === type ? "shape-mismatch" : "type-mismatch",
      `${what}: number ${i} must be ${numElements} of ${type}, but is ${tensor}.`,
    );
  });
}

/** Runs a function of the graph, or one on the host. */
export class Call extends FixedProgram {
  constructor(fn: GraphFunction, debugContext?: DebugContextLike);
  constructor(
    fn: HostFunction,
    inputs: readonly Tensor[],
    outputs: readonly Tensor[],
    debugContext?: DebugContextLike,
  );
  constructor(fn: GraphFunction | HostFunction, ...rest: unknown[]) {
    const body: ProgramBody =
      fn instanceof HostFunction
        ? {
            kind: "host",
            action: { kind: "function", function: fn },
            reads: checkArguments(`The inputs of ${show(fn.handle())}`, fn.inputs, rest.shift()),
            writes: checkArguments(`The outputs of ${show(fn.handle())}`, fn.outputs, rest.shift()),
          }
        : {
            kind: "call",
            body: checkInstance("Call's function", fn, GraphFunction).body,
            standIns: fn.standIns,
          };
    super("Call", body, rest[0] as DebugContextLike | undefined);
  }
}
