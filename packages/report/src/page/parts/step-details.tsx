import { expandSeries, type PhaseRecord, type Profile, type StepRecord } from "@emu/poplar";
import { describeSources, largest, sum, withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { PHASE_NAMES, tilesHeldBy } from "../../analysis/execution.js";
import { counted, formatBytes, formatLarge, formatShare, listed } from "../../analysis/units.js";
import { usePage } from "../report.js";
import { Swatch } from "./widgets.js";

function remarksOn(phase: PhaseRecord, { target, memory, ipus }: Profile): string[] {
  const remarks: string[] = [];
  const own = phase.cyclesByIpu?.flatMap((cycles, ipu) => (cycles > 0 ? ipu : []));
  if (ipus && own?.length !== 0) remarks.push(own ? listed("IPU", own) : "all the IPUs together");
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
    const byTile = expandSeries(phase.cyclesByTile, memory.byTile.length);
    const busy = counted(byTile.filter((cycles) => cycles > 0).length, "tile");
    remarks.push(
      `${busy}, ${formatShare(sum(byTile), phase.cycles * tilesHeldBy(phase, target))} balanced, slowest ${byTile.indexOf(largest(byTile))}`,
    );
  }
  return remarks;
}

/** The phases of one run of a step. */
export function StepDetails({ step }: { step: StepRecord }): JSX.Element {
  const { profile } = usePage();
  const { phases } = profile;
  return (
    <ul class="phases">
      {step.phases.map((index) => (
        <li key={index}>
          <span>
            <Swatch colour={phases[index].kind} /> {PHASE_NAMES[phases[index].kind]}
          </span>
          <span class="number">{withCommas(phases[index].cycles)} est. cycles</span>
          <span class="muted">{remarksOn(phases[index], profile).join(" · ")}</span>
        </li>
      ))}
    </ul>
  );
}
