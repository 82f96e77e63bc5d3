/** Adds the steps and variables up along their debug contexts: ONNX node, library call, compute set. */
import type {
  DebugRecord,
  PhaseRecord,
  Profile,
  SourceLocation,
  StepRecord,
  VariableRecord,
} from "@emu/poplar";
import { type CycleSource, type CyclesByKind, sourcesOf } from "@emu/poplar/internal";
import { executionOf } from "./execution.js";

const MEASURES = [
  "total",
  "compute",
  "exchange",
  "sync",
  "link",
  "host",
  "exchangeBytes",
  "flops",
  "variableBytes",
] as const;

/**
 * Estimated cycles, bytes received and FLOPs of all the runs; and the size of the variables that were made. As in the
 * profile, `exchange` includes the cycles of `link` and `host` transfers.
 */
export type Measures = Record<(typeof MEASURES)[number], number>;

export interface Operation {
  name: string;
  /** Such as `Conv`, `matMul` or `Compute set`. */
  kind: string;
  readonly location: SourceLocation;
  /** The contexts that this row stands for, outermost first. */
  readonly contexts: DebugRecord[];
  readonly parent: Operation | undefined;
  /** Those with a step or a variable somewhere below. */
  readonly children: Operation[];
  /** Its own. */
  readonly steps: StepRecord[];
  readonly variables: VariableRecord[];
  /** With its children's. */
  readonly measures: Measures;
  /** Where its vertices' cycles come from, and its children's. */
  readonly sources: Set<CycleSource>;
}

export interface Operations {
  readonly roots: readonly Operation[];
  readonly total: Measures;
  readonly sources: ReadonlySet<CycleSource>;
  /** The row of a debug context. */
  of(debugId: number | null): Operation;
  /** The outermost row around it. */
  rootOf(debugId: number | null): Operation;
}

/** One ONNX node leaves a context in each of these layers, and is one row. */
const NODE_LAYERS = ["popartbuilder", "onnx", "popart"];
/** The kind of a model's input, output or weight. */
export const TENSOR = "Tensor";
const VARIABLE_KINDS = { variable: "Variable", constant: "Constant", buffers: "Compute set" };

function create(name: string, location: SourceLocation, parent?: Operation): Operation {
  const measures = Object.fromEntries(MEASURES.map((key) => [key, 0])) as Measures;
  return {
    name,
    kind: "",
    location,
    contexts: [],
    parent,
    children: [],
    steps: [],
    variables: [],
    measures,
    sources: new Set(),
  };
}

function kindOf(context: DebugRecord): string {
  const kind = context.values.opType ?? (isTensor(context) ? TENSOR : context.values.api);
  return typeof kind === "string" ? kind : "";
}

function isTensor({ values }: DebugRecord): boolean {
  return values.category === "variable";
}

function isInLaterPass({ layer, values }: DebugRecord): boolean {
  return layer === "popart" && values.pass !== undefined;
}

function rowFor(context: DebugRecord, outer: DebugRecord, outerRow: Operation): Operation {
  const [from, to] = [outer, context].map(({ layer }) => NODE_LAYERS.indexOf(layer));
  if (from < 0 || to <= from) return create(context.name, context.location, outerRow);
  if (isTensor(outer) === isTensor(context)) return outerRow;
  const { tensorId } = context.values;
  // Sending a model's output to the host is no part of the node that computed it.
  return create(typeof tensorId === "string" ? tensorId : context.name, context.location);
}

/** Each context's row. */
function rowsOf(debug: readonly DebugRecord[]): Operation[] {
  const rows: Operation[] = [];
  // A gradient or an update shares its builder call with a forward node or a weight, but not its row.
  const later = new Set(debug.flatMap((context) => (isInLaterPass(context) ? [context.parentId] : [])));
  for (const context of debug) {
    const { id, name, location, parentId } = context;
    const outer = rows[(parentId ?? 0) - 1];
    const row =
      parentId === null
        ? create(name, location)
        : later.has(id)
          ? create(name || outer.contexts[0].name, location, outer.parent)
          : rowFor(context, debug[parentId - 1], outer);
    row.contexts.push(context);
    row.kind = kindOf(context) || row.kind;
    // A fused node's context names the other nodes, and a later pass's names the pass.
    const isSuffix = context.values.fused || (isInLaterPass(context) && parentId !== null);
    row.name = isSuffix ? `${row.name} ${name}`.trim() : row.name || name;
    rows.push(row);
  }
  return rows;
}

