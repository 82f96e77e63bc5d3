/** A few plain remarks on where a program's memory and time go. */
import { expandSeries, type PhaseRecord, type StepRecord } from "@emu/poplar";
import { describePeak, figuresOf, getOrCreate, largest, peakOf, sum, withCommas } from "@emu/poplar/internal";
import { executionOf, tilesHeldBy } from "./execution.js";
import { fullestTile, nameOf, occupantsOf, seriesAt, seriesOf } from "./memory.js";
import { type Operation, type Operations, TENSOR } from "./operations.js";
import { observePod, type Pod } from "./pod-observations.js";
import { stepsOverlap } from "./timeline.js";
import { counted, formatBytes, formatShare } from "./units.js";

/** A sentence, in parts, so that a page can link the operations that it names. */
export type Observation = readonly (string | Operation)[];

interface Subject extends Pod {
  readonly operations: Operations;
  /** Every phase of every step that ran. */
  readonly phases: readonly { readonly step: StepRecord; readonly phase: PhaseRecord }[];
}

/** Less than this share of the cycles is not worth a remark. */
const NOTABLE = 0.005;
/** A tile that is emptier than this is in no danger, however it compares with the others. */
const CROWDED = 0.1;
/** A count can itself be out by 40%, so a declared estimate is doubted only beyond this factor. */
const FAR_APART = 2;

function best<T>(items: readonly T[], score: (item: T) => number): [T, number] | undefined {
  let found: [T, number] | undefined;
  for (const item of items) {
    const value = score(item);
    if (value > (found?.[1] ?? 0)) found = [item, value];
  }
  return found;
}

function tooLarge({ profile: { liveness, memory, target } }: Subject): Observation | undefined {
  const [peak, available] = [largest(liveness.bytes), memory.byTile.length * target.bytesPerTile];
  if (peak <= available) return undefined;
  return [
    `${formatBytes(peak)} are live at the peak, and all the tiles have ${formatBytes(available)}. Use more tiles or IPUs, or smaller tensors.`,
  ];
}

function crowdedTile({ profile, operations }: Subject): Observation | undefined {
  const peak = fullestTile(profile);
  const { tile, value: bytes } = peak;
  const { byTile } = profile.memory;
  const excess = bytes - profile.target.bytesPerTile;
  const ratio = (bytes * byTile.length) / sum(byTile);
  const [biggest] = occupantsOf(profile, tile);
  if (excess <= 0 && !(ratio >= 2 && bytes >= CROWDED * profile.target.bytesPerTile)) return undefined;
  const [over, crowding] = [formatBytes(excess), `${withCommas(ratio, 1)} times the mean tile's bytes`];
  const upTo = peak.near > peak.ties ? "up to " : "";
  const [problem, it] =
    peak.near === 1
      ? [`Tile ${tile} ${excess > 0 ? `is over by ${over}` : `holds ${crowding}`}`, "it"]
      : [
          `${describePeak(peak)} ${excess > 0 ? `are over by ${upTo}${over}` : `hold ${upTo}${crowding}`} each`,
          "one of them",
        ];
  const stacks = seriesAt(seriesOf(profile, "stacks"), tile);
  if (stacks > (biggest?.bytes ?? 0) || (excess > 0 && stacks >= excess))
    return [
      `${problem}. The stacks of the C++ vertices on ${it} take an estimated ${formatBytes(stacks)}: each of six workers has room for the largest.`,
    ];
  if (!biggest) return undefined;
  const size = formatBytes(biggest.bytes);
  const owner = operations.rootOf(biggest.variable.debugId);
  if (owner.children.length === 0 && biggest.variable.kind !== "buffers")
    return [`${problem}. The largest thing on ${it}, at ${size}, is `, owner, "."];
  return [
    `${problem}. The largest thing on ${it} is ${nameOf(biggest.variable)}, ${size}, from `,
    owner,
    ".",
  ];
}

/** An operation's share is of the sum of the steps, which is the time only if no steps overlap. */
function shareOfSteps(cycles: number, { timeline, operations: { total } }: Subject): string {
  const whole = stepsOverlap(timeline, total.total) ? "all the steps' cycles" : "the estimated cycles";
  return `${formatShare(cycles, total.total)} of ${whole}`;
}

function costliest(subject: Subject): Observation | undefined {
  const { roots } = subject.operations;
  const found = best(roots, ({ measures }) => measures.total);
  if (!found) return undefined;
  const others = roots.filter(({ measures }) => measures.total === found[1]).length - 1;
  const ties = others > 0 ? ` It ties with ${counted(others, "other")}.` : "";
  return [found[0], ` takes ${shareOfSteps(found[1], subject)}, the most of any operation.${ties}`];
}

function costliestKind(subject: Subject): Observation | undefined {
  const { roots } = subject.operations;
  const kinds = new Map<string, number[]>();
  for (const { kind, measures } of roots)
    if (measures.total > 0 && kind !== TENSOR) getOrCreate(kinds, kind, () => []).push(measures.total);
  const found = best([...kinds], ([, cycles]) => sum(cycles));
  if (!found || kinds.size < 2 || found[0][1].length < 2) return undefined;
  const [[kind, { length }], cycles] = found;
  return [`The ${withCommas(length)} ${kind} operations together take ${shareOfSteps(cycles, subject)}.`];
}

