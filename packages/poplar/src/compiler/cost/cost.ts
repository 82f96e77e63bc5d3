/** Estimates one run of each step from the plan that the engine executes. A phase costs its slowest tile. */
import { largest, sum } from "../../base/arithmetic.js";
import type { Machine } from "../../target/architectures.js";
import type { ExchangePlan } from "../exchange/plan.js";
import type { Traffic } from "../exchange/traffic.js";
import type { Lowered, LoweredComputeSet, Step } from "../lower/steps.js";
import { exchangeCyclesByTile, hostCycles, linkCycles, syncCycles } from "./exchange.js";
import { costGroup, type GroupCost, scheduleTiles, tilesOf } from "./vertices.js";

export interface ComputeSetCost {
  readonly groups: readonly GroupCost[];
  readonly followsData: boolean;
  /** The tiles that compute, and the cycles of each. */
  readonly tiles: Int32Array;
  readonly cyclesByTile: Float64Array;
}

/** A stretch in which the tiles all do one kind of thing. Compute that follows the data has 0: runs count it. */
export type Phase = { readonly cycles: number } & (
  | { readonly kind: "sync" }
  | { readonly kind: "exchange"; readonly traffic: Traffic }
  | { readonly kind: "link" | "host"; readonly bytes: number }
  | { readonly kind: "compute"; readonly computeSet: LoweredComputeSet }
);

/** One run of a step, apart from its children. A loop's or a branch's is one test of its predicate. */
export interface StepCost {
  readonly phases: readonly Phase[];
  readonly total: number;
}

export interface Costs {
  readonly computeSets: readonly ComputeSetCost[];
  readonly steps: readonly StepCost[];
}

const HOST_TRANSFERS = ["stream", "remote", "function", "print"];

function costComputeSet({ groups }: LoweredComputeSet): ComputeSetCost {
  const costs = groups.map(costGroup);
  const tiles = tilesOf(groups);
  const cycles = costs.map((cost) => cost.cycles);
  const followsData = costs.some((cost) => cost.followsData);
  return { groups: costs, followsData, tiles, cyclesByTile: scheduleTiles(tiles, groups, cycles) };
}

export function estimateCosts(machine: Machine, lowered: Lowered, plan: ExchangePlan): Costs {
  const localSync: Phase = { kind: "sync", cycles: syncCycles(machine, false) };
  const globalSync: Phase = { kind: "sync", cycles: syncCycles(machine, true) };
  const exchange = (traffic: Traffic): Phase[] => {
    if (traffic.rows.length === 0) return [];
    const onChip: Phase = {
      kind: "exchange",
      cycles: largest(exchangeCyclesByTile(machine, traffic)),
      traffic,
    };
    if (traffic.linkBytes === 0) return traffic.bytes > 0 ? [localSync, onChip] : [onChip];
    return [
      globalSync,
      onChip,
      { kind: "link", cycles: linkCycles(machine, traffic), bytes: traffic.linkBytes },
    ];
  };

  const computeSets = lowered.computeSets.map(costComputeSet);
  const executions = lowered.computeSets.map((computeSet): Phase[] => {
    const { followsData, cyclesByTile } = computeSets[computeSet.id];
    const { before, after } = plan.computeSets[computeSet.id];
    const compute: Phase = { kind: "compute", cycles: followsData ? 0 : largest(cyclesByTile), computeSet };
    return [...exchange(before), compute, ...exchange(after)];
  });

  const phasesOf = (step: Step): Phase[] => {
    const { traffic, fromTiles, toTiles } = plan.steps[step.id];
    if (step.kind === "execute") return executions[step.computeSet.id];
    // Every tile must hear the predicate.
    if (step.kind === "while" || step.kind === "switch")
      return [machine.numIPUs > 1 ? globalSync : localSync];
    if (step.kind !== "host") return exchange(traffic);
    if (step.action.kind === "sync") return [step.action.global ? globalSync : localSync];
    if (!HOST_TRANSFERS.includes(step.action.kind)) return [];
    const bytes = sum([...fromTiles, ...toTiles].map((transfer) => transfer.bytes));
    return [globalSync, { kind: "host", cycles: hostCycles(machine, bytes), bytes }];
  };
  const steps = lowered.steps
    .map(phasesOf)
    .map((phases) => ({ phases, total: sum(phases.map(({ cycles }) => cycles)) }));
  return { computeSets, steps };
}
