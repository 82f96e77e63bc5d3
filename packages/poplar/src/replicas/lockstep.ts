/** Drives an engine's replicas through one program on one thread, and brings them together wherever they exchange. */
import { PoplarError } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import { type CompiledGraph, describeStep } from "../compiled/compiled-graph.js";
import { replicaActionOf, type Step } from "../compiled/steps.js";
import { SanitizerError } from "../debug/finding.js";
import type { ReplicaAction } from "../program/host-action.js";
import type { Runner } from "../runner/runner.js";
import type { LocalReplicas, Place } from "./job.js";
import { Postman } from "./postman.js";
import { NO_ROUND, planRound, type Round } from "./round.js";

/** Where a replica has stopped: at an exchange, or at the program's end. */
type Stop = Step | undefined;

export class Lockstep {
  readonly #postman: Postman;
  readonly #rounds = new Map<Step, Round>();
  /** An instance that has given up on a run must not pair its next run with that one. */
  #runs = 0;

  constructor(
    private readonly compiled: CompiledGraph,
    private readonly local: LocalReplicas,
    private readonly runners: readonly Runner[],
  ) {
    this.#postman = new Postman(local, runners);
  }

  /** Unless the program `exchanges`, the other instances need not run it. */
  run(program: number, exchanges: boolean): void {
    for (const runner of this.runners) runner.start(this.compiled.plan.programs[program]);
    if (exchanges) this.#runs++;
    for (;;) {
      const stop = this.#agree(program, this.#advance());
      if (exchanges) {
        const round = stop ? this.#roundOf(stop) : NO_ROUND;
        this.#postman.deliver(this.#placeOf(program, stop, round), stop, round);
      }
      if (!stop) return;
    }
  }

  /** Takes each replica to its next stop. They take turns at the host, which so sees them side by side. */
  #advance(): Stop[] {
    const stops: Stop[] = [];
    for (let going = [...this.runners.keys()]; going.length > 0; )
      going = going.filter((i) => {
        const step = this.#resume(i);
        stops[i] = step;
        return step && !replicaActionOf(step);
      });
    return stops;
  }

  #resume(i: number): Stop {
    try {
      return this.runners[i].resume();
    } catch (error) {
      // A finding names its replica already.
      const isNameless = error instanceof PoplarError && !(error instanceof SanitizerError);
      if (isNameless && this.compiled.replication.factor > 1)
        error.prefix(`Replica ${this.local.first + i}: `);
      throw error;
    }
  }

  #agree(program: number, stops: readonly Stop[]): Stop {
    const other = stops.findIndex((stop) => stop !== stops[0]);
    if (other < 0) return stops[0];
    const at = (i: number): string => `${this.local.first + i} is at ${this.#describe(program, stops[i])}`;
    throw new PoplarError(
      "collective-mismatch",
      `Replica ${at(0)}, but replica ${at(other)}. An IPU would wait for ever. Have every replica reach the same collectives in the same order: take them out of any branch or loop that differs between replicas.`,
    );
  }

  #describe(program: number, stop: Stop): string {
    return stop ? `the ${describeStep(this.compiled, stop)}` : `the end of program ${program}`;
  }

  #roundOf(step: Step): Round {
    return getOrCreate(this.#rounds, step, () =>
      planRound(this.compiled.plan, step, replicaActionOf(step) as ReplicaAction, this.local),
    );
  }

  #placeOf(program: number, stop: Stop, { key, details }: Round): Place {
    const isChecked = this.runners[0].observer !== undefined;
    return {
      key: `${this.#runs} ${key} ${isChecked}`,
      description: `${this.#describe(program, stop)}${details} in ${isChecked ? "checked " : ""}run ${this.#runs}`,
    };
  }
}
