/** Where vertices' cycles come from. The text summary, the report and the command line all say so in these words. */
import type { ComputePhase, PhaseRecord, StepRecord, VertexTypeRecord } from "./format.js";
import { withCommas } from "./text.js";

const SOURCES = ["counted", "declared", "defaulted"] as const;

export type CycleSource = (typeof SOURCES)[number];

/** A vertex type's record, with the keys that an earlier release's profile lacks. */
export type VertexTypeFigures = Required<VertexTypeRecord>;

export const NEEDS_RUN =
  "Counted cycles need a run: until then, C++ vertices with no estimate are shown with 0.";

export function figuresOf(type: VertexTypeRecord): VertexTypeFigures {
  return { counted: 0, declared: type.count - type.defaulted, countedCycles: 0, ...type };
}

/** Adds `runs` runs of `type` to `total`. `instances` is 0 for vertices that the total already has. */
export function addFigures(
  total: VertexTypeFigures | undefined,
  type: VertexTypeFigures,
  runs = 1,
  instances = 1,
): VertexTypeFigures {
  const added = (key: CycleSource | "count" | "cycles" | "countedCycles", times: number): number =>
    (total?.[key] ?? 0) + type[key] * times;
  return {
    name: type.name,
    kind: type.kind,
    count: added("count", instances),
    counted: added("counted", instances),
    declared: added("declared", instances),
    defaulted: added("defaulted", instances),
    cycles: added("cycles", runs),
    countedCycles: added("countedCycles", runs),
  };
}

function computePhases(
  steps: readonly StepRecord[],
  phases: readonly PhaseRecord[],
): { step: StepRecord; phase: ComputePhase }[] {
  return steps.flatMap((step) =>
    step.phases
      .map((index) => phases[index])
      .flatMap((phase) => (phase.kind === "compute" ? { step, phase } : [])),
  );
}

/** Each vertex type's figures over all the runs of some steps, costliest first. */
export function vertexTotals(
  steps: readonly StepRecord[],
  phases: readonly PhaseRecord[],
): VertexTypeFigures[] {
  const totals = new Map<string, VertexTypeFigures>();
  // Steps that run one compute set share its context, or else its record.
  const seen = new Set<number | null | PhaseRecord>();
  for (const { step, phase } of computePhases(steps, phases)) {
    if (step.runs === 0) continue;
    const instances = seen.has(step.debugId) || seen.has(phase) ? 0 : 1;
    seen.add(step.debugId).add(phase);
    for (const type of phase.vertexTypes)
      totals.set(type.name, addFigures(totals.get(type.name), figuresOf(type), step.runs, instances));
  }
  return [...totals.values()].sort((a, b) => b.cycles - a.cycles);
}

/** The sources that any of some vertices have, always in one order. */
export function sourcesOf(types: readonly VertexTypeRecord[]): CycleSource[] {
  const figures = types.map(figuresOf);
  return SOURCES.filter((source) => figures.some((type) => type[source] > 0));
}

/** Whether some of these steps' counted cycles are still missing. */
export function lacksCounts(steps: readonly StepRecord[], phases: readonly PhaseRecord[]): boolean {
  return computePhases(steps, phases).some(
    ({ phase }) => phase.needsRun && sourcesOf(phase.vertexTypes).includes("counted"),
  );
}

/** Such as `counted`, `4 counted, 2 declared`, or `declared 120 cycles, counted 950`. */
export function describeSources(type: VertexTypeRecord): string {
  const figures = figuresOf(type);
  const { declared, counted, cycles, countedCycles } = figures;
  const sources = sourcesOf([type]);
  const words = sources
    .map((source) => (sources.length > 1 ? `${withCommas(figures[source])} ${source}` : source))
    .join(", ");
  if (countedCycles === 0) return counted > 0 ? `${words}: needs a run` : words;
  if (declared === 0) return words;
  const [charged, beside] = [cycles, countedCycles].map((figure) => withCommas(figure));
  return sources.length > 1
    ? `${words}: ${charged} cycles, or ${beside} if all were counted`
    : `declared ${charged} cycles, counted ${beside}`;
}