function straggler({ profile, operations, phases }: Subject): Observation | undefined {
  const tiles = profile.memory.byTile.length;
  const byTile = (phase: PhaseRecord): Float64Array =>
    expandSeries("cyclesByTile" in phase ? phase.cyclesByTile : [], tiles);
  const computing = phases.filter(({ phase }) => phase.kind === "compute");
  const found = best(
    computing,
    ({ step, phase }) => (phase.cycles - sum(byTile(phase)) / tilesHeldBy(phase, profile.target)) * step.runs,
  );
  if (!found || found[1] < NOTABLE * operations.total.total) return undefined;
  const [{ step, phase }, waiting] = found;
  const cycles = byTile(phase);
  const busy = counted(cycles.filter((count) => count > 0).length, "tile");
  const owner = operations.rootOf(step.debugId);
  const share = formatShare(waiting, owner.measures.total);
  return [
    `${share} of `,
    owner,
    ` waits for ${describePeak(peakOf(cycles))}, in a compute set that gives work to ${busy} of ${withCommas(tilesHeldBy(phase, profile.target))}.`,
  ];
}

function heavyExchange({ operations: { roots, total } }: Subject): Observation | undefined {
  const found = best(roots, ({ measures }) =>
    measures.exchangeBytes > 0 ? measures.exchange - measures.host : 0,
  );
  if (!found || found[1] < NOTABLE * total.total) return undefined;
  const { measures } = found[0];
  return [
    found[0],
    ` spends ${formatShare(found[1], measures.total)} of its time in exchange, and moves ${formatBytes(measures.exchangeBytes)} between tiles.`,
  ];
}

function offChip(kind: "host" | "link", what: string): (subject: Subject) => Observation | undefined {
  return ({ operations, timeline, phases }) => {
    const cost = ({ step, phase }: Subject["phases"][number]): number =>
      phase.kind === kind ? phase.cycles * step.runs : 0;
    const cycles = sum(phases.map(cost));
    const found = best(phases, cost);
    if (!found || cycles < NOTABLE * timeline.cycles) return undefined;
    // Every IPU waits for these, so they overlap with nothing.
    const share = formatShare(cycles, timeline.cycles);
    return [
      `${what} take ${share} of the estimated cycles. The longest is in `,
      operations.rootOf(found[0].step.debugId),
      ".",
    ];
  };
}

function guesses({ operations, phases }: Subject): Observation | undefined {
  for (const { step, phase } of phases) {
    const type = phase.kind === "compute" && phase.vertexTypes.find(({ defaulted }) => defaulted > 0);
    if (type)
      return [
        `The vertex ${type.name} in `,
        operations.rootOf(step.debugId),
        " declares no cycles, so its share is defaulted: a guess. Give it a cycles function, or call setPerfEstimate.",
      ];
  }
  return undefined;
}

function doubtfulEstimate({ operations, phases }: Subject): Observation | undefined {
  const doubtful = phases
    .flatMap(({ step, phase }) =>
      phase.kind === "compute" ? phase.vertexTypes.map((type) => ({ step, ...figuresOf(type) })) : [],
    )
    .filter(
      ({ declared, cycles, countedCycles }) =>
        declared > 0 &&
        countedCycles > 0 &&
        Math.max(cycles, countedCycles) > FAR_APART * Math.min(cycles, countedCycles),
    );
  const found = best(
    doubtful,
    ({ step, cycles, countedCycles }) => Math.abs(cycles - countedCycles) * step.runs,
  );
  if (!found) return undefined;
  const [{ step, name, count, cycles, countedCycles }] = found;
  const others = new Set(doubtful.map((type) => type.name)).size - 1;
  return [
    `The vertex ${name} in `,
    operations.rootOf(step.debugId),
    ` is charged a mean of ${counted(cycles / count, "cycle")} by its declared estimate, but counted ${withCommas(countedCycles / count)}. Correct its setPerfEstimate, or remove that call to use the count.` +
      (others > 0 ? ` The two are also far apart for ${counted(others, "other vertex type")}.` : ""),
  ];
}

const MEMORY_OBSERVERS = [tooLarge, crowdedTile];
const CYCLE_OBSERVERS = [
  costliestKind,
  costliest,
  straggler,
  heavyExchange,
  offChip("host", "Transfers to and from the host"),
  offChip("link", "Transfers between IPUs"),
  doubtfulEstimate,
  guesses,
];

export function observe(report: Omit<Subject, "phases">): Observation[] {
  const { profile } = report;
  const phases = executionOf(profile)
    .steps.filter(({ runs }) => runs > 0)
    .flatMap((step) => step.phases.map((index) => ({ step, phase: profile.phases[index] })));
  const [memory, cycles] = [MEMORY_OBSERVERS, CYCLE_OBSERVERS].map((observers) =>
    observers.map((observer) => observer({ ...report, phases })).filter((found) => found !== undefined),
  );
  return [...memory, ...observePod(report).map((remark) => [remark]), ...cycles];
}
