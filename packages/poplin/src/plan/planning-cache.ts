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

function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) value = Math.imul(value ^ text.charCodeAt(i), 0x01000193);
  return value >>> 8;
}

export function getPlan(target: Target, problem: Problem, settings: PlanSettings): Plan {
  const { availableMemoryProportion, cache } = settings;
  const key = JSON.stringify([problem, target.machine, availableMemoryProportion]);
  const create = (): Plan => ({
    ...search(target, problem, availableMemoryProportion),
    firstTile: hash(key) % target.getNumTiles(),
  });
  const recall = (): Plan => getOrCreate(recentPlans, key, create);
  return cache ? getOrCreate(cache.plans, key, recall) : recall();
}
