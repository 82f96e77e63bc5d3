/** Remarks on how several IPUs share the work. */
import type { Profile } from "@emu/poplar";
import { largest, peakOf, sum, withCommas } from "@emu/poplar/internal";
import { executionOf, replicaWaitOf, runsOf } from "./execution.js";
import type { Pipeline } from "./pipeline.js";
import { type Timeline, totalOf } from "./timeline.js";
import { formatShare, listed } from "./units.js";

export interface Pod {
  readonly profile: Profile;
  readonly timeline: Timeline;
  readonly pipeline: Pipeline | undefined;
}

/** With fewer IPUs than this computing at once, they work in turn. */
const SIDE_BY_SIDE = 1.25;
/** An IPU with less than this share of the busiest one's compute has too little to do for a pipeline to help. */
const SHARD = 0.1;
/** The slowest IPU of a pipeline is named once it takes this many times the mean. */
const UNBALANCED = 1.2;
/** The shares of a pipeline's slots that may be empty: before a remark, and at the depth that it suggests. */
const BUBBLE = { notable: 0.2, aim: 0.1 };
/** The share of the cycles from which waiting for other replicas is worth a remark. */
const LONG_WAIT = 0.02;

function unusedIpus({ timeline: { ipus } }: Pod): string | undefined {
  const unused = ipus.flatMap(({ compute }, ipu) => (compute === 0 ? ipu : []));
  if (unused.length === 0 || unused.length === ipus.length) return undefined;
  return `No vertex runs on ${listed("IPU", unused)}.`;
}

function inTurn({ timeline: { ipus, elapsed, cycles }, pipeline }: Pod): string | undefined {
  const most = largest(ipus.map(({ compute }) => compute));
  const shards = ipus.filter(({ compute }) => compute > SHARD * most);
  const atOnce = sum(shards.map(({ compute }) => compute)) / elapsed.compute;
  if (pipeline || shards.length < 2 || !(atOnce < SIDE_BY_SIDE)) return undefined;
  const used = ipus.filter(({ compute }) => compute > 0);
  const waiting = cycles - sum(used.map(totalOf)) / used.length;
  return `${used.length} IPUs work in turn, and each waits for the others for a mean of ${formatShare(waiting, cycles)} of the time. A pipeline would have them work on different batches at once: in PopART, set enablePipelining and give each step several batches.`;
}

/** For each IPU that has stages, their cycles for one micro-batch. */
function loadsOf({ stages }: Pipeline): Map<number, number> {
  const loads = new Map<number, number>();
  for (const { cyclesByIpu } of stages)
    for (const [ipu, cycles] of cyclesByIpu) loads.set(ipu, (loads.get(ipu) ?? 0) + cycles);
  return loads;
}

function slowStage({ pipeline }: Pod): string | undefined {
  if (!pipeline) return undefined;
  const loads = [...loadsOf(pipeline)].sort((a, b) => b[1] - a[1]);
  const mean = sum(loads.map(([, cycles]) => cycles)) / loads.length;
  const [[, most], [lightest, least]] = [loads[0], loads[loads.length - 1]];
  if (most < UNBALANCED * mean) return undefined;
  const slowest = loads.slice(0, peakOf(loads.map(([, cycles]) => cycles)).near).map(([ipu]) => ipu);
  const own = pipeline.stages.flatMap(({ mark, cyclesByIpu }) =>
    slowest.some((ipu) => cyclesByIpu.has(ipu)) ? mark : [],
  );
  const ipus = listed(
    "IPU",
    slowest.toSorted((a, b) => a - b),
  );
  const [holds, takes, them] =
    slowest.length > 1 ? ["hold", "each takes about", "them"] : ["holds", "it takes", "the one"];
  return `${ipus}, with ${listed("stage", own)}, ${holds} the pipeline up: ${takes} ${withCommas(most)} cycles for each micro-batch, ${withCommas(most / mean, 1)} times the mean, and IPU ${lightest} takes ${withCommas(least)}. Move work from ${them} towards the other.`;
}

function bubble({ pipeline }: Pod): string | undefined {
  if (!pipeline) return undefined;
  const { depth, stages } = pipeline;
  const empty = stages.length - 1;
  if (empty < BUBBLE.notable * (depth + empty)) return undefined;
  const deeper = Math.round(empty / BUBBLE.aim - empty);
  return `At a depth of ${withCommas(depth)}, each of the ${stages.length} stages has no micro-batch for ${formatShare(empty, depth + empty)} of the pipeline's turns, while it fills and drains. A depth of ${withCommas(deeper)} would make that ${formatShare(BUBBLE.aim, 1)}: in PopART, raise accumulationFactor to train, or batchesPerStep to infer.`;
}

function slowerReplicas({ profile, timeline: { cycles } }: Pod): string | undefined {
  if (runsOf(profile) === 0) return undefined;
  const waiting = sum(executionOf(profile).steps.map((step) => replicaWaitOf(profile, step)));
  if (!(waiting > LONG_WAIT * cycles)) return undefined;
  return `Replica ${profile.replica ?? 0} waits for slower replicas for ${formatShare(waiting, cycles)} of the time, which counts as sync.`;
}

export function observePod(pod: Pod): string[] {
  return [inTurn, slowStage, bubble, unusedIpus, slowerReplicas].flatMap((observer) => observer(pod) ?? []);
}
