/** Estimates one run of each step from the plan that the engine executes. A phase costs its slowest tile. */
import { largest, sum } from "../../base/arithmetic.js";
import { unreachable } from "../../base/errors.js";
import type { ComputeSetCost, Costs, GroupCost, Phase } from "../../compiled/costs.js";
import type { Plan } from "../../compiled/plan.js";
import type { CompiledComputeSet, HostAction, Step } from "../../compiled/steps.js";
import type { Traffic } from "../../compiled/traffic.js";
import type { Machine } from "../../target/architectures.js";
import { exchangeCyclesByTile, hostCycles, linkCycles } from "./exchange.js";
import { syncCycles } from "./exchange-estimate.js";
import { scheduleTiles, tilesOf } from "./vertices.js";

function costComputeSet(
  plan: Plan,
  { groups }: CompiledComputeSet,
  costs: readonly GroupCost[],
): ComputeSetCost {
  const tiles = tilesOf(groups);
  const cycles = costs.map((cost) => cost.cycles);
  const followsData = costs.some((cost) => cost.followsData);
  return { groups: costs, followsData, tiles, cyclesByTile: scheduleTiles(plan, tiles, groups, cycles) };
}

/** `groupCosts` has each compute set's groups. The rest follows from those and the plan, and is quick to work out. */
export function estimateCosts(
  machine: Machine,
  plan: Plan,
  groupCosts: readonly (readonly GroupCost[])[],
): Costs {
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

  const computeSets = plan.computeSets.map((computeSet, id) =>
    costComputeSet(plan, computeSet, groupCosts[id]),
  );
  const executions = plan.computeSets.map(({ id, before, after }): Phase[] => {
    const { followsData, cyclesByTile } = computeSets[id];
    const compute: Phase = {
      kind: "compute",
      cycles: followsData ? 0 : largest(cyclesByTile),
      computeSet: id,
    };
    return [...exchange(before), compute, ...exchange(after)];
  });

  const hostPhases = (action: HostAction, { fromTiles, toTiles }: Step): Phase[] => {
    switch (action.kind) {
      case "stream":
      case "remote":
      case "function":
      case "print": {
        const bytes = sum([...fromTiles, ...toTiles].map((transfer) => transfer.bytes));
        return [globalSync, { kind: "host", cycles: hostCycles(machine, bytes), bytes }];
      }
      case "sync":
        return [action.global ? globalSync : localSync];
      case "abort":
      case "warn":
      case "stamp":
      case "rounding":
        return [];
      default:
        return unreachable(action);
    }
  };
  const phasesOf = (step: Step): Phase[] => {
    const { operation } = step;
    switch (operation.kind) {
      case "execute":
        return executions[operation.computeSet];
      case "copy":
        return exchange(step.traffic);
      case "host":
        return hostPhases(operation.action, step);
      case "while":
      case "switch":
        // Every tile must hear the predicate.
        return [machine.numIPUs > 1 ? globalSync : localSync];
      case "sequence":
      case "writeUndef":
      case "call":
      case "repeat":
        return [];
      default:
        return unreachable(operation);
    }
  };
  const steps = plan.steps
    .map(phasesOf)
    .map((phases) => ({ phases, total: sum(phases.map(({ cycles }) => cycles)) }));
  return { computeSets, steps };
}
