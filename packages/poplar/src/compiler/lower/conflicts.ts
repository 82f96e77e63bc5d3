/** The vertices of a compute set run in no order, so none may write what another reads or writes. */
import { lastAtMost } from "../../base/arithmetic.js";
import { PoplarError, show } from "../../base/errors.js";
import { IntList } from "../../base/int-list.js";
import { getOrCreate } from "../../base/memo.js";
import { forEachEdge } from "../../compiled/groups.js";
import { type DebugInfo, describeDebug } from "../../debug/debug-info.js";
import { type FirstFault, SanitizerError } from "../../debug/finding.js";
import { EDGE, viewOfEdge } from "../../state/vertex-table.js";
import { forEachRun } from "../../tensor/box.js";
import { leavesOf } from "../../tensor/footprint.js";
import type { Variable } from "../../tensor/variable.js";
import { resolve } from "../../tensor/view.js";
import { describeVertex, type FieldInfo } from "../../vertex/vertex-type.js";
import type { LoweredGroup, Writes } from "./lowered.js";

/** Who accesses some elements. */
interface Accessor {
  readonly group: LoweredGroup;
  readonly vertex: number;
  readonly field: FieldInfo;
  readonly edge: number;
}

/** The runs that are written in one variable, sorted. `writers` indexes the accessors. */
interface WrittenRuns {
  readonly begins: Int32Array;
  readonly ends: Int32Array;
  readonly writers: Int32Array;
}

function sortRuns({ data, length }: IntList): WrittenRuns {
  const order = new Int32Array(length / 3).map((_, i) => i * 3);
  if (order.some((at) => at > 0 && data[at] < data[at - 3])) order.sort((a, b) => data[a] - data[b] || a - b);
  return {
    begins: order.map((at) => data[at]),
    ends: order.map((at) => data[at + 1]),
    writers: order.map((at) => data[at + 2]),
  };
}

class ConflictCheck {
  readonly #writers: Accessor[] = [];
  readonly #written = new Map<Variable, WrittenRuns>();
  #first: FirstFault | undefined;
  #count = 0;

  constructor(
    private readonly groups: readonly LoweredGroup[],
    private readonly variables: readonly Variable[],
    private readonly debug: DebugInfo,
  ) {}

