/** The ratios that the project holds itself to. */
import { markdownTable } from "@emu/conformance/markdown";
import type { Group } from "./benchmark.js";
import { firstRun, secondRun } from "./groups/emu-run.js";
import { bert } from "./groups/half.js";
import { instances } from "./groups/instances.js";
import { networks, wasm } from "./groups/networks.js";
import { fullTiles } from "./groups/programs.js";
import { python } from "./groups/python.js";
import { training } from "./groups/training.js";
import { geometricMean, type Measurement } from "./table.js";

/** What was measured of a group at one thread count. */
export interface Result {
  group: Group;
  threads: number | undefined;
  labels: string[];
  measurements: Measurement[];
}

interface Target {
  measure: string;
  group: Group;
  threads?: number;
  /** The label of the side that ours is divided by, or a figure. */
  over: string | number;
  /** One benchmark, in place of all the group's. */
  only?: string;
  /** By default, the run time. */
  of?: "peakBytes" | "cycles";
  /** Makes one ratio of the benchmarks'. By default, their geometric mean. */
  combine?: (ratios: number[]) => number;
  atMost: number;
}

const NATIVE = { group: networks, over: "onnxruntime-node" };
const TRAINING = { group: training, threads: 1, over: "inference" };
const RELEASED = { group: firstRun, over: "released" };

const firstRunOf = (title: string, name: string, atMost: number): Target => ({
  measure: `\`emu run\` with empty caches over the released commit's: ${title}`,
  ...RELEASED,
  only: `first-${name}`,
  atMost,
});

export const TARGETS: Target[] = [
  {
    measure: "run time over onnxruntime-node's, geometric mean, one thread",
    ...NATIVE,
    threads: 1,
    atMost: 2,
  },
  {
    measure: "run time over onnxruntime-node's, the worst, one thread",
    ...NATIVE,
    threads: 1,
    combine: (ratios) => Math.max(...ratios),
    atMost: 3.5,
  },
  {
    measure: "run time over onnxruntime-node's, geometric mean, two threads",
    ...NATIVE,
    threads: 2,
    atMost: 2.2,
  },
  {
    measure: '`backend: "wasm"` over onnxruntime-web, geometric mean, one thread',
    group: wasm,
    threads: 1,
    over: "onnxruntime-web",
    atMost: 0.9,
  },
  {
    measure: "BERT-base in float16 over onnxruntime-node in float32, one thread",
    ...NATIVE,
    group: bert,
    threads: 1,
    atMost: 2,
  },
  firstRunOf("ResNet-50", "resnet50", 0.6),
  firstRunOf("SqueezeNet", "squeezenet", 0.6),
  firstRunOf("vittrack", "vittrack", 0.6),
  firstRunOf("BERT-base", "bert-base", 0.35),
  {
    measure: "a second `emu run` of ResNet-50 over the released commit's",
    ...RELEASED,
    group: secondRun,
    atMost: 0.3,
  },
  {
    measure: "ResNet-50's peak memory in `emu run` over the released commit's",
    ...RELEASED,
    only: "first-resnet50",
    of: "peakBytes",
    atMost: 1,
  },
  { measure: "a training step of ResNet-50 over its inference: run time", ...TRAINING, atMost: 4 },
  {
    measure: "a training step of ResNet-50 over its inference: estimated cycles",
    ...TRAINING,
    of: "cycles",
    atMost: 4,
  },
  {
    measure: "sixteen full IPUs: peak memory over their variables' bytes",
    group: fullTiles,
    over: 16 * 1472 * 440 * 1024,
    of: "peakBytes",
    atMost: 1.3,
  },
  {
    measure: "sixteen full IPUs: time for each IPU over that of four",
    group: fullTiles,
    over: "4 IPUs",
    combine: ([ratio]) => ratio / 4,
    atMost: 1.5,
  },
  {
    measure: "a training step of two replicas in two instances over that in one, one thread each",
    group: instances,
    threads: 1,
    over: "one instance",
    atMost: 1 / 1.6,
  },
  {
    measure: "training the digits from Python over from TypeScript, whole process",
    group: python,
    over: "TypeScript",
    atMost: 1.3,
  },
];

/** Nothing, unless all that the target covers was measured. */
function ratioOf(target: Target, results: Result[]): number | undefined {
  const { group, threads, over, only, of, combine = geometricMean } = target;
  const result = results.find((each) => each.group === group && each.threads === threads);
  if (!result || (typeof over === "string" && !result.labels.includes(over))) return undefined;
  const names = only ? [only] : group.benchmarks.map(({ name }) => name);
  const ratios = result.measurements.flatMap((measurement) => {
    const figures = names.includes(measurement.name) && measurement[of ?? "runMs"];
    if (!figures) return [];
    return figures[0] / (typeof over === "string" ? figures[result.labels.indexOf(over)] : over);
  });
  return ratios.length === names.length ? combine(ratios) : undefined;
}

/** A Markdown table of the targets that were measured, if any were. */
export function formatTargets(results: Result[]): string | undefined {
  const rows = TARGETS.flatMap((target) => {
    const ratio = ratioOf(target, results);
    const { measure, atMost } = target;
    return ratio === undefined
      ? []
      : [[measure, ratio.toFixed(2), String(atMost), ratio <= atMost ? "yes" : "no"]];
  });
  return rows.length > 0
    ? markdownTable([["measure", "ratio", "at most", "met"], ...rows], "right")
    : undefined;
}
