import { expandSeries, type PhaseRecord, type StepRecord } from "@emu/poplar";
import { describeSources, largest, sum, withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { PHASE_NAMES } from "../../analysis/timeline.js";
import { counted, formatBytes, formatLarge, formatShare } from "../../analysis/units.js";
import { usePage } from "../report.js";
import { Swatch } from "./widgets.js";

function remarksOn(phase: PhaseRecord, tiles: number): string[] {
  const remarks: string[] = [];
  if ("bytes" in phase && phase.bytes > 0) remarks.push(`${formatBytes(phase.bytes)} moved`);
  if (phase.kind === "exchange" && phase.localBytes > 0)
    remarks.push(`${formatBytes(phase.localBytes)} copied on tile`);
  if (phase.kind === "compute") {
    for (const type of phase.vertexTypes)
      remarks.push(`${withCommas(type.count)} × ${type.name} (${describeSources(type)})`);
    if (phase.flops > 0) remarks.push(`${formatLarge(phase.flops)} FLOPs`);
    if (phase.followsData)
      remarks.push(phase.needsRun ? "follows the data, and has not run" : "mean of the runs");
  }
  if ("cyclesByTile" in phase && phase.cycles > 0) {
    const byTile = expandSeries(phase.cyclesByTile, tiles);
    const busy = counted(byTile.filter((cycles) => cycles > 0).length, "tile");
    remarks.push(
      `${busy}, ${formatShare(sum(byTile), phase.cycles * tiles)} balanced, slowest ${byTile.indexOf(largest(byTile))}`,
    );
  }
  return remarks;
}

/** The phases of one run of a step. */
export function StepDetails({ step }: { step: StepRecord }): JSX.Element {
  const { phases, memory } = usePage().profile;
  return (
    <ul class="phases">
      {step.phases.map((index) => (
        <li key={index}>
          <span>
            <Swatch colour={phases[index].kind} /> {PHASE_NAMES[phases[index].kind]}
          </span>
          <span class="number">{withCommas(phases[index].cycles)} est. cycles</span>
          <span class="muted">{remarksOn(phases[index], memory.byTile.length).join(" · ")}</span>
        </li>
      ))}
    </ul>
  );
}
