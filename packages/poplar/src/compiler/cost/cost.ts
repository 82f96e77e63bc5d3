/** Estimates one run of each step from the plan that the engine executes. A step costs its slowest tile. */
import { largest, sum } from "../../base/arithmetic.js";
import type { Machine } from "../../target/architectures.js";
import type { ExchangePlan } from "../exchange/plan.js";
import type { Traffic } from "../exchange/traffic.js";
import type { Lowered, Step } from "../lower/steps.js";
import { costExchange, hostCycles, syncCycles } from "./exchange.js";
import { costGroup, type GroupCost, scheduleTiles, tilesOf } from "./vertices.js";

export interface ComputeSetCost {
  readonly groups: readonly GroupCost[];
  readonly followsData: boolean;
  /** The tiles that compute, and the cycles of each. */
  readonly tiles: Int32Array;
  readonly cyclesByTile: Float64Array;
}

/** One run of a step, apart from its children. A loop's or a branch's is one test of its predicate. */
export interface StepCost {
  /** 0 where it follows the data: the engine counts that. */
  readonly compute: number;
  readonly sync: number;
  /** Exchange within an IPU, between IPUs, and with the host. */
  readonly internal: number;
  readonly link: number;
  readonly host: number;
  readonly total: number;
  readonly exchangeBytes: number;
  readonly linkBytes: number;
  readonly hostBytes: number;
}

export interface Costs {
  readonly computeSets: readonly ComputeSetCost[];
  readonly steps: readonly StepCost[];
}

/** The exchanges of a step, in order. */
export function trafficOf(step: Step, plan: ExchangePlan): Traffic[] {
  if (step.kind !== "execute") return [plan.steps[step.id].traffic];
  const { before, after } = plan.computeSets[step.computeSet.id];
  return [before, after];
}

function costStep(
  machine: Machine,
  step: Step,
  plan: ExchangePlan,
  computeSets: readonly ComputeSetCost[],
): StepCost {
  const cost = {
    compute: 0,
    sync: 0,
    internal: 0,
    link: 0,
    host: 0,
    total: 0,
    exchangeBytes: 0,
    linkBytes: 0,
    hostBytes: 0,
  };
  for (const traffic of trafficOf(step, plan)) {
    const { sync, internal, link } = costExchange(machine, traffic);
    cost.sync += sync;
    cost.internal += internal;
    cost.link += link;
    cost.exchangeBytes += traffic.bytes;
    cost.linkBytes += traffic.linkBytes;
  }
  if (step.kind === "execute") {
    const { followsData, cyclesByTile } = computeSets[step.computeSet.id];
    cost.compute = followsData ? 0 : largest(cyclesByTile);
  } else if (step.kind === "while" || step.kind === "switch") {
    // Every tile must hear the predicate.
    cost.sync = syncCycles(machine, machine.numIPUs > 1);
  } else if (step.kind === "host" && step.action.kind === "sync") {
    cost.sync = syncCycles(machine, step.action.global);
  } else if (step.kind === "host" && ["stream", "remote", "function", "print"].includes(step.action.kind)) {
    const { fromTiles, toTiles } = plan.steps[step.id];
    cost.hostBytes = sum([...fromTiles, ...toTiles].map((transfer) => transfer.bytes));
    cost.host = hostCycles(machine, cost.hostBytes);
    cost.sync = syncCycles(machine, true);
  }
  cost.total = cost.compute + cost.sync + cost.internal + cost.link + cost.host;
  return cost;
}

export function estimateCosts(machine: Machine, lowered: Lowered, plan: ExchangePlan): Costs {
  const computeSets = lowered.computeSets.map((computeSet): ComputeSetCost => {
    const groups = computeSet.groups.map(costGroup);
    const tiles = tilesOf(computeSet.groups);
    const cyclesByTile = scheduleTiles(
      tiles,
      computeSet.groups,
      groups.map((group) => group.cycles),
    );
    return { groups, followsData: groups.some((group) => group.followsData), tiles, cyclesByTile };
  });
  return { computeSets, steps: lowered.steps.map((step) => costStep(machine, step, plan, computeSets)) };
}