export function analyseOperations(profile: Profile): Operations {
  const rows = rowsOf(profile.debug);
  const [whole, unowned] = [0, 1].map(() => create("", { file: "", line: 0 }));
  const of = (debugId: number | null): Operation => (debugId === null ? unowned : rows[debugId - 1]);
  const used = new Set<Operation>();
  for (const step of executionOf(profile).steps.filter(({ phases }) => phases.length > 0)) {
    const row = of(step.debugId);
    used.add(row);
    row.kind ||= step.label === "Execute" ? "Compute set" : step.label;
    row.steps.push(step);
    for (const key of ["total", "compute", "exchange", "sync"] as const)
      row.measures[key] += step.cycles[key];
    for (const phase of step.phases.map((index) => profile.phases[index])) {
      if (phase.kind === "exchange") row.measures.exchangeBytes += phase.bytes * step.runs;
      if (phase.kind === "host" || phase.kind === "link")
        row.measures[phase.kind] += phase.cycles * step.runs;
      if (phase.kind !== "compute" || step.runs === 0) continue;
      row.measures.flops += phase.flops * step.runs;
      for (const source of sourcesOf(phase.vertexTypes)) row.sources.add(source);
    }
  }
  for (const variable of profile.variables) {
    const { debugId, kind, bytes } = variable;
    const row = of(debugId);
    used.add(row);
    row.variables.push(variable);
    row.kind ||= VARIABLE_KINDS[kind];
    if (kind !== "buffers") row.measures.variableBytes += bytes;
  }

  const parentsFirst = [...new Set(rows), unowned];
  for (const row of parentsFirst.toReversed()) {
    if (!used.has(row)) continue;
    const parent = row.parent ?? whole;
    used.add(parent);
    row.kind ||= row.contexts[0].layer;
    for (const key of MEASURES) parent.measures[key] += row.measures[key];
    for (const source of row.sources) parent.sources.add(source);
  }
  for (const row of parentsFirst) if (used.has(row)) (row.parent ?? whole).children.push(row);
  const rootOf = (debugId: number | null): Operation => outermost(of(debugId));
  return { roots: whole.children, total: whole.measures, sources: whole.sources, of, rootOf };
}

/** The rows around a row, innermost first. */
export function ancestorsOf({ parent }: Operation): Operation[] {
  const ancestors: Operation[] = [];
  for (let row = parent; row; row = row.parent) ancestors.push(row);
  return ancestors;
}

export function outermost(operation: Operation): Operation {
  let row = operation;
  while (row.parent) row = row.parent;
  return row;
}

/** Some rows and all that lies in them, parents first. */
export function withDescendants(rows: readonly Operation[]): Operation[] {
  const all = [...rows];
  for (const row of all) for (const child of row.children) all.push(child);
  return all;
}

/** Such as `Conv_1/out`, as the profile names steps and variables. */
export function pathOf(operation: Operation): string {
  const names = [operation, ...ancestorsOf(operation)].map(({ name }) => name);
  return names.filter(Boolean).reverse().join("/");
}

export function cyclesByKindOf({ compute, exchange, link, host, sync }: Measures): CyclesByKind {
  return { compute, exchange: exchange - link - host, link, host, sync };
}

/** Such as `counted, declared`. */
export function listSources(sources: Iterable<CycleSource>): string {
  return [...new Set(sources)].sort().join(", ");
}

/** Where the cycles of these phases' vertices come from. Undefined if they have none. */
export function basisOf(phases: readonly PhaseRecord[]): string | undefined {
  const types = phases.flatMap((phase) => (phase.kind === "compute" ? phase.vertexTypes : []));
  return listSources(sourcesOf(types)) || undefined;
}

/** `name (Kind)`, or only the kind. */
export function describeOperation({ name, kind }: Pick<Operation, "name" | "kind">): string {
  return name === "" ? kind : `${name} (${kind})`;
}
