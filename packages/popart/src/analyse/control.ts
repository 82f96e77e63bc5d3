/**
 * Decides whether a node with subgraphs runs on the tiles, or gives way to its expansion: the taken branch, the
 * unrolled turns or the inlined callee. Analysing changes nothing, so a form that fails leaves nothing behind.
 */
import { PoplarError } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { describeKind, isCompound, isContainer } from "../ir/compound.js";
import type { Node } from "../ir/model.js";
import { Dependence, type TypedTensor } from "../ir/typed.js";
import { capturesOf } from "../ir/walk.js";
import { callOp } from "../ops/control/call.js";
import { ifOp } from "../ops/control/if.js";
import { loopOp } from "../ops/control/loop.js";
import type { OpDefinition } from "../opx/definition.js";
import type { Constants } from "./constants.js";

/** The two forms of one node. Each adds its nodes to the graph, and returns the outputs. */
export interface Choice<T> {
  readonly op: Node;
  readonly inputs: readonly (TypedTensor | undefined)[];
  onTiles(): T;
  expanded(): T;
  /** For an If: on the tiles, with each bounded output as a padded tensor and its shape. */
  padded(): T | undefined;
}

/** The errors of `checkOrdinary`. */
const notOrdinary = new WeakSet<object>();

/** Only tensors of fixed shapes go into and out of a subgraph that runs on the tiles. */
export function checkOrdinary(values: readonly (TypedTensor | undefined)[]): void {
  const value = values.find(isCompound);
  if (!value) return;
  const what = isContainer(value) ? describeKind(value) : "a tensor whose size is known only at run time";
  const error = new PoplarError(
    "data-dependent-shape",
    `${show(value.name)} is ${what}, which cannot go into or out of a subgraph that the tiles run. Make the condition or the trip count a constant, or pass a tensor of a fixed shape.`,
  );
  notOrdinary.add(error);
  throw error;
}

function codeOf(error: unknown): string {
  return (error as PoplarError).code;
}

/** On the tiles, unless some shape would differ from one run of a subgraph to the next. */
function unlessShapesVary<T>({ onTiles, expanded }: Choice<T>): T {
  try {
    return onTiles();
  } catch (error) {
    if (codeOf(error) !== "data-dependent-shape") throw error;
    return expanded();
  }
}

export class ControlFlow {
  /** The Ifs whose condition has decided a shape. Trying both branches again would double the work at every level. */
  readonly #decisive = new WeakSet<Node["attributes"]>();

  constructor(private readonly constants: Constants) {}

  /** For an operator that has an expansion. */
  decide<T>(definition: OpDefinition, choice: Choice<T>): T {
    switch (definition.opx) {
      case ifOp.opx:
        return this.#decideIf(choice);
      case loopOp.opx:
        return unlessShapesVary(choice);
      case callOp.opx:
        // A function is compiled once for all its calls, so the function cannot read one caller's tensors.
        return capturesOf(choice.op).length > 0 ? choice.expanded() : unlessShapesVary(choice);
      default:
        return choice.expanded();
    }
  }

  #decideIf<T>({ op, inputs: [condition], onTiles, expanded, padded }: Choice<T>): T {
    const isKnown = (): boolean => condition !== undefined && this.#canEvaluate(condition);
    if (condition?.dependence === Dependence.constants || (this.#decisive.has(op.attributes) && isKnown()))
      return expanded();
    try {
      return onTiles();
    } catch (error) {
      const bounded = notOrdinary.has(error as object) && padded();
      if (bounded) return bounded;
      // Only one branch suits these shapes, or the two give different shapes: then the condition decides a shape.
      if (!isKnown()) throw error;
      this.#decisive.add(op.attributes);
      return expanded();
    }
  }

  #canEvaluate(tensor: TypedTensor): boolean {
    try {
      this.constants.valueOf(tensor);
      return true;
    } catch (error) {
      if (codeOf(error) === "needs-feed") throw error;
      return false;
    }
  }
}
