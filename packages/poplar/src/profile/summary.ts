/** The profile as text, in the layout of Poplar's `printProfileSummary`. */
import { ceilDiv, largest, range, sum } from "../base/arithmetic.js";
import { option, parseOptions } from "../base/options.js";
import { describeSources, lacksCounts, NEEDS_RUN, vertexTotals } from "./cycle-sources.js";
import type { PhaseRecord, Profile } from "./format.js";
import { describePeak, peakOf } from "./peak.js";
import { expandSeries } from "./series.js";
import { printable, withCommas } from "./text.js";

/** What `printProfileSummary` adds to its usual sections. As in Poplar, `"true"` will do for `true`. */
export interface SummaryOptions {
  /** Lists each step that ran, with its phases. */
  readonly showExecutionSteps?: boolean | "true" | "false";
  /** Lists the largest variables. */
  readonly showVarStorage?: boolean | "true" | "false";
  /** Accepted, and ignored. */
  readonly colours?: unknown;
  readonly showOptimizations?: unknown;
  readonly showPerIpuMemoryUsage?: unknown;
}

const SCHEMA = { showExecutionSteps: option.flag(false), showVarStorage: option.flag(false) };
const IGNORED = ["colours", "showOptimizations", "showPerIpuMemoryUsage"];
const DATA_TYPES: [string, keyof Profile["memory"]["byCategory"]][] = [
  ["Variables (always live)", "variables"],
  ["Variables (not always live)", "temporaries"],
  ["Constants", "constants"],
  ["Exchange Buffers", "exchangeBuffers"],
  ["Vertex Instances", "vertexState"],
  ["Control Code", "controlCode"],
  ["Vertex Code", "vertexCode"],
  ["Internal Exchange Code", "exchangeCode"],
  ["Stacks", "stacks"],
];
const HISTOGRAM = { rows: 16, stars: 40 };
const FULLEST_TILES = 5;
const LARGEST_VARIABLES = 30;
const KB = 1024;

function section(heading: string, ...parts: string[][]): string[] {
  return [`${heading}:`, ...parts.flat().map((line) => `  ${line}`)];
}

/** `Label: value` lines, with the values aligned on the right. A third item follows its value. */
function fields(rows: readonly (readonly string[])[]): string[] {
  const width = largest(rows.map(([label, value]) => label.length + value.length)) + 2;
  return rows.map(
    ([label, value, note = ""]) => `${label}:${value.padStart(width - label.length - 1)}${note}`,
  );
}

function bytes(count: number): string {
  return `${withCommas(count)} B`;
}

function targetSection({ target, memory }: Profile): string[] {
  const tiles = memory.byTile.length;
  const { replicas = 1 } = target;
  const memoryOf = (count: number): string => `${withCommas((count * target.bytesPerTile) / KB ** 2, 1)} MB`;
  const rows = [
    ["Number of IPUs", withCommas(replicas * target.numIPUs)],
    ["Tiles per IPU", withCommas(target.tilesPerIPU)],
    ["Total Tiles", withCommas(replicas * tiles)],
    ["Memory Per-Tile", `${withCommas(target.bytesPerTile / KB, 1)} kB`],
    ["Total Memory", memoryOf(replicas * tiles)],
    ["Clock Speed (approx)", `${withCommas(target.clockHz / 1e6, 1)} MHz`],
    ["Number of Replicas", withCommas(replicas)],
    ["IPUs per Replica", withCommas(target.numIPUs)],
    ["Tiles per Replica", withCommas(tiles)],
    ["Memory per Replica", memoryOf(tiles)],
  ];
  return section("Target", fields(rows));
}

function graphSection({ vertices, edges, variables, computeSets }: Profile): string[] {
  const counts = {
    vertices,
    edges,
    variables: variables.filter(({ kind }) => kind !== "buffers").length,
    "compute sets": computeSets,
  };
  return section(
    "Graph",
    fields(Object.entries(counts).map(([what, count]) => [`Number of ${what}`, withCommas(count)])),
  );
}

