/** The profile's account of the steps and their runs. */
import { largest, sum } from "../base/arithmetic.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import type { Phase } from "../compiled/costs.js";
import { computeSetIn } from "../compiled/plan.js";
import type { Step } from "../compiled/steps.js";
import { columnIn, TRAFFIC, totalIn } from "../compiled/traffic.js";
import { exchangeCyclesByTile } from "../compiler/cost/exchange.js";
import { slowestByIpu } from "../compiler/cost/ipus.js";
import { callOf } from "../debug/records.js";
import type { Machine } from "../target/architectures.js";
import { type CyclesByKind, noCycles } from "./clocks.js";
import type { Counters, MeasuredCompute } from "./counters.js";
import { addFigures, type VertexTypeFigures } from "./cycle-sources.js";
import type {
  ComputePhase,
  CycleCounts,
  ExchangePhase,
  ExecutionProfile,
  PhaseRecord,
  StepRecord,
} from "./format.js";
import { packSeries } from "./series.js";

/** One run: the mean of `runs` measured ones, or else what the compiler expects. */
function computeRecord(
  { plan, costs }: CompiledGraph,
  computeSet: number,
  measured: MeasuredCompute | undefined,
  runs: number,
): ComputePhase {
  const { groups } = plan.computeSets[computeSet];
  const cost = costs.computeSets[computeSet];
  const { tiles, cyclesByTile, followsData } = cost;
  const timed = followsData ? measured : undefined;
  // Kernels that differ only in what they were specialised for share a name.
  const types = new Map<string, VertexTypeFigures>();
  for (const [i, group] of groups.entries()) {
    const { name, kind } = plan.vertexTypes[group.type];
    const { counted, defaulted, cycles } = cost.groups[i];
    const count = group.tiles.length;
    const own = {
      name,
      kind,
      count,
      counted,
      declared: count - counted - defaulted,
      defaulted,
      cycles: timed ? timed.byGroup[i] / runs : sum(cycles),
      countedCycles: measured ? measured.countedByGroup[i] / runs : 0,
    };
    types.set(name, addFigures(types.get(name), own));
  }
  return {
    kind: "compute",
    cycles: timed ? timed.cycles / runs : largest(cyclesByTile),
    cyclesByTile: packSeries(tiles, timed ? timed.byTile.map((all) => Math.floor(all / runs)) : cyclesByTile),
    followsData,
    ...(followsData && !measured && { needsRun: true }),
    flops: sum(cost.groups.map(({ flops }) => flops)),
    edgeBytes: sum(cost.groups.map(({ edgeBytes }) => edgeBytes)),
    vertexTypes: [...types.values()],
  };
}

function exchangeRecord(machine: Machine, { cycles, traffic }: Phase & { kind: "exchange" }): ExchangePhase {
  const { rows, bytes } = traffic;
  const tiles = new Int32Array(columnIn(rows, TRAFFIC.tile));
  return {
    kind: "exchange",
    cycles,
    cyclesByTile: packSeries(tiles, exchangeCyclesByTile(machine, traffic)),
    bytes,
    sentByTile: packSeries(tiles, columnIn(rows, TRAFFIC.sent)),
    receivedByTile: packSeries(tiles, columnIn(rows, TRAFFIC.received)),
    localBytes: totalIn(rows, TRAFFIC.local),
  };
}

function phaseRecord(
  compiled: CompiledGraph,
  { cyclesByIpu, ...phase }: Phase,
  measured: MeasuredCompute | undefined,
  runs: number,
): PhaseRecord {
  const own = cyclesByIpu && { cyclesByIpu: [...cyclesByIpu] };
  if (phase.kind === "exchange") return { ...exchangeRecord(compiled.machine, phase), ...own };
  if (phase.kind !== "compute") return { ...phase, ...own };
  const record = computeRecord(compiled, phase.computeSet, measured, runs);
  if (!own || !record.followsData) return { ...record, ...own };
  const { tiles, cyclesByTile } = compiled.costs.computeSets[phase.computeSet];
  const means = measured?.cyclesByIpu?.map((all) => all / runs);
  return { ...record, cyclesByIpu: [...(means ?? slowestByIpu(compiled.machine, tiles, cyclesByTile))] };
}

function cycleCounts({ compute, exchange, link, host, sync }: CyclesByKind): CycleCounts {
  return { total: compute + exchange + link + host + sync, compute, exchange: exchange + link + host, sync };
}

export function buildExecutionProfile(compiled: CompiledGraph, counters: Counters): ExecutionProfile {
  const { machine, plan, costs, debug } = compiled;
  const { elapsed, byIpu } = counters.clocks;
  const allBytes = noCycles();
  let flops = 0;
  const phases: PhaseRecord[] = [];
  // Steps that run the same compute set share its records.
  const indices = new Map<Phase | MeasuredCompute, number>();

  const stepRecord = (step: Step): StepRecord => {
    const runs = counters.runs[step.id];
    const cycles = { ...noCycles(), sync: counters.waits.get(step) ?? 0 };
    const own = costs.phasesByStep[step.id].map((phase) => {
      const measured = phase.kind === "compute" ? counters.measured.get(step) : undefined;
      const index = getOrCreate(
        indices,
        measured ?? phase,
        () => phases.push(phaseRecord(compiled, phase, measured, runs)) - 1,
      );
      const record = phases[index];
      const spent =
        measured && record.kind === "compute" && record.followsData ? measured.cycles : phase.cycles * runs;
      cycles[phase.kind] += spent;
      if ("bytes" in record) allBytes[phase.kind] += record.bytes * runs;
      if ("flops" in record) flops += record.flops * runs;
      return index;
    });
    const { operation } = step;
    const { debugId } = operation.kind === "execute" ? computeSetIn(plan, step, operation.computeSet) : step;
    return {
      label: step.label,
      name: debugId === null ? "" : callOf(debug, debugId).getPathName(),
      debugId,
      children: [...step.children],
      runs,
      cycles: cycleCounts(cycles),
      phases: own,
    };
  };
  const steps = plan.steps.map(stepRecord);
  return {
    cycles: cycleCounts(elapsed),
    ...(machine.numIPUs > 1 && { ipus: byIpu.map(cycleCounts), runEnds: [...counters.runEnds] }),
    ...(compiled.replication.factor > 1 && { replica: counters.replica }),
    exchangeBytes: allBytes.exchange,
    exchange: {
      internalCycles: elapsed.exchange,
      linkCycles: elapsed.link,
      hostCycles: elapsed.host,
      linkBytes: allBytes.link,
      hostBytes: allBytes.host,
    },
    flops,
    programs: plan.programs.map((step, i) => ({ step, runs: counters.programRuns[i] })),
    steps,
    phases,
    trace: [...counters.trace],
    findings: JSON.parse(JSON.stringify(counters.findings)),
  };
}
