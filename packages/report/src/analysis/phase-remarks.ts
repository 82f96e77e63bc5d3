import { expandSeries, type PhaseRecord, type Profile } from "@emu/poplar";
import { describePeak, describeSources, peakOf, sum, withCommas } from "@emu/poplar/internal";
import { tilesHeldBy } from "./execution.js";
import { counted, formatBytes, formatLarge, formatShare, listed } from "./units.js";

/** What there is to say about one run of a phase, beside its cycles. */
export function remarksOn(phase: PhaseRecord, { target, memory, ipus }: Profile): string {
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
    const balance = formatShare(sum(byTile), phase.cycles * tilesHeldBy(phase, target));
    remarks.push(`${busy} busy, ${balance} balanced`, `slowest: ${describePeak(peakOf(byTile))}`);
  }
  return remarks.join(" · ");
}