function histogram(byTile: readonly number[]): string[] {
  const step = ceilDiv(largest(byTile) + 1, HISTOGRAM.rows * KB);
  const counts = range(ceilDiv(largest(byTile) + 1, step * KB)).map(() => 0);
  for (const used of byTile) counts[Math.floor(used / (step * KB))]++;
  const digits = String(counts.length * step).length;
  return counts.map((count, row) => {
    const [low, high] = [row, row + 1].map((edge) => String(edge * step).padStart(digits));
    const stars = "*".repeat(Math.ceil((count * HISTOGRAM.stars) / largest(counts)));
    return `${low} - ${high} KB [${stars.padEnd(HISTOGRAM.stars)}] ${withCommas(count)}`;
  });
}

function memorySection({ memory, target }: Profile): string[] {
  const { byTile, byCategory, interleavedOffset } = memory;
  const gaps = expandSeries(byCategory.gaps, byTile.length);
  const tight = byTile.map((needed, tile) => needed - gaps[tile]);
  const types = DATA_TYPES.map(([label, key]) => ({
    label,
    byTile: expandSeries(byCategory[key] ?? [], byTile.length),
  }));
  const between = (low: number, high: number): string =>
    bytes(sum(byTile.map((needed) => Math.max(0, Math.min(needed, high) - low))));
  const regions = [
    ["Non-interleaved", between(0, Math.min(interleavedOffset, target.bytesPerTile))],
    ["Interleaved", between(interleavedOffset, target.bytesPerTile)],
    ["Overflowed", between(target.bytesPerTile, Infinity)],
  ];
  const maximum = (label: string, values: number[]): string[] => {
    const peak = peakOf(values);
    return [label, withCommas(peak.value), ` (${withCommas(peak.value / KB, 1)} K) on ${describePeak(peak)}`];
  };
  const unbalanced = largest(byTile) > (2 * sum(byTile)) / byTile.length;
  const fullest = unbalanced
    ? range(byTile.length)
        .sort((a, b) => byTile[b] - byTile[a])
        .slice(0, FULLEST_TILES)
    : [];
  return section(
    "Memory Usage",
    section(
      "Total",
      fields([
        ["Including Gaps", bytes(sum(byTile))],
        ["Excluding Gaps", bytes(sum(tight))],
      ]),
      section("By Memory Region (Including Gaps)", fields(regions)),
      section("By Data Type", fields(types.map((type) => [type.label, bytes(sum(type.byTile))]))),
    ),
    section("By Tile (Excluding Gaps)", histogram(tight)),
    fields([maximum("Maximum (Including Gaps)", byTile), maximum("Maximum (Excluding Gaps)", tight)]),
    [`${withCommas(byTile.filter((needed) => needed > target.bytesPerTile).length)} tile(s) out of memory`],
    fullest
      .filter((tile) => byTile[tile] > 0)
      .flatMap((tile) =>
        section(
          `Tile ${tile}`,
          fields(
            types
              .filter((type) => type.byTile[tile] > 0)
              .map((type) => [type.label, bytes(type.byTile[tile])]),
          ),
        ),
      ),
  );
}

function variablesSection({ variables }: Profile): string[] {
  const rows = variables
    .filter(({ kind }) => kind !== "buffers")
    .sort((a, b) => b.bytes - a.bytes)
    .slice(0, LARGEST_VARIABLES)
    .map((variable) => [
      printable(variable.name) || "<unnamed>",
      bytes(variable.bytes),
      variable.lifetime === "always" ? " (always live)" : "",
    ]);
  return section("Largest Variables", fields(rows));
}

/** The cycles for which tiles are busy in one run of a phase, summed over the tiles. */
function busyCycles(phase: PhaseRecord, tiles: number): number {
  return "cyclesByTile" in phase ? sum(expandSeries(phase.cyclesByTile, tiles)) : phase.cycles * tiles;
}

