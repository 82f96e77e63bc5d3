import { checkInteger, PoplarError, show } from "../base/errors.js";
import type { DebugInfo } from "../debug/debug-info.js";
import { describeVertex, type FieldInfo, type VertexType } from "../vertex/vertex-type.js";
import type { GraphState } from "./graph-state.js";
import type { VertexTable } from "./vertex-table.js";
import type { WholeForm } from "./whole-form.js";

/** Vertices that run together, in one step. `Execute` runs them. */
export class ComputeSet {
  /** @internal */
  readonly tables = new Map<VertexType, VertexTable>();
  /** @internal On the first of the compute sets that the form stands for. */
  wholeForm: WholeForm | undefined;

  /** @internal */
  constructor(
    /** @internal */
    readonly owner: GraphState,
    private readonly id: number,
    /** @internal */
    readonly debug: DebugInfo,
  ) {}

  /** Its index among the graph's compute sets. */
  getId(): number {
    return this.id;
  }
}

/** One vertex in a compute set. */
export class VertexRef {
  /** @internal */
  constructor(
    /** @internal */
    readonly computeSet: ComputeSet,
    /** @internal */
    readonly table: VertexTable,
    /** @internal */
    readonly index: number,
  ) {}

  /** C++'s `v["name"]`. */
  field(name: string): FieldRef {
    return new FieldRef(this, this.table.type.field(name), undefined);
  }
}

/** One field of one vertex, or one row of it. */
export class FieldRef {
  /** @internal */
  constructor(
    /** @internal */
    readonly vertex: VertexRef,
    /** @internal */
    readonly info: FieldInfo,
    /** @internal */
    readonly row: number | undefined,
  ) {}

  /** C++'s `v["name"][index]`: a row of a list, or an element of a vector of state, after `setFieldSize`. */
  at(index: number): FieldRef {
    const { form, access } = this.info;
    if (form === "scalar" || (form === "vector" && access !== "state") || this.row !== undefined) {
      throw new PoplarError(
        "invalid-index",
        `The ${describeField(this.vertex, this.info)} has no rows to pick from. Connect it whole.`,
      );
    }
    return new FieldRef(
      this.vertex,
      this.info,
      checkInteger("A row's index", index, 0, Number.MAX_SAFE_INTEGER, "invalid-index"),
    );
  }
}

export function describeField({ table, computeSet }: VertexRef, field: FieldInfo): string {
  return `field ${show(field.name)} of ${describeVertex(table.type, computeSet.debug)}`;
}
