/** A fault is one breach of a rule. This puts the first of each kind into words. */
import { show } from "../base/errors.js";
import { edgeLength, edgeRows, slotOf } from "../compiler/lower/groups.js";
import { describeStep } from "../compiler/lower/lower.js";
import type { LoweredComputeSet, Step, VertexGroup } from "../compiler/lower/steps.js";
import { describeLocation, type SourceLocation } from "../debug/call-site.js";
import { viewOfEdge } from "../graph/vertex-table.js";
import { NUM_WORKERS } from "../target/architectures.js";
import { lineBox } from "../tensor/box.js";
import type { Variable } from "../tensor/variable.js";
import { resolveBox, type View } from "../tensor/view.js";
import type { FieldInfo } from "../vertex/vertex-type.js";
import type { Finding, FindingCode } from "./finding.js";
import { SUPERVISOR } from "./races.js";

/** The bytes that a pointer may touch: an edge, a row of a list, or a part of one. */
export interface Extent {
  readonly field: FieldInfo;
  readonly row: number | undefined;
  /** The address of the edge's or the row's first element. */
  readonly base: number;
  readonly begin: number;
  readonly end: number;
  readonly isReadOnly: boolean;
}

export interface Fault {
  readonly code: FindingCode;
  /** What was done to the element, such as `reads`; or, with no `extent`, all that was done. */
  readonly action: string;
  readonly extent?: Extent;
  readonly address?: number;
  /** With no `extent`, the list whose rows were overrun. */
  readonly list?: FieldInfo;
  /** Why that is wrong, to follow the element. */
  readonly reason?: string;
  /** The other worker of a race. */
  readonly rival?: number;
  /** In place of the usual one. */
  readonly remedy?: string;
}

/** Who was running. */
export interface Culprit {
  readonly computeSet: LoweredComputeSet;
  readonly group: VertexGroup;
  readonly vertex: number;
  readonly launch: number;
  /** The type of a supervisor's worker. */
  readonly worker: string | undefined;
}

const REMEDIES: Readonly<Record<FindingCode, string>> = {
  "out-of-bounds":
    "On an IPU that is some other variable's memory. Check the loop's bounds, and the size of the tensor that is connected.",
  "input-write":
    "An Input may be a copy, or be shared with other vertices. Declare the field InOut, or write to an Output.",
  misaligned:
    "An IPU raises an exception for that. Declare the alignment on the field, and step by whole vectors from its start.",
  "index-out-of-range": "Check the values of the indices.",
  "workers-busy": "All six must be free for that: call sync() first.",
  "write-race": "Either value may stay. Give each element one writer, or sync between the two.",
  "read-write-race": "The read may see either value. Write to another edge, or sync between the two.",
  "subword-race":
    "An IPU stores less than a word by rewriting all of it, so one of the writes can be lost. Split the work at multiples of 4 bytes.",
  "missing-sync": "A worker's accesses are over only after sync(): call that first.",
  "uninitialised-read":
    "Give it a value first, with a host write, an initial value, a Copy or an earlier vertex.",
  "floating-point": "Check the range of this operation's inputs.",
};

export function describeWorker(launch: number): string {
  return launch < NUM_WORKERS ? `worker ${launch}` : `worker ${launch % NUM_WORKERS} (launch ${launch + 1})`;
}

interface Element {
  readonly variable: Variable;
  readonly element: number;
}

function elementOf(view: View, index: number): Element {
  const found: Element[] = [];
  resolveBox(view, lineBox(index, 0, 1), (variable, box) => found.push({ variable, element: box.from }));
  return found[0];
}

/** The element of a variable behind an index of a field. An index past either end gives the variable alone. */
function elementBehind(
  { group, vertex }: Culprit,
  { field, row = 0 }: Extent,
  index: number,
  variables: readonly Variable[],
): Partial<Element> {
  if (field.access === "state") return {};
  let edge = group.slots[slotOf(group, vertex, field)];
  let rowInEdge = row;
  for (; field.form === "list" && rowInEdge >= edgeRows(group, edge); edge++)
    rowInEdge -= edgeRows(group, edge);
  if (edgeLength(group, edge) === 0) return {};
  const length = edgeLength(group, edge) / (field.form === "list" ? edgeRows(group, edge) : 1);
  const nearest = Math.min(Math.max(index || 0, 0), length - 1);
  const found = elementOf(
    viewOfEdge(group.edges, group.views, edge, variables),
    rowInEdge * length + nearest,
  );
  return nearest === index ? found : { variable: found.variable };
}

function describeElement({ variable, element }: Partial<Element>): string {
  if (!variable) return "";
  return element === undefined
    ? ` The field is connected to the ${variable.describe()}.`
    : ` That is element ${element} of the ${variable.describe()}.`;
}

function describeActor({ group, launch, worker }: Culprit): string {
  const vertex = `vertex ${show(group.type.name)}`;
  if (launch === SUPERVISOR) return `the ${vertex}`;
  return `${describeWorker(launch)}${worker === undefined ? "" : `, running ${show(worker)},`} of the ${vertex}`;
}

/** A finding, but for how often it happened. */
export type FirstFault = Omit<Finding, "count">;

export function describeFault(
  fault: Fault,
  culprit: Culprit,
  location: SourceLocation,
  variables: readonly Variable[],
): FirstFault {
  const { code, action, extent, address = 0, reason, rival, remedy = REMEDIES[code] } = fault;
  const { computeSet, group, vertex, launch } = culprit;
  const tile = group.tiles[vertex];
  const name = computeSet.debug.getPathName();
  const workers = [rival ?? SUPERVISOR, launch]
    .filter((one) => one !== SUPERVISOR)
    .map((one) => one % NUM_WORKERS);
  let place: Partial<Finding> = fault.list ? { field: fault.list.name } : {};
  let what = `${action}.`;
  if (extent) {
    const { field, row, base } = extent;
    const index = Math.floor((address - base) / field.type.size);
    const behind = elementBehind(culprit, extent, index, variables);
    what = `${action} ${field.name}${row === undefined ? "" : `[${row}]`}[${index}], ${reason}.${describeElement(behind)}`;
    place = {
      field: field.name,
      row,
      index,
      variable: behind.variable?.debug.getPathName(),
      element: behind.element,
    };
  }
  return {
    code,
    message: `On tile ${tile}, in compute set ${name === "" ? "<unnamed>" : show(name)}, ${describeActor(culprit)}${describeLocation(location)} ${what} ${remedy}`,
    tile,
    vertex: group.type.name,
    computeSet: name,
    ...(workers.length > 0 && { workers }),
    ...place,
    location,
  };
}

/** A program branches on a predicate that holds no value. */
export function describeBranch(step: Step, variable: Variable, element: number, tile: number): Finding {
  const code = "uninitialised-read";
  return {
    code,
    message: `On tile ${tile}, the ${describeStep(step)} branches on a predicate that holds no value.${describeElement({ variable, element })} ${REMEDIES[code]}`,
    tile,
    count: 1,
    vertex: "",
    computeSet: "",
    variable: variable.debug.getPathName(),
    element,
    location: (step.debug ?? variable.debug).location,
  };
}

/** A whole edge, or a whole row of a list. */
export function extentOf(field: FieldInfo, row: number | undefined, address: number, length: number): Extent {
  const end = address + length * field.type.size;
  return { field, row, base: address, begin: address, end, isReadOnly: field.access === "input" };
}
