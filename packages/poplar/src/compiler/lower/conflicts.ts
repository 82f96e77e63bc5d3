/** The vertices of a compute set run in no order, so none may write what another reads or writes. */
import { PoplarError, show } from "../../base/errors.js";
import { IntList } from "../../base/int-list.js";
import { getOrCreate } from "../../base/memo.js";
import { columnOf, orderOf, pickRows } from "../../base/order.js";
import { slotOf } from "../../compiled/groups.js";
import { type DebugInfo, describeDebug } from "../../debug/debug-info.js";
import { type FirstFault, SanitizerError } from "../../debug/finding.js";
import { EDGE, viewOfEdge } from "../../state/vertex-table.js";
import { forEachRun } from "../../tensor/box.js";
import { intervalAt } from "../../tensor/box-stack.js";
import { hasLeafIn } from "../../tensor/footprint.js";
import type { Variable } from "../../tensor/variable.js";
import { resolve, type View } from "../../tensor/view.js";
import { describeVertex, type FieldInfo } from "../../vertex/vertex-type.js";
import type { LoweredGroup, Writes } from "./lowered.js";

/** Who accesses some elements. */
interface Accessor {
  readonly group: LoweredGroup;
  readonly vertex: number;
  readonly field: FieldInfo;
}

/** A run that is written. `writer` indexes the fields that write, each with its group. */
const RUN = { begin: 0, end: 1, vertex: 2, edge: 3, writer: 4, words: 5 } as const;

const newList = (): IntList => new IntList();

/** The runs that are written in one variable, sorted. */
interface WrittenRuns {
  readonly begins: Int32Array;
  readonly runs: Int32Array;
}

function sortRuns({ data, length }: IntList): WrittenRuns {
  const begins = columnOf(data, RUN.words, RUN.begin, length / RUN.words);
  const order = orderOf(begins);
  return { begins: pickRows(begins, 1, order), runs: pickRows(data, RUN.words, order) };
}

class ConflictCheck {
  readonly #writers: Omit<Accessor, "vertex">[] = [];
  readonly #found = new Map<Variable, IntList>();
  readonly #written = new Map<Variable, WrittenRuns>();
  #first: FirstFault | undefined;
  #count = 0;

  constructor(
    private readonly groups: readonly LoweredGroup[],
    private readonly variables: readonly Variable[],
    private readonly debug: DebugInfo,
  ) {}

  checkWrites(): Writes {
    for (const group of this.groups)
      for (const field of group.type.fields)
        if (field.access === "output" || field.access === "inout") this.#findWrites(group, field);
    const writes = new Map<Variable, "whole" | "part">();
    for (const [variable, list] of this.#found) {
      const written = sortRuns(list);
      if (variable.isConstant) throw this.#notWritable(this.#writerAt(written.runs, 0), variable);
      this.#written.set(variable, written);
      writes.set(
        variable,
        this.#countWritten(variable, written.runs) === variable.numElements ? "whole" : "part",
      );
    }
    return writes;
  }

  checkReads(): void {
    for (const group of this.groups)
      for (const field of group.type.fields) if (field.access === "input") this.#checkField(group, field);
  }

