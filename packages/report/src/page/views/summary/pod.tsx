/** The Summary's parts for several IPUs and several replicas. */
import { largest, sum, withCommas } from "@emu/poplar/internal";
import type { JSX } from "preact";
import type { Stage } from "../../../analysis/pipeline.js";
import { totalOf } from "../../../analysis/timeline.js";
import { counted, formatBytes, formatShare, listed } from "../../../analysis/units.js";
import { Bar, Card, Figure, PhaseLegend, phaseShares, stageColour } from "../../parts/widgets.js";
import { usePage } from "../../state/report.js";

/** A longer list of IPUs or stages is set in columns, and comes after the observations. */
export const ONE_COLUMN = 12;

export function PodFigures(): JSX.Element | null {
  const { profile, timeline, pipeline, runs } = usePage();
  const { ipus, cycles, elapsed } = timeline;
  const { replicas, numIPUs } = profile.target;
  if (ipus.length === 0 && !replicas) return null;
  const busy = ipus.map(totalOf);
  const periods = (full: boolean): number =>
    sum(
      pipeline?.periods.map(({ name, start, end }) => ((name === "Full") === full ? end - start : 0)) ?? [],
    );
  return (
    <div class="figures">
      {replicas && (
        <Figure
          label="Replicas"
          value={withCommas(replicas)}
          detail={`of ${counted(numIPUs, "IPU")} each; this is replica ${profile.replica ?? 0}`}
        />
      )}
      {ipus.length > 0 && (
        <Figure
          label="IPUs busy"
          value={formatShare(sum(busy), cycles * busy.length)}
          detail={`the mean of ${busy.length}, from ${formatShare(Math.min(...busy), cycles)} to ${formatShare(largest(busy), cycles)}`}
        />
      )}
      <Figure
        label="Time on the IPU-Links"
        value={formatShare(elapsed.link, cycles)}
        detail={`${counted(elapsed.link, "cycle")}${runs > 0 ? `, for ${formatBytes(profile.exchange.linkBytes)}` : ""}`}
      />
      {pipeline && (
        <Figure
          label="Pipeline"
          value={counted(pipeline.stages.length, "stage")}
          detail={`depth ${withCommas(pipeline.depth)}${runs > 0 ? `; full for ${formatShare(periods(true), periods(true) + periods(false))} of its time` : ""}`}
        />
      )}
    </div>
  );
}

function Stages({ stages }: { stages: readonly Stage[] }): JSX.Element {
  const cyclesOf = ({ cyclesByIpu }: Stage): number => largest([...cyclesByIpu.values()]);
  const most = largest(stages.map(cyclesOf));
  return (
    <Card title="Stages, in estimated cycles for one micro-batch">
      <ul class={`loads stages ${stages.length > ONE_COLUMN ? "many" : ""}`}>
        {stages.map((stage) => {
          const ipus = [...stage.cyclesByIpu.keys()].sort((a, b) => a - b);
          return (
            <li key={stage}>
              <span>
                {stage.name} <span class="muted">{ipus.length > 0 && `on ${listed("IPU", ipus)}`}</span>
              </span>
              <Bar
                shares={[{ name: stage.name, colour: stageColour(stage), value: cyclesOf(stage) }]}
                whole={most}
              />
              <span class="number">{withCommas(cyclesOf(stage))}</span>
            </li>
          );
        })}
      </ul>
    </Card>
  );
}

export function PodCards(): JSX.Element | null {
  const { timeline, pipeline } = usePage();
  const { ipus, cycles } = timeline;
  if (ipus.length === 0) return null;
  return (
    <div class="halves">
      <Card title="The share of the time that each IPU is busy">
        <ul class={`loads ipus ${ipus.length > ONE_COLUMN ? "many" : ""}`}>
          {ipus.map((own, ipu) => (
            <li key={ipu}>
              <span>IPU {ipu}</span>
              <Bar shares={phaseShares(own)} whole={cycles} />
              <span class="number">{formatShare(totalOf(own), cycles)}</span>
            </li>
          ))}
        </ul>
        <PhaseLegend />
      </Card>
      {pipeline && <Stages stages={pipeline.stages} />}
    </div>
  );
}
