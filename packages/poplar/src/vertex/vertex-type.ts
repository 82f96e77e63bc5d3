import { PoplarError, show } from "../base/errors.js";
import { didYouMean } from "../base/nearest.js";
import { type CallLabel, describeDebug } from "../debug/debug-info.js";
import type { Codelet } from "./codelet.js";
import { FieldSpec, type Fields } from "./fields.js";

/** `vertex` runs on one worker, `multi` on all six, and `supervisor` launches workers itself. */
export type VertexKind = "vertex" | "multi" | "supervisor";

export interface FieldInfo extends FieldSpec {
  readonly name: string;
  readonly index: number;
  /** How a message starts to speak of it. */
  readonly label: string;
}

/** Two edges whose data may not share a memory element, or a region. */
export interface Constraint {
  readonly unit: "elem" | "region";
  readonly first: FieldInfo;
  readonly second: FieldInfo;
}

const KINDS: readonly VertexKind[] = ["vertex", "multi", "supervisor"];
const CONSTRAINT = /^(elem|region)\(\*{1,2}(\w+)\)!=\1\(\*{1,2}(\w+)\)$/;

/** A kind of vertex, as `defineVertex` returns it. */
export class VertexType<F extends Fields = Fields> {
  /** Never set: it only carries `F`. */
  declare readonly declared?: F;
  /** @internal */
  readonly fields: readonly FieldInfo[];
  /** @internal */
  readonly constraints: readonly Constraint[];
  readonly #byName: ReadonlyMap<string, FieldInfo>;

  /** @internal */
  constructor(
    /** The name that `addVertex` and the profile know it by. */
    readonly name: string,
    readonly kind: VertexKind,
    fields: F,
    constraints: readonly string[],
    /** @internal */
    readonly codelet: Codelet,
  ) {
    if (typeof name !== "string" || name === "")
      throw new PoplarError("invalid-vertex", `A vertex needs a name, not ${show(name)}.`);
    if (!KINDS.includes(kind))
      throw this.#invalid(`its kind must be one of ${show(KINDS)}, not ${show(kind)}`);
    if (typeof fields !== "object" || fields === null)
      throw this.#invalid(`its fields must be an object, not ${show(fields)}`);
    if (!Array.isArray(constraints))
      throw this.#invalid(`its constraints must be an array, not ${show(constraints)}`);
    this.fields = Object.entries(fields).map(([field, spec], index) => {
      if (spec instanceof FieldSpec)
        return { ...spec, name: field, index, label: `The field ${show(field)} of ${show(name)}` };
      throw this.#invalid(
        `its field ${show(field)} must be an Input, Output, InOut or Field, not ${show(spec)}`,
      );
    });
    this.#byName = new Map(this.fields.map((field) => [field.name, field]));
    this.constraints = constraints.map((text) => this.#parseConstraint(text));
  }

  /** @internal */
  field(name: string): FieldInfo {
    const field = this.#byName.get(name);
    if (field) return field;
    throw new PoplarError(
      "unknown-field",
      `The vertex ${show(this.name)} has no field ${show(name)}.${didYouMean(name, this.#byName.keys())}`,
    );
  }

  #parseConstraint(text: string): Constraint {
    const match = CONSTRAINT.exec(String(text).replace(/\s/g, ""));
    if (!match) throw this.#invalid(`its constraint ${show(text)} must have the form "elem(*a) != elem(*b)"`);
    const [first, second] = [this.field(match[2]), this.field(match[3])];
    if (first === second || first.access === "state" || second.access === "state") {
      throw this.#invalid(`its constraint ${show(text)} must name two different edges`);
    }
    return { unit: match[1] as Constraint["unit"], first, second };
  }

  #invalid(problem: string): PoplarError {
    return new PoplarError("invalid-vertex", `The vertex ${show(this.name)} is not valid: ${problem}.`);
  }
}

/** `vertex "Sum" in compute set "sums" (file:line)`. */
export function describeVertex(type: VertexType, computeSet: CallLabel): string {
  return `vertex ${show(type.name)} in compute set ${describeDebug(computeSet)}`;
}
