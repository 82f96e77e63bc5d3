/**
 * Which variables must hold their bytes at each point of the programs. A variable is live from a step that may
 * read it back to the last one that wrote all of it. All that a step touches is live for the whole step, its
 * exchanges included, which is what lets an unchecked run read an operand where it lies.
 */
import { childrenOf } from "../../program/node.js";
import { type ExchangePlan, holdersOf } from "../exchange/plan.js";
import type { Lowered, Step } from "../lower/steps.js";

export interface Liveness {
  /** The step at each point. A function's steps appear at each call, so its variables can be dead between calls. */
  readonly timeline: readonly Step[];
  /** Holders that keep their bytes from one run to the next. */
  readonly alwaysLive: ReadonlySet<number>;
  /** For every other holder, the points at which it is live: sorted [first, last] pairs, laid flat. */
  readonly ranges: readonly (readonly number[])[];
}

/** A step's effect, seen from outside: live before = `reads` ∪ (live after − `kills`). */
interface Effect {
  readonly reads: ReadonlySet<number>;
  readonly kills: ReadonlySet<number>;
  readonly touches: ReadonlySet<number>;
}

/** Past this many points, a step that was walked before becomes a single point: calls can nest exponentially. */
const MAX_UNROLLED_POINTS = 200_000;
const NONE: ReadonlySet<number> = new Set();

function inSequence(effects: readonly Effect[]): Effect {
  const result = { reads: new Set<number>(), kills: new Set<number>(), touches: new Set<number>() };
  for (const { reads, kills, touches } of effects) {
    for (const holder of reads) if (!result.kills.has(holder)) result.reads.add(holder);
    for (const holder of kills) result.kills.add(holder);
    for (const holder of touches) result.touches.add(holder);
  }
  return result;
}

function optional(effect: Effect): Effect {
  return { ...effect, kills: NONE };
}

function oneOf(effects: readonly Effect[]): Effect {
  const kills = new Set(
    [...effects[0].kills].filter((holder) => effects.every((effect) => effect.kills.has(holder))),
  );
  return { ...inSequence(effects.map(optional)), kills };
}

function ownEffect(step: Step, plan: ExchangePlan): Effect {
  const { reads } = plan.steps[step.id];
  const kills = new Set<number>();
  const touches = new Set(reads);
  for (const [variable, extent] of step.writes) {
    touches.add(variable.id);
    if (extent === "whole") kills.add(variable.id);
  }
  if (step.kind === "execute") touches.add(plan.pieces.holderOfBuffers(step.computeSet.id));
  return { reads, kills, touches };
}

function wholeEffect(step: Step, own: Effect, children: readonly Effect[]): Effect {
  switch (step.kind) {
    case "sequence":
    case "call":
      return inSequence(children);
    case "repeat":
      return step.count === 0 ? optional(children[0]) : children[0];
    case "while":
      return inSequence([children[0], own, optional(children[1])]);
    case "switch":
      return inSequence([own, oneOf(children)]);
    default:
      return own;
  }
}

/** Walks the steps last to first, so its points count backward. */
class BackwardWalk {
  readonly timeline: Step[] = [];
  readonly ranges: number[][];
  /** For each live holder, the point at which its range began. */
  readonly #live = new Map<number, number>();
  readonly #walked = new Set<Step>();

  constructor(
    private readonly own: readonly Effect[],
    private readonly whole: readonly Effect[],
    holders: number,
  ) {
    this.ranges = Array.from({ length: holders }, () => []);
  }

  program(step: Step): void {
    this.#walk(step);
    for (const holder of this.#live.keys()) this.#end(holder);
  }

  #walk(step: Step): void {
    if (this.#walked.has(step) && this.timeline.length > MAX_UNROLLED_POINTS) {
      this.#point(step, this.whole[step.id]);
      return;
    }
    this.#walked.add(step);
    if (step.kind === "sequence" || step.kind === "call")
      for (const child of childrenOf<Step>(step).toReversed()) this.#walk(child);
    else if (step.kind === "repeat") this.#repeat(step.count, step.body);
    else if (step.kind === "while") this.#while(step, step.condition, step.body);
    else if (step.kind === "switch") this.#switch(step);
    else this.#point(step, this.own[step.id]);
  }

