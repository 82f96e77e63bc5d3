import type { PhaseRecord, Profile } from "@emu/poplar";
import { ceilDiv, describePeak, getOrCreate, largest, peakOf, range, sum } from "@emu/poplar/internal";
import { describeStep, PHASE_NAMES } from "./analysis/execution.js";
import type { Lane, PhaseSpan, Span, StepRun } from "./analysis/lane.js";
import { seriesIn } from "./analysis/memory.js";
import { analyseOperations, basisOf, describeOperation, type Operations } from "./analysis/operations.js";
import { analysePipeline } from "./analysis/pipeline.js";
import { groupSpans, layOut, type Timeline } from "./analysis/timeline.js";
import { formatLocation } from "./analysis/units.js";
import { checkProfile } from "./read/check.js";

/** Past about this many slices, neighbouring tiles share a track. */
const MAX_TILE_SLICES = 200_000;
/** Past this many slices of phases on several IPUs' tracks, later steps are left out. */
const MAX_IPU_SLICES = 250_000;
const PROGRAM = 1;

interface Track {
  readonly pid: number;
  readonly tid: number;
}

class TraceWriter {
  readonly events: object[] = [];
  #tracks = 0;

  constructor(private readonly target: Profile["target"]) {}

  addProcess(pid: number, name: string): void {
    this.events.push({ ph: "M", name: "process_name", pid, args: { name } });
  }

  addTrack(pid: number, name: string): Track {
    const tid = this.target.numIPUs + 1 + ++this.#tracks;
    this.events.push({ ph: "M", name: "thread_name", pid, tid, args: { name } });
    return { pid, tid };
  }

  addSlice({ pid, tid }: Track, name: string, span: Span, args?: object): void {
    // Perfetto counts whole nanoseconds. Rounding both ends keeps neighbours from overlapping.
    const start = Math.round((span.start * 1e9) / this.target.clockHz);
    const end = Math.round((span.end * 1e9) / this.target.clockHz);
    this.events.push({ ph: "X", name, pid, tid, ts: start / 1000, dur: (end - start) / 1000, args });
  }
}

function processOf(ipu: number): number {
  return PROGRAM + 1 + ipu;
}

function slowestOf(phase: PhaseRecord, { tiles }: Lane): string | undefined {
  const peak = "cyclesByTile" in phase && peakOf(seriesIn(phase.cyclesByTile, tiles), tiles.start);
  return peak && peak.value > 0 ? describePeak(peak) : undefined;
}

function argsOf({ phase, runs }: PhaseSpan, slowest: string | undefined): object | undefined {
  if (phase.kind === "compute") return { basis: basisOf([phase]), slowest };
  return "bytes" in phase ? { bytes: phase.bytes * runs, slowest } : undefined;
}

/** The steps that the file has room for. */
function stepsToWrite({ steps, phases, lanes }: Timeline): readonly StepRun[] {
  if (lanes.length === 1) return steps;
  let slices = 0;
  for (const { phase, entry } of phases) {
    for (const lane of lanes) if (lane.cyclesIn(phase) > 0) slices++;
    if (slices > MAX_IPU_SLICES) return steps.slice(0, entry);
  }
  return steps;
}

function addLane(
  writer: TraceWriter,
  pid: number,
  { profile, operations, steps }: { profile: Profile; operations: Operations; steps: readonly StepRun[] },
  lane: Lane,
  phases: readonly PhaseSpan[],
): void {
  const [operationTrack, stepTrack, phaseTrack] = ["Operations", "Steps", "Phases"].map((name) =>
    writer.addTrack(pid, name),
  );
  for (const span of groupSpans(steps, lane, (step) => operations.rootOf(step.debugId)))
    writer.addSlice(operationTrack, describeOperation(span.owner), span, {
      source: formatLocation(span.owner.location),
    });
  const bases = new Map<number, string | undefined>();
  for (const { step, id, runs, phases: own } of steps) {
    const span = lane.spanOf(own);
    if (!span) continue;
    writer.addSlice(stepTrack, describeStep(step), span, {
      runs,
      estimatedCycles: span.end - span.start,
      basis: getOrCreate(bases, id, () => basisOf(step.phases.map((index) => profile.phases[index]))),
    });
  }
  const slowest = new Map<PhaseRecord, string | undefined>();
  for (const span of phases) {
    const args = argsOf(
      span,
      getOrCreate(slowest, span.phase, () => slowestOf(span.phase, lane)),
    );
    writer.addSlice(phaseTrack, PHASE_NAMES[span.phase.kind], span, args);
  }
}