function executionSection({ memory, programs, cycles, target, steps, phases }: Profile): string[] {
  const tiles = memory.byTile.length;
  const runs = phases.map(() => 0);
  for (const step of steps) for (const phase of step.phases) runs[phase] += step.runs;
  const mean = { compute: 0, exchange: 0, link: 0, host: 0, sync: 0 };
  for (const [i, phase] of phases.entries()) mean[phase.kind] += (busyCycles(phase, tiles) * runs[i]) / tiles;
  const types = vertexTotals(steps, phases);
  // After a run, a branch that was not taken is missing from no figure.
  const shown = programs.some((program) => program.runs > 0) ? steps.filter((step) => step.runs > 0) : steps;
  const share = (what: string, value: number): string[] => [
    `Tile average ${what}`,
    withCommas(value, 1),
    ` (${withCommas((100 * value) / (cycles.total || 1), 1)}% of total)`,
  ];
  const rows = [
    ["Programs executed", withCommas(sum(programs.map((program) => program.runs)))],
    [
      "Total cycles",
      withCommas(cycles.total),
      ` (approx ${withCommas((cycles.total * 1e6) / target.clockHz, 1)} microseconds)`,
    ],
    share("compute cycles (including idle threads)", mean.compute),
    share("compute cycles (excluding idle threads)", sum(types.map((type) => type.cycles)) / tiles),
    share("IPU exchange cycles", mean.exchange),
    share("global exchange cycles", mean.link),
    share("host exchange cycles", mean.host),
    // A tile that has finished a phase waits in the next sync.
    share("sync cycles", Math.max(0, cycles.total - mean.compute - mean.exchange - mean.link - mean.host)),
  ];
  const byType = types.map((type) => [
    `${printable(type.name)} (${withCommas(type.count)} instances)`,
    withCommas(type.cycles),
    ` (${describeSources(type)})`,
  ]);
  return section(
    "Execution",
    ["All cycles are estimates."],
    lacksCounts(shown, phases) ? [NEEDS_RUN] : [],
    fields(rows),
    section("Cycles by vertex type", fields(byType)),
  );
}

function describePhase(phase: PhaseRecord, tiles: number): string[] {
  const notes = ["cycles"];
  if ("bytes" in phase) notes.push(bytes(phase.bytes));
  if ("cyclesByTile" in phase)
    notes.push(
      `${withCommas((100 * busyCycles(phase, tiles)) / (phase.cycles * tiles || 1), 1)}% tile balance`,
    );
  if (phase.kind === "compute")
    notes.push(
      ...phase.vertexTypes.map(
        (type) => `${withCommas(type.count)} × ${printable(type.name)} (${describeSources(type)})`,
      ),
    );
  return [phase.kind, withCommas(phase.cycles), ` ${notes.join(", ")}`];
}

function stepsSection({ trace, steps, phases, memory }: Profile): string[] {
  const lines = [...new Set(trace)].flatMap((id) => {
    const { label, name, runs, cycles, phases: own } = steps[id];
    return section(
      `${`${label} ${printable(name)}`.trimEnd()} (${withCommas(runs)} run(s), ${withCommas(cycles.total)} cycles in all)`,
      fields(own.map((phase) => describePhase(phases[phase], memory.byTile.length))),
    );
  });
  return section("Execution Steps (estimated cycles)", lines);
}

export function summarise(profile: Profile, options: SummaryOptions | undefined): string {
  const { showExecutionSteps, showVarStorage } = parseOptions(
    "printProfileSummary",
    options,
    SCHEMA,
    IGNORED,
  );
  const sections = [targetSection, graphSection, memorySection];
  if (showVarStorage) sections.push(variablesSection);
  sections.push(executionSection);
  if (showExecutionSteps) sections.push(stepsSection);
  return sections.map((describe) => describe(profile).join("\n")).join("\n\n");
}
