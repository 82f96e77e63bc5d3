import { withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { describeStep, PHASE_NAMES } from "../../../analysis/execution.js";
import type { Lane } from "../../../analysis/lane.js";
import { seriesAt } from "../../../analysis/memory.js";
import { basisOf } from "../../../analysis/operations.js";
import { describeStageSpan } from "../../../analysis/pipeline.js";
import { usePage } from "../../state/report.js";
import { spanAt } from "./drawing.js";

/** What a lane does at `cycle`, or one tile of the lane. */
export function Moment({ lane, cycle, tile }: { lane: Lane; cycle: number; tile?: number }): JSX.Element {
  const { timeline, pipeline } = usePage();
  const who = timeline.lanes.length > 1 ? `IPU ${lane.index}` : "The replica";
  const span = lane.phaseFrom(cycle);
  if (cycle >= (timeline.cutAt ?? Infinity)) return <>The trace ends before this.</>;
  if (!span) return <>{who} waits for the end of the run.</>;
  const { phase, entry, runs, start } = span;
  const { step } = timeline.steps[entry];
  if (cycle < start)
    return (
      <>
        {who} waits until cycle {withCommas(start)}, for <b>{describeStep(step)}</b>
      </>
    );
  const cycles = lane.cyclesIn(phase);
  const busy = tile !== undefined && "cyclesByTile" in phase ? seriesAt(phase.cyclesByTile, tile) : cycles;
  const basis = basisOf([phase]);
  const stage = pipeline && spanAt(pipeline.spans[lane.index], cycle);
  return (
    <>
      {stage && (
        <div>
          {describeStageSpan(stage)}: {withCommas(stage.end - stage.start)} cycles
        </div>
      )}
      <b>{describeStep(step)}</b>
      <br />
      {PHASE_NAMES[phase.kind]}:{" "}
      {tile === undefined ? `${who} takes` : `tile ${tile} is busy for ${withCommas(busy)} of`}{" "}
      {withCommas(cycles)} estimated cycles{basis && ` (${basis})`}
      {runs > 1 && `, in each of ${withCommas(runs)} runs drawn as one`}
    </>
  );
}
