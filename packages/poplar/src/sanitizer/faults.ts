/** A fault is one breach of a rule. This puts the first of each kind into words. */
import { show } from "../base/errors.js";
import { type CompiledGraph, describeStep } from "../compiled/compiled-graph.js";
import { type PieceByte, sourceOf } from "../compiled/copies.js";
import { IN_PLACE, slotOf, type VertexGroup } from "../compiled/groups.js";
import { elementAt, type Plan, type VariableElement } from "../compiled/plan.js";
import type { CompiledComputeSet, Step } from "../compiled/steps.js";
import { describeLocation, type SourceLocation } from "../debug/call-site.js";
import { describeVariable } from "../debug/debug-info.js";
import type { Finding, FindingCode, FirstFault } from "../debug/finding.js";
import { callOf } from "../debug/records.js";
import { NUM_WORKERS } from "../target/architectures.js";
import type { FieldInfo, VertexType } from "../vertex/vertex-type.js";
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
  /** With no `extent`, the field that is at fault as a whole. */
  readonly field?: FieldInfo;
  /** Why that is wrong, to follow the element. */
  readonly reason?: string;
  /** The other worker of a race. */
  readonly rival?: number;
  /** In place of the usual one. */
  readonly remedy?: string;
}

/** Who was running. */
export interface Culprit {
  readonly computeSet: CompiledComputeSet;
  readonly group: VertexGroup;
  readonly type: VertexType;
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
  "index-out-of-range": "That index is out of range. Check the values of the indices.",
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

export function describeIndex({ name }: FieldInfo, row: number | undefined, index: number): string {
  return `${name}${row === undefined ? "" : `[${row}]`}[${index}]`;
}

/** The element of a variable behind an index of a field. An index past either end gives the variable alone. */
function elementBehind(
  plan: Plan,
  { computeSet, group, vertex }: Culprit,
  { field, row = 0 }: Extent,
  index: number,
): Partial<VariableElement> {
  if (field.access === "state") return {};
  let edge = group.slots[slotOf(group, vertex, field)];
  let rowInEdge = row;
  for (; field.form === "list" && rowInEdge >= group.edgeRows[edge]; edge++)
    rowInEdge -= group.edgeRows[edge];
  if (group.edgeLengths[edge] === 0) return {};
  const length = group.edgeLengths[edge] / (field.form === "list" ? group.edgeRows[edge] : 1);
  const nearest = Math.min(Math.max(index || 0, 0), length - 1);
  const byte = (rowInEdge * length + nearest) * field.type.size;
  const { pieces, offsets, gathers } = group.operands;
  const found = elementAt(
    plan,
    gathers[edge] === IN_PLACE
      ? { piece: pieces[edge], byte: offsets[edge] + byte }
      : sourceOf(plan.copies, computeSet.gathers[gathers[edge]], byte),
  );
  return nearest === index ? found : { variable: found.variable };
}

function describeElement({ debug }: CompiledGraph, { variable, element }: Partial<VariableElement>): string {
  if (!variable) return "";
  const name = describeVariable(variable.isConstant, callOf(debug, variable.debugId));
  return element === undefined
    ? ` The field is connected to the ${name}.`
    : ` That is element ${element} of the ${name}.`;
}

function describeActor({ type, launch, worker }: Culprit): string {
  const vertex = `vertex ${show(type.name)}`;
  if (launch === SUPERVISOR) return `the ${vertex}`;
  return `${describeWorker(launch)}${worker === undefined ? "" : `, running ${show(worker)},`} of the ${vertex}`;
}

export function describeFault(
  fault: Fault,
  culprit: Culprit,
  location: SourceLocation,
  compiled: CompiledGraph,
): FirstFault {
  const { code, action, extent, address = 0, reason, rival, remedy = REMEDIES[code] } = fault;
  const { computeSet, group, type, vertex, launch } = culprit;
  const tile = group.tiles[vertex];
  const name = callOf(compiled.debug, computeSet.debugId).getPathName();
  const workers = [rival ?? SUPERVISOR, launch]
    .filter((one) => one !== SUPERVISOR)
    .map((one) => one % NUM_WORKERS);
  let place: Partial<Finding> = fault.field ? { field: fault.field.name } : {};
  let what = `${action}.`;
  if (extent) {
    const { field, row, base } = extent;
    const index = Math.floor((address - base) / field.type.size);
    const behind = elementBehind(compiled.plan, culprit, extent, index);
    what = `${action} ${describeIndex(field, row, index)}, ${reason}.${describeElement(compiled, behind)}`;
    place = {
      field: field.name,
      row,
      index,
      variable: behind.variable && callOf(compiled.debug, behind.variable.debugId).getPathName(),
      element: behind.element,
    };
  }
  return {
    code,
    message: `On tile ${tile}, in compute set ${name === "" ? "<unnamed>" : show(name)}, ${describeActor(culprit)}${describeLocation(location)} ${what} ${remedy}`,
    tile,
    vertex: type.name,
    computeSet: name,
    ...(workers.length > 0 && { workers }),
    ...place,
    location,
  };
}

/** A program branches on a predicate that holds no value. */
export function describeBranch(compiled: CompiledGraph, step: Step, predicate: PieceByte): Finding {
  const { plan, debug } = compiled;
  const { variable, element } = elementAt(plan, predicate);
  const tile = plan.pieces.tiles[predicate.piece];
  const code = "uninitialised-read";
  return {
    code,
    message: `On tile ${tile}, the ${describeStep(compiled, step)} branches on a predicate that holds no value.${describeElement(compiled, { variable, element })} ${REMEDIES[code]}`,
    tile,
    count: 1,
    vertex: "",
    computeSet: "",
    variable: callOf(debug, variable.debugId).getPathName(),
    element,
    location: callOf(debug, step.debugId ?? variable.debugId).location,
  };
}

/** A whole edge, or a whole row of a list. */
export function extentOf(field: FieldInfo, row: number | undefined, address: number, length: number): Extent {
  const end = address + length * field.type.size;
  return { field, row, base: address, begin: address, end, isReadOnly: field.access === "input" };
}
