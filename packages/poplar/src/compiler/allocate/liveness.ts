/**
 * Which variables must hold their bytes at each point of the programs. A variable is live from a step that may
 * read the variable back to the last step that wrote all of it. All that a step touches is live for the whole step, its
 * exchanges included, which is what lets an unchecked run read an operand where it lies.
 */
import { unreachable } from "../../base/errors.js";
import type { Liveness } from "../../compiled/allocation.js";
import { holdersOf } from "../../compiled/copies.js";
import { holderOfBuffers } from "../../compiled/plan.js";
import type { Operation, Step } from "../../compiled/steps.js";
import type { Planned } from "../exchange/plan.js";
import type { Lowered, LoweredProgram } from "../lower/lowered.js";

/** A step's effect, seen from outside: live before = `reads` ∪ (live after − `kills`). */
interface Effect {
  readonly reads: ReadonlySet<number>;
  readonly kills: ReadonlySet<number>;
  readonly touches: ReadonlySet<number>;
}

/** Past this many points, a step that was walked before becomes a single point: calls can nest exponentially. */
const MAX_UNROLLED_POINTS = 200_000;
const DEAD = -1;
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

function ownEffect({ id, operation, writes }: LoweredProgram, planned: Planned): Effect {
  const reads = planned.reads[id];
  const kills = new Set<number>();
  const touches = new Set(reads);
  for (const [variable, extent] of writes) {
    touches.add(variable.id);
    if (extent === "whole") kills.add(variable.id);
  }
  if (operation.kind === "execute") touches.add(holderOfBuffers(planned.plan, operation.computeSet));
  return { reads, kills, touches };
}

function wholeEffect(operation: Operation, own: Effect, children: readonly Effect[]): Effect {
  switch (operation.kind) {
    case "sequence":
    case "call":
      return inSequence(children);
    case "repeat":
      return operation.count === 0 ? optional(children[0]) : children[0];
    case "while":
      return inSequence([children[0], own, optional(children[1])]);
    case "switch":
      return inSequence([own, oneOf(children)]);
    case "execute":
    case "copy":
    case "writeUndef":
    case "host":
      return own;
    default:
      return unreachable(operation);
  }
}

/** Walks the steps last to first, so its points count backward. */
class BackwardWalk {
  readonly timeline: number[] = [];
  readonly ranges: number[][];
  /** For each holder, the point at which its range began, or `DEAD`. A large Map slows with each return of one key. */
  readonly #since: Int32Array;
  readonly #walked = new Set<Step>();

  constructor(
    private readonly steps: readonly Step[],
    private readonly own: readonly Effect[],
    private readonly whole: readonly Effect[],
    holders: number,
  ) {
    this.ranges = Array.from({ length: holders }, () => []);
    this.#since = new Int32Array(holders).fill(DEAD);
  }

  program(step: Step): void {
    this.#walk(step);
    for (const holder of this.#liveIn(step)) this.#end(holder);
  }

  #walk(step: Step): void {
    if (this.#walked.has(step) && this.timeline.length > MAX_UNROLLED_POINTS) {
      this.#point(step, this.whole[step.id]);
      return;
    }
    this.#walked.add(step);
    const { operation } = step;
    const children = step.children.map((id) => this.steps[id]);
    switch (operation.kind) {
      case "sequence":
      case "call":
        for (const child of children.reverse()) this.#walk(child);
        break;
      case "repeat":
        this.#repeat(operation.count, children[0]);
        break;
      case "while":
        this.#while(step, children[0], children[1]);
        break;
      case "switch":
        this.#switch(step, children);
        break;
      case "execute":
      case "copy":
      case "writeUndef":
      case "host":
        this.#point(step, this.own[step.id]);
        break;
      default:
        unreachable(operation);
    }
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

  #switch(step: Step, branches: readonly Step[]): void {
    const after = new Set(this.#liveIn(step));
    for (const branch of branches.toReversed()) {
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
      (holder) => !reads.has(holder) && (kills.has(holder) || this.#since[holder] === DEAD),
    );
    this.#revive(touches);
    this.timeline.push(step.id);
    for (const holder of dying) this.#end(holder);
  }

  #revive(holders: Iterable<number>): void {
    for (const holder of holders)
      if (this.#since[holder] === DEAD) this.#since[holder] = this.timeline.length;
  }

  /** The live holders that `step` touches. The step cannot change the others, however many there are. */
  #liveIn(step: Step): number[] {
    return [...this.whole[step.id].touches].filter((holder) => this.#since[holder] !== DEAD);
  }

  #end(holder: number): void {
    const first = this.#since[holder];
    const last = this.timeline.length - 1;
    const ranges = this.ranges[holder];
    this.#since[holder] = DEAD;
    if (last < first) return;
    if (ranges.at(-1) === first - 1) ranges[ranges.length - 1] = last;
    else ranges.push(first, last);
  }
}

export function analyseLiveness(lowered: Lowered, planned: Planned): Liveness {
  const { plan } = planned;
  const own = lowered.programs.map((program) => ownEffect(program, planned));
  const whole: Effect[] = [];
  for (const { id, operation, children } of plan.steps)
    whole.push(
      wholeEffect(
        operation,
        own[id],
        children.map((child) => whole[child]),
      ),
    );

  const alwaysLive = new Uint8Array(holderOfBuffers(plan, plan.computeSets.length));
  const outsideRuns = [...plan.hostReads.values(), ...plan.hostWrites.values(), ...plan.initialValues];
  for (const holder of holdersOf(plan.pieces, plan.copies, outsideRuns)) alwaysLive[holder] = 1;
  for (const program of plan.programs) for (const holder of whole[program].reads) alwaysLive[holder] = 1;

  const walk = new BackwardWalk(plan.steps, own, whole, alwaysLive.length);
  for (const program of plan.programs.toReversed()) walk.program(plan.steps[program]);
  const last = walk.timeline.length - 1;
  const ranges = walk.ranges.map((points, holder) =>
    alwaysLive[holder] ? [] : points.map((point) => last - point).reverse(),
  );
  return { timeline: new Int32Array(walk.timeline).reverse(), alwaysLive, ranges };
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
