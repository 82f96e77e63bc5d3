/** Estimates one run of each step from the plan that the engine executes. A phase costs its slowest tile. */
import { largest, sum } from "../../base/arithmetic.js";
import { unreachable } from "../../base/errors.js";
import { getOrCreate } from "../../base/memo.js";
import { tileOfScalar } from "../../compiled/copies.js";
import type { ComputeSetCost, Costs, GroupCost, Phase } from "../../compiled/costs.js";
import type { Plan } from "../../compiled/plan.js";
import type { CompiledComputeSet, HostAction, Step } from "../../compiled/steps.js";
import { columnIn, TRAFFIC, type Traffic } from "../../compiled/traffic.js";
import type { Machine } from "../../target/architectures.js";
import { roundsOf } from "../exchange/replica-traffic.js";
import { exchangeCyclesByTile, hostCycles, linkCycles } from "./exchange.js";
import { syncCycles } from "./exchange-estimate.js";
import { ALL_IPUS, type IpuSet, ipusOfPhases, ipusOfTiles, isOneIpu, onEach, slowestByIpu } from "./ipus.js";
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

class StepCoster {
  readonly #globalSync: Phase;
  readonly #localSyncs = new Map<IpuSet, Phase>();
  readonly #executions: readonly (readonly Phase[])[];
  /** For each step so far, the IPUs that the step and its children occupy. */
  readonly #occupied: IpuSet[] = [];

  constructor(
    private readonly machine: Machine,
    private readonly plan: Plan,
    private readonly computeSets: readonly ComputeSetCost[],
  ) {
    this.#globalSync = { kind: "sync", cycles: syncCycles(machine, true) };
    this.#executions = plan.computeSets.map(({ id, before, after }): Phase[] => {
      const { followsData, tiles, cyclesByTile } = computeSets[id];
      const known = followsData ? new Float64Array(tiles.length) : cyclesByTile;
      const compute: Phase = { kind: "compute", computeSet: id, ...this.#apart(tiles, known) };
      return [...this.#exchange(before), compute, ...this.#exchange(after)];
    });
  }

  /** Children come before their parents. */
  cost(step: Step): readonly Phase[] {
    const { operation, children } = step;
    const inner = children.reduce((ipus, child) => ipus | this.#occupied[child], 0n);
    const phases = this.#phasesOf(step, inner);
    const computing =
      operation.kind === "execute" ? this.#ipusOf(this.computeSets[operation.computeSet].tiles) : 0n;
    this.#occupied[step.id] = inner | computing | ipusOfPhases(phases);
    return phases;
  }

  #phasesOf(step: Step, inner: IpuSet): readonly Phase[] {
    const { operation } = step;
    switch (operation.kind) {
      case "execute":
        return this.#executions[operation.computeSet];
      case "copy":
        return this.#exchange(step.traffic);
      case "host":
        return this.#hostPhases(operation.action, step);
      case "while":
      case "switch": {
        // Every tile that the choice concerns must hear the predicate.
        const ipus = inner | this.#ipusOf([tileOfScalar(this.plan, step.fromTiles[0])]);
        return [this.machine.numIPUs === 1 || isOneIpu(ipus) ? this.#localSync(ipus) : this.#globalSync];
      }
      case "sequence":
      case "writeUndef":
      case "call":
      case "repeat":
        return [];
      default:
        return unreachable(operation);
    }
  }

  #hostPhases(action: HostAction, { fromTiles, toTiles, traffic }: Step): Phase[] {
    switch (action.kind) {
      case "stream":
      case "remote":
      case "function":
      case "print": {
        const bytes = sum([...fromTiles, ...toTiles].map((transfer) => transfer.bytes));
        return [this.#globalSync, { kind: "host", cycles: hostCycles(this.machine, bytes), bytes }];
      }
      case "replicas":
        return this.#exchange(traffic, { kind: "sync", cycles: roundsOf(action) * this.#globalSync.cycles });
      case "sync":
        return [action.global ? this.#globalSync : this.#localSync(ALL_IPUS)];
      case "abort":
      case "warn":
      case "stamp":
      case "rounding":
        return [];
      default:
        return unreachable(action);
    }
  }

  #exchange(traffic: Traffic, globalSync = this.#globalSync): Phase[] {
    if (traffic.rows.length === 0) return [];
    const { machine } = this;
    const cyclesByTile = exchangeCyclesByTile(machine, traffic);
    if (traffic.linkBytes > 0)
      return [
        globalSync,
        { kind: "exchange", traffic, cycles: largest(cyclesByTile) },
        { kind: "link", cycles: linkCycles(machine, traffic), bytes: traffic.linkBytes },
      ];
    const tiles = machine.numIPUs > 1 ? columnIn(traffic.rows, TRAFFIC.tile) : [];
    const onChip: Phase = { kind: "exchange", traffic, ...this.#apart(tiles, cyclesByTile) };
    return traffic.bytes > 0 ? [this.#localSync(this.#ipusOf(tiles)), onChip] : [onChip];
  }

  /** The cycles of a phase in which no IPU waits for another. */
  #apart(tiles: ArrayLike<number>, cyclesByTile: Float64Array): Pick<Phase, "cycles" | "cyclesByIpu"> {
    const cycles = largest(cyclesByTile);
    if (this.machine.numIPUs === 1) return { cycles };
    return { cycles, cyclesByIpu: slowestByIpu(this.machine, tiles, cyclesByTile) };
  }

  #localSync(ipus: IpuSet): Phase {
    const { machine } = this;
    const cycles = syncCycles(machine, false);
    const isAlone = machine.numIPUs === 1;
    return getOrCreate(this.#localSyncs, isAlone ? ALL_IPUS : ipus, () => ({
      kind: "sync",
      cycles,
      ...(!isAlone && { cyclesByIpu: onEach(machine, ipus, cycles) }),
    }));
  }

  #ipusOf(tiles: Iterable<number>): IpuSet {
    return this.machine.numIPUs === 1 ? ALL_IPUS : ipusOfTiles(this.machine, tiles);
  }
}

/** `groupCosts` has each compute set's groups. The rest follows from those and the plan, and is quick to work out. */
export function estimateCosts(
  machine: Machine,
  plan: Plan,
  groupCosts: readonly (readonly GroupCost[])[],
): Costs {
  const computeSets = plan.computeSets.map((computeSet, id) =>
    costComputeSet(plan, computeSet, groupCosts[id]),
  );
  const coster = new StepCoster(machine, plan, computeSets);
  return { computeSets, phasesByStep: plan.steps.map((step) => coster.cost(step)) };
}
