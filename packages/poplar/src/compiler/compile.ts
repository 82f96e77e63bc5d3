import type { DebugInfo } from "../debug/debug-info.js";
import type { GraphState } from "../graph/graph-state.js";
import type { DataStream, HostFunction, RemoteBuffer } from "../graph/host-io.js";
import type { ProgramNode } from "../program/node.js";
import type { Machine } from "../target/architectures.js";
import { type Allocation, allocate } from "./allocate/allocate.js";
import { type Costs, estimateCosts } from "./cost/cost.js";
import { type ExchangePlan, planExchange } from "./exchange/plan.js";
import { lower } from "./lower/lower.js";
import type { Lowered } from "./lower/steps.js";

/** Every stage's result. The engine runs this, and the profile is read off it. Later changes to the graph miss it. */
export interface CompiledGraph {
  readonly machine: Machine;
  readonly lowered: Lowered;
  readonly plan: ExchangePlan;
  readonly allocation: Allocation;
  readonly costs: Costs;
  readonly streams: ReadonlyMap<string, DataStream>;
  readonly remoteBuffers: ReadonlyMap<string, RemoteBuffer>;
  readonly hostFunctions: ReadonlyMap<string, HostFunction>;
  readonly debugInfos: readonly DebugInfo[];
}

/** Told how far compiling has come: `done` rises to `total`. */
export type ProgressCallback = (done: number, total: number) => void;

/** Roughly the share of the time that has passed when each stage ends. */
const PERCENT = { lowered: 15, planned: 75, allocated: 90, total: 100 };

export function compile(
  graph: GraphState,
  programs: readonly ProgramNode[],
  onProgress: ProgressCallback | undefined,
): CompiledGraph {
  let reported = -1;
  const report = (percent: number): void => {
    if (percent > reported) onProgress?.(percent, PERCENT.total);
    reported = percent;
  };
  const { machine } = graph.target;
  report(0);
  const lowered = lower(graph, programs);
  const perSet = (PERCENT.planned - PERCENT.lowered) / lowered.computeSets.length;
  const initialised = graph.initialValues.map((value) => value.tensor);
  const plan = planExchange(machine, lowered, initialised, graph.keepsUnused, (done) =>
    report(Math.floor(PERCENT.lowered + done * perSet)),
  );
  report(PERCENT.planned);
  const allocation = allocate(machine, lowered, plan);
  report(PERCENT.allocated);
  const costs = estimateCosts(machine, lowered, plan);
  report(PERCENT.total);
  return {
    machine,
    lowered,
    plan,
    allocation,
    costs,
    streams: new Map(graph.streams),
    remoteBuffers: new Map(graph.remoteBuffers),
    hostFunctions: new Map(graph.hostFunctions),
    debugInfos: graph.debugInfos.slice(),
  };
}
