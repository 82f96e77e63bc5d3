/** Walks the steps of a program. */
import { PoplarError, unreachable } from "../base/errors.js";
import { type CompiledGraph, describeStep } from "../compiled/compiled-graph.js";
import { computeSetIn } from "../compiled/plan.js";
import { type CompiledComputeSet, type Operation, replicaActionOf, type Step } from "../compiled/steps.js";
import { callOf, describeOrigin } from "../debug/records.js";
import type { ReplicaLink } from "../host/host-link.js";
import { type HostContext, readValues, runHostStep } from "../host/host-steps.js";
import type { Linked } from "../link/link.js";
import type { Moves } from "../link/moves.js";
import type { LinkedTransfer } from "../link/transfers.js";
import type { VertexRecords } from "../link/vertices.js";
import type { Counters, MeasuredCompute } from "../profile/counters.js";
import type { VertexTrap } from "../runtime/image-runtime.js";
import type { Runtime } from "../runtime/runtime.js";
import { runScriptVertices } from "../script/script-vertices.js";
import { isCounted } from "../vertex/codelet.js";
import { describeVertex } from "../vertex/vertex-type.js";
import { CycleMeter } from "./cycle-meter.js";
import { checkInterrupt } from "./interrupt.js";
import type { RunObserver } from "./observer.js";
import { suspectWarning } from "./suspect-warnings.js";

/**
 * One replica's run, which can stop and resume. It stops before each exchange between replicas, which its driver then
 * makes. With several replicas it also stops after each step of the host's.
 */
export type Walk = Generator<Step, undefined>;

export class Runner implements HostContext {
  /** Where the lines of `PrintTensor` and of vertices go. */
  readonly printers: Record<"tensors" | "vertices", (line: string) => void> = {
    tensors: (line) => console.log(line),
    vertices: (line) => console.log(line),
  };
  /** For each compute set, if any of its vertices report their cycles. */
  readonly #meters: (CycleMeter | undefined)[];
  #stepsLeft = Infinity;
  /** The loops that are running, outermost first, with the turns that each has taken. */
  #loops: { readonly step: Step; turns: number }[] = [];