  /** A loop's fixed point has a closed form: what the next turn may read is live at the end of this one. */
  #repeat(count: number, body: Step): void {
    const ifSkipped = count === 0 ? this.#liveIn(body) : [];
    if (count > 1) this.#revive(this.whole[body.id].reads);
    this.#walk(body);
    this.#revive(ifSkipped);
  }

  #while(step: Step, condition: Step, body: Step): void {
    const onExit = this.#liveIn(step);
    const { kills } = this.whole[condition.id];
    for (const holder of onExit) if (kills.has(holder)) this.#end(holder);
    this.#revive(this.whole[step.id].reads);
    this.#walk(body);
    this.#revive(onExit);
    this.#point(step, this.own[step.id]);
    this.#walk(condition);
  }

  #switch(step: Step): void {
    const after = new Set(this.#liveIn(step));
    for (const branch of childrenOf<Step>(step).toReversed()) {
      this.#walk(branch);
      for (const holder of this.#liveIn(branch)) if (!after.has(holder)) this.#end(holder);
      this.#revive([...this.whole[branch.id].touches].filter((holder) => after.has(holder)));
    }
    const { reads, kills } = this.whole[step.id];
    for (const holder of after) if (kills.has(holder)) this.#end(holder);
    this.#revive(reads);
    this.#point(step, this.own[step.id]);
  }

  #point(step: Step, { reads, kills, touches }: Effect): void {
    const dying = [...touches].filter(
      (holder) => !reads.has(holder) && (kills.has(holder) || !this.#live.has(holder)),
    );
    this.#revive(touches);
    this.timeline.push(step);
    for (const holder of dying) this.#end(holder);
  }

  #revive(holders: Iterable<number>): void {
    for (const holder of holders) if (!this.#live.has(holder)) this.#live.set(holder, this.timeline.length);
  }

  /** The live holders that `step` touches. It cannot change the others, however many there are. */
  #liveIn(step: Step): number[] {
    return [...this.whole[step.id].touches].filter((holder) => this.#live.has(holder));
  }

  #end(holder: number): void {
    const first = this.#live.get(holder) as number;
    const last = this.timeline.length - 1;
    const ranges = this.ranges[holder];
    this.#live.delete(holder);
    if (last < first) return;
    if (ranges.at(-1) === first - 1) ranges[ranges.length - 1] = last;
    else ranges.push(first, last);
  }
}

export function analyseLiveness(lowered: Lowered, plan: ExchangePlan): Liveness {
  const own = lowered.steps.map((step) => ownEffect(step, plan));
  const whole: Effect[] = [];
  for (const step of lowered.steps)
    whole.push(
      wholeEffect(
        step,
        own[step.id],
        childrenOf<Step>(step).map((child) => whole[child.id]),
      ),
    );

  const alwaysLive = holdersOf(plan.pieces, plan.copies, [
    ...plan.hostReads.values(),
    ...plan.hostWrites.values(),
    ...plan.initialValues,
  ]);
  for (const program of lowered.programs)
    for (const holder of whole[program.id].reads) alwaysLive.add(holder);

  const walk = new BackwardWalk(own, whole, plan.pieces.holderOfBuffers(lowered.computeSets.length));
  for (const program of lowered.programs.toReversed()) walk.program(program);
  const last = walk.timeline.length - 1;
  const ranges = walk.ranges.map((points, holder) =>
    alwaysLive.has(holder) ? [] : points.map((point) => last - point).reverse(),
  );
  return { timeline: walk.timeline.reverse(), alwaysLive, ranges };
}

/** Whether two holders are ever live together. */
export function rangesMeet(a: readonly number[], b: readonly number[]): boolean {
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i + 1] < b[j]) i += 2;
    else if (b[j + 1] < a[i]) j += 2;
    else return true;
  }
  return false;
}