function addTiles(
  writer: TraceWriter,
  ipu: number,
  tiles: Span,
  perTrack: number,
  phases: readonly PhaseSpan[],
): void {
  const groups = range(ceilDiv(tiles.end - tiles.start, perTrack)).map((i) => {
    const first = tiles.start + i * perTrack;
    const last = Math.min(first + perTrack, tiles.end) - 1;
    return writer.addTrack(
      processOf(ipu),
      last === first ? `Tile ${first}` : `Slowest of tiles ${first}–${last}`,
    );
  });
  const slowest = new Map<PhaseRecord, number[]>();
  for (const { phase, start, end, runs } of phases) {
    if (!("cyclesByTile" in phase)) continue;
    const byGroup = getOrCreate(slowest, phase, () => {
      const byTile = seriesIn(phase.cyclesByTile, tiles);
      return groups.map((_, i) => largest(byTile.subarray(i * perTrack, (i + 1) * perTrack)));
    });
    for (const [i, cycles] of byGroup.entries())
      if (cycles > 0)
        writer.addSlice(groups[i], PHASE_NAMES[phase.kind], {
          start,
          end: Math.min(end, start + cycles * runs),
        });
  }
}

/**
 * The profile's trace in the Trace Event Format, which ui.perfetto.dev opens: operations, steps and phases, then
 * each IPU's tiles. Of several IPUs, each has its own operations, steps and phases, and its stages of a pipeline.
 * Times are estimates, at the target's clock.
 */
export function renderTrace(profile: Profile): string {
  const { target, replica } = checkProfile(profile, "The profile to render");
  const timeline = layOut(profile);
  const { lanes, cycles } = timeline;
  const pipeline = analysePipeline(profile, timeline);
  const steps = stepsToWrite(timeline);
  const subject = { profile, operations: analyseOperations(profile), steps };
  const written = range(steps.at(-1)?.phases.end ?? 0);
  const phases = lanes.map((lane) => written.flatMap((index) => lane.phase(index) ?? []));
  const onTiles = sum(phases.map((own) => own.filter(({ phase }) => "cyclesByTile" in phase).length));
  const perTrack = Math.max(1, ceilDiv(onTiles * lanes[0].tiles.end, MAX_TILE_SLICES));
  const writer = new TraceWriter(target);

  writer.addProcess(
    PROGRAM,
    `Program${replica === undefined ? "" : ` of replica ${replica}`} (estimated times)`,
  );
  if (lanes.length === 1) addLane(writer, PROGRAM, subject, lanes[0], phases[0]);
  if (pipeline) {
    const track = writer.addTrack(PROGRAM, "Pipeline");
    for (const period of pipeline.periods) writer.addSlice(track, period.name, period);
  }
  if (timeline.cutAt !== undefined || steps.length < timeline.steps.length) {
    const start = largest(phases.map((own) => own.at(-1)?.end ?? 0));
    writer.addSlice(writer.addTrack(PROGRAM, "Later steps"), "Not traced", { start, end: cycles });
  }
  for (const ipu of range(target.numIPUs)) {
    writer.addProcess(processOf(ipu), `IPU ${ipu}`);
    if (pipeline?.spans[ipu].length) {
      const track = writer.addTrack(processOf(ipu), "Stages");
      for (const span of pipeline.spans[ipu])
        writer.addSlice(track, span.stage.name, span, { microBatch: span.batch });
    }
    if (lanes.length > 1) addLane(writer, processOf(ipu), subject, lanes[ipu], phases[ipu]);
    // The slowest of all an IPU's tiles would only repeat its phases.
    if (lanes.length > 1 && perTrack > 1 && perTrack >= target.tilesPerIPU) continue;
    const tiles = { start: ipu * target.tilesPerIPU, end: (ipu + 1) * target.tilesPerIPU };
    addTiles(writer, ipu, tiles, perTrack, phases[ipu] ?? phases[0]);
  }
  return JSON.stringify({ traceEvents: writer.events, displayTimeUnit: "ns" });
}