  /** Throws the first of the conflicts so far, with their number. */
  refuseConflicts(): void {
    if (!this.#first) return;
    const often = this.#count > 1 ? ` There are ${this.#count} such conflicts.` : "";
    throw new SanitizerError([{ ...this.#first, message: this.#first.message + often, count: this.#count }]);
  }

  #findWrites(group: LoweredGroup, field: FieldInfo): void {
    const { slots, edges } = group;
    const writer = this.#writers.push({ group, field }) - 1;
    for (let vertex = 0; vertex < group.tiles.length; vertex++) {
      const slot = slotOf(group, vertex, field);
      for (let edge = slots[slot], end = edge + slots[slot + 1]; edge < end; edge++) {
        const id = edges[edge * EDGE.words + EDGE.variable];
        const offset = edges[edge * EDGE.words + EDGE.offset];
        if (id >= 0)
          this.#addRun(this.variables[id], offset, offset + group.edgeLengths[edge], vertex, edge, writer);
        else this.#addView(group.views[offset], vertex, edge, writer);
      }
    }
  }

  #addView(view: View, vertex: number, edge: number, writer: number): void {
    resolve(view, (variable, box) => {
      if (box.dims.some((dim) => dim.from === 0))
        throw this.#notWritable({ ...this.#writers[writer], vertex }, variable);
      forEachRun(box, (begin, end) => this.#addRun(variable, begin, end, vertex, edge, writer));
    });
  }

  #addRun(
    variable: Variable,
    begin: number,
    end: number,
    vertex: number,
    edge: number,
    writer: number,
  ): void {
    const list = getOrCreate(this.#found, variable, newList);
    const at = list.extend(RUN.words);
    list.data[at + RUN.begin] = begin;
    list.data[at + RUN.end] = end;
    list.data[at + RUN.vertex] = vertex;
    list.data[at + RUN.edge] = edge;
    list.data[at + RUN.writer] = writer;
  }

  #writerAt(runs: Int32Array, at: number): Accessor {
    const { group, field } = this.#writers[runs[at + RUN.writer]];
    return { group, vertex: runs[at + RUN.vertex], field };
  }

  /** The elements in some sorted runs. Runs that overlap are conflicts. */
  #countWritten(variable: Variable, runs: Int32Array): number {
    let count = 0;
    for (let at = 0, lastEnd = 0; at < runs.length; at += RUN.words) {
      const begin = runs[at + RUN.begin];
      const end = runs[at + RUN.end];
      if (begin < lastEnd) this.#overlap(variable, runs, at, begin, Math.min(end, lastEnd));
      count += end - begin;
      lastEnd = end;
    }
    return count;
  }

  #overlap(variable: Variable, runs: Int32Array, at: number, begin: number, end: number): void {
    const [first, second] = [this.#writerAt(runs, at - RUN.words), this.#writerAt(runs, at)];
    const isOneEdge = runs[at + RUN.edge] === runs[at - RUN.words + RUN.edge] && first.group === second.group;
    if (isOneEdge) throw this.#notWritable(second, variable);
    this.#conflict(first, second, variable, begin, end);
  }

  #checkField(group: LoweredGroup, field: FieldInfo): void {
    const { slots, edges } = group;
    const written = this.#written;
    for (let vertex = 0, unwritten = -1; vertex < group.tiles.length; vertex++) {
      const slot = slotOf(group, vertex, field);
      for (let edge = slots[slot], end = edge + slots[slot + 1]; edge < end; edge++) {
        const id = edges[edge * EDGE.words + EDGE.variable];
        const offset = edges[edge * EDGE.words + EDGE.offset];
        const isShared =
          id < 0
            ? hasLeafIn(group.views[offset], written)
            : id !== unwritten && written.has(this.variables[id]);
        if (isShared) this.#checkEdge({ group, vertex, field }, edge);
        else unwritten = id;
      }
    }
  }

  #checkEdge(reader: Accessor, edge: number): void {
    const { edges, views } = reader.group;
    resolve(viewOfEdge(edges, views, edge, this.variables), (variable, box) => {
      const written = this.#written.get(variable);
      if (written) forEachRun(box, (begin, end) => this.#checkRead(reader, variable, written, begin, end));
    });
  }

  #checkRead(
    reader: Accessor,
    variable: Variable,
    { begins, runs }: WrittenRuns,
    begin: number,
    end: number,
  ): void {
    for (let i = intervalAt(begins, begin); i < begins.length && begins[i] < end; i++) {
      const writer = this.#writerAt(runs, i * RUN.words);
      const last = runs[i * RUN.words + RUN.end];
      if (last <= begin || (writer.group === reader.group && writer.vertex === reader.vertex)) continue;
      this.#conflict(writer, reader, variable, Math.max(begin, begins[i]), Math.min(end, last));
    }
  }

  #notWritable({ group, field }: Accessor, variable: Variable): PoplarError {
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
