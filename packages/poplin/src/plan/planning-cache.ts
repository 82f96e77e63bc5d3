import type { Target } from "@emu/poplar";
import { BoundedCache, getOrCreate } from "@emu/poplar/internal";
import type { Plan } from "./plan.js";
import type { Problem } from "./problem.js";
import { search } from "./search.js";

/** Keeps every plan that it is used for. It is optional: the process remembers its latest plans anyway. */
export class PlanningCache {
  /** @internal */
  readonly plans = new Map<string, Plan>();

  /** The number of plans that it holds. */
  size(): number {
    return this.plans.size;
  }
}

/** What a plan depends on, apart from the problem and the target. */
export interface PlanSettings {
  readonly availableMemoryProportion: number;
  readonly cache: PlanningCache | undefined;
}

const recentPlans = new BoundedCache<string, Plan>(512);

export function getPlan(target: Target, problem: Problem, settings: PlanSettings): Plan {
  const { availableMemoryProportion, cache } = settings;
  const key = JSON.stringify([problem, target.machine, availableMemoryProportion]);
  const create = (): Plan => ({ ...search(target, problem, availableMemoryProportion), key });
  const recall = (): Plan => getOrCreate(recentPlans, key, create);
  return cache ? getOrCreate(cache.plans, key, recall) : recall();
}