  checkWrites(): Writes {
    const runs = new Map<Variable, IntList>();
    this.#forEachEdge(["output", "inout"], (group, vertex, field, edge) => {
      const writer = this.#writers.push({ group, vertex, field, edge }) - 1;
      const add = (variable: Variable, begin: number, end: number): void => {
        const list = getOrCreate(runs, variable, () => new IntList());
        const at = list.extend(3);
        list.data[at] = begin;
        list.data[at + 1] = end;
        list.data[at + 2] = writer;
      };
      const view = viewOfEdge(group.edges, group.views, edge, this.variables);
      if (view.kind === "run") add(view.variable, view.offset, view.offset + view.length);
      else {
        resolve(view, (variable, box) => {
          if (box.dims.some((dim) => dim.from === 0)) throw this.#notWritable(writer, variable);
          forEachRun(box, (begin, end) => add(variable, begin, end));
        });
      }
    });

    const writes = new Map<Variable, "whole" | "part">();
    for (const [variable, list] of runs) {
      const written = sortRuns(list);
      const { begins, ends, writers } = written;
      if (variable.isConstant) throw this.#notWritable(writers[0], variable);
      let count = 0;
      for (let i = 0; i < begins.length; i++) {
        count += ends[i] - begins[i];
        if (i === 0 || begins[i] >= ends[i - 1]) continue;
        if (writers[i] === writers[i - 1]) throw this.#notWritable(writers[i], variable);
        this.#conflict(
          this.#writers[writers[i - 1]],
          this.#writers[writers[i]],
          variable,
          begins[i],
          Math.min(ends[i], ends[i - 1]),
        );
      }
      this.#written.set(variable, written);
      writes.set(variable, count === variable.numElements ? "whole" : "part");
    }
    return writes;
  }

  checkReads(): void {
    this.#forEachEdge(["input"], (group, vertex, field, edge) => {
      const id = group.edges[edge * EDGE.words + EDGE.variable];
      if (id >= 0 && !this.#written.has(this.variables[id])) return;
      const view = viewOfEdge(group.edges, group.views, edge, this.variables);
      let shared = false;
      for (const variable of leavesOf(view)) shared ||= this.#written.has(variable);
      if (!shared) return;
      resolve(view, (variable, box) => {
        const written = this.#written.get(variable);
        if (written)
          forEachRun(box, (begin, end) =>
            this.#checkRead({ group, vertex, field, edge }, variable, written, begin, end),
          );
      });
    });
  }

  /** Throws the first of the conflicts so far, with their number. */
  refuseConflicts(): void {
    if (!this.#first) return;
    const often = this.#count > 1 ? ` There are ${this.#count} such conflicts.` : "";
    throw new SanitizerError([{ ...this.#first, message: this.#first.message + often, count: this.#count }]);
  }

  #checkRead(
    reader: Accessor,
    variable: Variable,
    { begins, ends, writers }: WrittenRuns,
    begin: number,
    end: number,
  ): void {
    for (let i = lastAtMost(begins, begin); i < begins.length && begins[i] < end; i++) {
      const writer = this.#writers[writers[i]];
      if (ends[i] <= begin || (writer.group === reader.group && writer.vertex === reader.vertex)) continue;
      this.#conflict(writer, reader, variable, Math.max(begin, begins[i]), Math.min(end, ends[i]));
    }
  }

  #forEachEdge(
    accesses: readonly string[],
    visit: (group: LoweredGroup, vertex: number, field: FieldInfo, edge: number) => void,
  ): void {
    for (const group of this.groups) {
      for (const field of group.type.fields.filter(({ access }) => accesses.includes(access))) {
        for (let vertex = 0; vertex < group.tiles.length; vertex++)
          forEachEdge(group, vertex, field, (edge) => visit(group, vertex, field, edge));
      }
    }
  }

  #notWritable(writer: number, variable: Variable): PoplarError {
    const { group, field } = this.#writers[writer];
    const target = variable.isConstant
      ? `the ${variable.describe()}`
      : `a view that repeats elements of the ${variable.describe()}`;
    return new PoplarError(
      "not-writable",
      `The field ${show(field.name)} of the ${describeVertex(group.type, this.debug)} writes to ${target}. Give it a variable of its own.`,
    );
  }

  #conflict(writer: Accessor, other: Accessor, variable: Variable, begin: number, end: number): void {
    if (this.#count++ > 0) return;
    const reads = other.field.access === "input";
    const describe = ({ group, vertex, field }: Accessor): string =>
      `field ${show(field.name)} of ${show(group.type.name)} on tile ${group.tiles[vertex]}`;
    const message =
      `In compute set ${describeDebug(this.debug)}, ${describe(writer)} writes elements [${begin}, ${end}) of ${variable.describe()}, ` +
      `and ${describe(other)} ${reads ? "reads them" : "writes them too"}. The vertices of a compute set run in no order: ` +
      (reads
        ? "write to another variable, or read in a later compute set."
        : "give each element one writer, or use two compute sets.");
    this.#first = {
      code: reads ? "read-write-race" : "write-race",
      message,
      tile: other.group.tiles[other.vertex],
      vertex: other.group.type.name,
      computeSet: this.debug.getPathName(),
      field: other.field.name,
      variable: variable.debug.getPathName(),
      element: begin,
      location: this.debug.location,
    };
  }
}

/** Refuses a compute set whose accesses conflict, and returns what it writes. */
export function checkConflicts(
  groups: readonly LoweredGroup[],
  variables: readonly Variable[],
  debug: DebugInfo,
): Writes {
  const check = new ConflictCheck(groups, variables, debug);
  const writes = check.checkWrites();
  check.refuseConflicts();
  check.checkReads();
  check.refuseConflicts();
  return writes;
}
