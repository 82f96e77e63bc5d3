import { expandSeries } from "@emu/poplar";
import { describePeak, sum, withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import { fullestTile, seriesOf } from "../../../analysis/memory.js";
import { counted, formatBytes, formatLarge, formatSeconds, formatShare } from "../../../analysis/units.js";
import { Figure } from "../../parts/widgets.js";
import { usePage } from "../../state/report.js";

function MemoryVerdict(): JSX.Element {
  const { profile } = usePage();
  const { bytesPerTile } = profile.target;
  const { byTile } = profile.memory;
  const stacks = expandSeries(seriesOf(profile, "stacks"), byTile.length);
  const over = byTile.filter((needed) => needed > bytesPerTile).length;
  const tiles = counted(over, "tile");
  if (byTile.some((needed, tile) => needed - stacks[tile] > bytesPerTile))
    return <Figure label="Memory" value="Does not fit" tone="bad" detail={`${tiles} out of memory`} />;
  // Stacks are estimates, and the engine runs such a graph.
  if (over > 0)
    return <Figure label="Memory" value="May not fit" tone="bad" detail={`stacks overflow ${tiles}`} />;
  const detail = `${formatBytes(sum(byTile))} of ${formatBytes(bytesPerTile * byTile.length)}`;
  return <Figure label="Memory" value="Fits" tone="good" detail={detail} />;
}

export function Figures(): JSX.Element {
  const { profile, operations, timeline, runs } = usePage();
  const { bytesPerTile, clockHz } = profile.target;
  const fullest = fullestTile(profile);
  const { flops, exchangeBytes } = operations.total;
  const total = timeline.cycles;
  const seconds = total / clockHz;
  return (
    <div class="figures">
      <MemoryVerdict />
      <Figure
        label="Fullest tile"
        value={formatBytes(fullest.value)}
        detail={`${formatShare(fullest.value, bytesPerTile)} of ${formatBytes(bytesPerTile)}, on ${describePeak(fullest)}`}
      />
      <Figure
        label="Estimated cycles"
        value={withCommas(total)}
        detail={`${formatBytes(exchangeBytes)} exchanged in ${runs > 0 ? counted(runs, "run") : "one pass"}`}
      />
      <Figure
        label="Estimated time"
        value={formatSeconds(seconds)}
        detail={
          flops > 0 && total > 0
            ? `${formatLarge(flops)} FLOPs, ${formatLarge(Math.round(flops / seconds))} a second`
            : `at ${clockHz / 1e9} GHz`
        }
      />
      <Figure
        label="Vertices"
        value={withCommas(profile.vertices)}
        detail={`${counted(profile.computeSets, "compute set")}, ${counted(profile.tilesUsed, "tile")}`}
      />
    </div>
  );
}
