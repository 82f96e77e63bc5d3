import { checkInstance } from "../base/errors.js";
import type { Interval } from "./interval.js";

/** Names a variable or a constant of a graph. */
export class VariableRef {
  /** @internal */
  constructor(
    /** @internal */
    readonly owner: object,
    /** Its index among the graph's variables, in the order that they were added. */
    readonly id: number,
  ) {}

  equals(other: VariableRef): boolean {
    return this.compare(other) === 0 && this.owner === other.owner;
  }

  /** Orders the variables of one graph, as `Array.sort` wants: negative if this one was added first. */
  compare(other: VariableRef): number {
    return this.id - checkInstance("The variable to compare with", other, VariableRef).id;
  }
}

/** Consecutive elements of one variable. */
export interface VariableInterval {
  readonly var: VariableRef;
  readonly interval: Interval;
}
