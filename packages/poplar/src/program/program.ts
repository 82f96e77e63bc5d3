import { largest } from "../base/arithmetic.js";
import { checkInstance, PoplarError } from "../base/errors.js";
import { type DebugContextLike, DebugInfo } from "../debug/debug-info.js";
import { childrenOf, type ProgramBody, type ProgramNode, type StandIns } from "./node.js";

/** The compiler and the engine recurse once a level. */
const MAX_PROGRAM_DEPTH = 500;

/** Something that an engine can run. Programs are values: one that is added to another is taken as it is then. */
export abstract class Program {
  /** @internal */
  abstract toNode(): ProgramNode;

  /** @internal A program that later changes to this one leave alone, as C++'s copy is. */
  copy(): Program {
    return this;
  }

  /** Whether it is a sequence with no steps. */
  isEmpty(): boolean {
    const node = this.toNode();
    return node.kind === "sequence" && node.children.length === 0;
  }
}

export function snapshot(what: string, program: unknown): ProgramNode {
  return checkInstance(what, program, Program).toNode();
}

export function makeNode(label: string, body: ProgramBody, debug: DebugInfo | undefined): ProgramNode {
  const depth = 1 + largest(childrenOf(body).map((child) => child.depth));
  if (depth <= MAX_PROGRAM_DEPTH) return { ...body, label, debug, depth };
  throw new PoplarError(
    "limit-exceeded",
    `Programs nest more than ${MAX_PROGRAM_DEPTH} deep. Add the steps to one Sequence instead.`,
  );
}

export const EMPTY_NODE: ProgramNode = makeNode("Sequence", { kind: "sequence", children: [] }, undefined);

/** A program that cannot change once it is made. */
export class FixedProgram extends Program {
  readonly #node: ProgramNode;

  /** @internal */
  constructor(label: string, body: ProgramBody, debugContext: DebugContextLike | undefined) {
    super();
    this.#node = makeNode(label, body, new DebugInfo(debugContext, "poplar"));
  }

  /** @internal */
  toNode(): ProgramNode {
    return this.#node;
  }
}

/** A program that is compiled once, however many `Call`s run it. `graph.addFunction` makes one. */
export class GraphFunction {
  /** @internal */
  constructor(
    /** @internal */
    readonly body: ProgramNode,
    /** @internal */
    readonly standIns?: StandIns,
  ) {}

  /** @internal The same code, for a call whose steps the profile lists under contexts of the call's own. */
  withStandIns(standIns: StandIns): GraphFunction {
    return new GraphFunction(this.body, standIns);
  }
}
