import { expandSeries, type PhaseRecord, type Profile } from "@emu/poplar";
import { ceilDiv, largest, range } from "@emu/poplar/internal";
import { analyseOperations, basisOf, describeOperation } from "./analysis/operations.js";
import { describeStep, groupSpans, layOut, PHASE_NAMES, type Span } from "./analysis/timeline.js";
import { formatLocation } from "./analysis/units.js";
import { checkProfile } from "./read/check.js";

/** Past about this many slices, neighbouring tiles share a track. */
const MAX_TILE_SLICES = 200_000;

interface Track {
  readonly pid: number;
  readonly tid: number;
}

function argsOf(phase: PhaseRecord, runs: number): object | undefined {
  if (phase.kind === "compute") return { basis: basisOf([phase]) };
  return "bytes" in phase ? { bytes: phase.bytes * runs } : undefined;
}

/**
 * The profile's trace in the Trace Event Format, which ui.perfetto.dev opens: operations, steps and phases, then
 * each IPU's tiles. Times are estimates, at the target's clock.
 */
export function renderTrace(profile: Profile): string {
  const { target, memory } = checkProfile(profile, "The profile to render");
  const { steps, phases } = layOut(profile);
  const operations = analyseOperations(profile);
  const events: object[] = [];
  let tracks = 0;
  const addProcess = (pid: number, name: string): number =>
    events.push({ ph: "M", name: "process_name", pid, args: { name } });
  const addTrack = (pid: number, name: string): Track => {
    const tid = target.numIPUs + 1 + ++tracks;
    events.push({ ph: "M", name: "thread_name", pid, tid, args: { name } });
    return { pid, tid };
  };
  // Perfetto counts whole nanoseconds. Rounding both ends keeps neighbours from overlapping.
  const nanoseconds = (cycles: number): number => Math.round((cycles * 1e9) / target.clockHz);
  const addSlice = (track: Track, name: string, span: Span, args?: object): void => {
    const [start, end] = [nanoseconds(span.start), nanoseconds(span.end)];
    events.push({ ph: "X", name, ...track, ts: start / 1000, dur: (end - start) / 1000, args });
  };

  addProcess(1, "Program (estimated times)");
  const [operationTrack, stepTrack, phaseTrack] = ["Operations", "Steps", "Phases"].map((name) =>
    addTrack(1, name),
  );
  for (const span of groupSpans(steps, (step) => operations.rootOf(step.debugId)))
    addSlice(operationTrack, describeOperation(span.owner), span, {
      source: formatLocation(span.owner.location),
    });
  for (const span of steps)
    addSlice(stepTrack, describeStep(span.step), span, {
      runs: span.runs,
      estimatedCycles: span.end - span.start,
      basis: basisOf(span.step.phases.map((index) => profile.phases[index])),
    });
  for (const span of phases)
    addSlice(phaseTrack, PHASE_NAMES[span.phase.kind], span, argsOf(span.phase, span.runs));

  const tiles = memory.byTile.length;
  const onTiles = phases.filter(({ phase }) => "cyclesByTile" in phase).length;
  const perTrack = Math.max(1, ceilDiv(onTiles * tiles, MAX_TILE_SLICES));
  const groups = range(target.numIPUs).flatMap((ipu) => {
    addProcess(ipu + 2, `IPU ${ipu}`);
    return range(ceilDiv(target.tilesPerIPU, perTrack)).map((i) => {
      const first = ipu * target.tilesPerIPU + i * perTrack;
      const end = Math.min(first + perTrack, (ipu + 1) * target.tilesPerIPU);
      return {
        first,
        end,
        track: addTrack(
          ipu + 2,
          end === first + 1 ? `Tile ${first}` : `Slowest of tiles ${first}–${end - 1}`,
        ),
      };
    });
  });
  for (const { phase, start, runs } of phases) {
    if (!("cyclesByTile" in phase)) continue;
    const byTile = expandSeries(phase.cyclesByTile, tiles);
    for (const { first, end, track } of groups) {
      const cycles = largest(byTile.subarray(first, end)) * runs;
      if (cycles > 0) addSlice(track, PHASE_NAMES[phase.kind], { start, end: start + cycles });
    }
  }
  return JSON.stringify({ traceEvents: events, displayTimeUnit: "ns" });
}