  constructor(
    readonly compiled: CompiledGraph,
    readonly linked: Linked,
    readonly runtime: Runtime,
    readonly host: ReplicaLink,
    readonly counters: Counters,
    private readonly maxSteps: number | undefined,
    readonly observer: RunObserver | undefined,
    readonly warn: (message: string) => void,
  ) {
    this.#meters = compiled.plan.computeSets.map((computeSet, id) =>
      compiled.costs.computeSets[id].followsData ||
      linked.computeSets[id].vertices.some(({ type }) => isCounted(type.codelet))
        ? new CycleMeter(compiled, computeSet)
        : undefined,
    );
  }

  print(line: string, source: "tensors" | "vertices" = "tensors"): void {
    this.printers[source](
      this.compiled.replication.factor > 1 ? `[replica ${this.counters.replica}] ${line}` : line,
    );
  }

  timeOn(tile: number): number {
    return this.counters.clocks.timeOn(Math.floor(tile / this.compiled.machine.tilesPerIPU));
  }

  /** Writes bytes from the host, which all hold values. */
  write(transfer: LinkedTransfer, bytes: Uint8Array): void {
    this.runtime.transfers.write(transfer, bytes);
    this.observer?.written(transfer, true);
  }

  /** Starts a run of a program's step. Any earlier walk is given up. */
  walk(program: number): Walk {
    this.#stepsLeft = this.maxSteps ?? Infinity;
    this.#loops = [];
    // A run that an error ended may have left some.
    this.runtime.takeSuspects();
    return this.#walk([program]);
  }

  /** Runs steps in order. Only a step that has children costs a generator of its own. */
  *#walk(ids: readonly number[]): Walk {
    const { plan } = this.compiled;
    for (let i = 0; i < ids.length; i++) {
      const step = plan.steps[ids[i]];
      const { operation, children } = step;
      const linked = this.linked.steps[step.id];
      if (operation.kind !== "sequence") this.#spendStep();
      if (replicaActionOf(step)) yield step;
      if (operation.kind !== "while") this.counters.count(step);
      switch (operation.kind) {
        case "sequence":
        case "call":
          if (children.length > 0) yield* this.#walk(children);
          break;
        case "execute":
          this.#execute(step, computeSetIn(plan, step, operation.computeSet));
          break;
        case "copy":
          if (linked.moves) this.#move(linked.moves);
          break;
        case "writeUndef":
          for (const transfer of linked.toTiles) this.observer?.written(transfer, false);
          break;
        case "host":
          if (operation.action.kind === "replicas") break;
          runHostStep(this, step, operation.action, linked);
          if (this.compiled.replication.factor > 1) yield step;
          break;
        case "repeat":
        case "while":
          yield* this.#loop(step, operation);
          break;
        case "switch":
          // A value with no case gives −1, which is the default's place.
          yield* this.#walk([children.at(operation.values.indexOf(this.#control(step))) as number]);
          break;
        default:
          unreachable(operation);
      }
    }
  }

  *#loop(step: Step, operation: Operation & { kind: "repeat" | "while" }): Walk {
    const [condition, body] = [step.children.slice(0, -1), step.children.slice(-1)];
    const loop = { step, turns: 0 };
    this.#loops.push(loop);
    for (; operation.kind === "while" || loop.turns < operation.count; loop.turns++) {
      if (operation.kind === "while") {
        yield* this.#walk(condition);
        this.counters.count(step);
        if ((this.#control(step) !== 0) !== operation.goOnIf) break;
      }
      this.#spendStep();
      yield* this.#walk(body);
    }
    this.#loops.pop();
  }

  /** The value of a loop's or a branch's predicate. */
  #control(step: Step): number {
    this.observer?.branch(step);
    return Number(readValues(this.runtime, this.linked.steps[step.id].fromTiles[0])[0]);
  }

  #spendStep(): void {
    checkInterrupt();
    if (--this.#stepsLeft >= 0) return;
    // Only a loop with no count can go on for ever; of several, blame the one that has turned most.
    const open = this.#loops.filter(
      ({ step: { operation } }) => operation.kind !== "repeat" || operation.count === Infinity,
    );
    const [loop] = (open.length > 0 ? open : this.#loops).toSorted((a, b) => b.turns - a.turns);
    const place = loop
      ? `, in turn ${loop.turns + 1} of the ${describeStep(this.compiled, loop.step)}. Check that loop's condition, or`
      : ". To let it go on,";
    throw new PoplarError(
      "step-limit",
      `The run passed its limit of ${this.maxSteps} steps${place} raise maxSteps.`,
    );
  }

  #move(moves: Moves): void {
    this.runtime.move(moves);
    this.observer?.moved(moves);
  }

  #execute(step: Step, computeSet: CompiledComputeSet): void {
    const { id } = computeSet;
    const { before, whole, vertices, after } = this.linked.computeSets[id];
    const { groups } = this.compiled.costs.computeSets[id];
    const meter = this.#meters[id];
    const runGroups = (): void => {
      for (const records of vertices) {
        const { groupIndex, image } = records;
        this.#runGroup(computeSet, records, meter?.cycles[groupIndex] ?? groups[groupIndex].cycles);
        meter?.read(records, this.runtime.images[image].words);
      }
    };
    this.#move(before);
    for (const records of whole) this.runtime.images[records.image].runWhole(records);
    let measured: MeasuredCompute | undefined;
    try {
      if (this.observer) this.observer.computeSet(computeSet, runGroups);
      else runGroups();
      measured = meter?.finish();
    } finally {
      this.counters.finishCompute(step, measured);
      if (this.runtime.printed.length > 0) this.#showPrinted();
    }
    this.#move(after);
    for (const kind of this.runtime.takeSuspects())
      this.warn(suspectWarning(kind, describeOrigin(this.compiled.debug, computeSet.debugId)));
  }

  #showPrinted(): void {
    for (const { tile, text } of this.runtime.printed.splice(0).sort((a, b) => a.tile - b.tile))
      this.print(`[tile ${tile}] ${text}`, "vertices");
  }

  #runGroup({ debugId }: CompiledComputeSet, records: VertexRecords, cycles: Float64Array): void {
    const runtime = this.runtime.images[records.image];
    const { type } = records;
    const { tiles } = records.group;
    const { codelet } = type;
    this.observer?.group(records);
    const failure: (VertexTrap & { cause?: unknown }) | undefined =
      codelet.language === "wasm"
        ? runtime.runVertices(records, codelet, this.timeOn(tiles[0]))
        : runScriptVertices(runtime, records, cycles.subarray(records.first), this.observer?.scripts);
    if (failure) {
      const message = `The ${describeVertex(type, callOf(this.compiled.debug, debugId))} failed on tile ${tiles[failure.vertex]}: ${failure.message}.`;
      throw new PoplarError(
        "vertex-failed",
        message,
        failure.cause === undefined ? undefined : { cause: failure.cause },
      );
    }
  }
}
