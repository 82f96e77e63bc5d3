/** Walks the steps of a program. */
import { PoplarError, unreachable } from "../base/errors.js";
import { type CompiledGraph, describeStep } from "../compiled/compiled-graph.js";
import { computeSetIn } from "../compiled/plan.js";
import type { CompiledComputeSet, Operation, Step } from "../compiled/steps.js";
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

/** A step whose children are running, and how many have begun. A `while` counts its conditions and its bodies. */
interface Frame {
  readonly step: Step;
  begun: number;
}

const SEQUENCE: Operation = { kind: "sequence" };

/** Runs one replica. It keeps its place in a stack of its own, so that it can stop and resume. */
export class Runner implements HostContext {
  /** Where the lines of `PrintTensor` and of vertices go. */
  readonly printers: Record<"tensors" | "vertices", (line: string) => void> = {
    tensors: (line) => console.log(line),
    vertices: (line) => console.log(line),
  };
  /** For each compute set, if any of its vertices report their cycles. */
  readonly #meters: (CycleMeter | undefined)[];
  #stepsLeft = Infinity;
  /** Outermost first. */
  #frames: Frame[] = [];
  /** The exchange that the run has stopped at. It is counted once the slowest replica has come. */
  #exchange: Step | undefined;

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

  /** Readies a run of a program's step. Any earlier run is given up. */
  start(program: number): void {
    const step = { ...this.compiled.plan.steps[program], operation: SEQUENCE, children: [program] };
    this.#frames = [{ step, begun: 0 }];
    this.#exchange = undefined;
    this.#stepsLeft = this.maxSteps ?? Infinity;
    // A run that an error ended may have left some.
    this.runtime.takeSuspects();
  }

  /**
   * Runs on to the program's end, or to the step that is returned. That is an exchange between replicas, which the
   * caller must make; or, where there are several replicas, a step of the host's that has just been made.
   */
  resume(): Step | undefined {
    const { plan, replication } = this.compiled;
    const frames = this.#frames;
    if (this.#exchange) this.counters.count(this.#exchange);
    this.#exchange = undefined;
    while (frames.length > 0) {
      const id = this.#nextIn(frames[frames.length - 1]);
      if (id === undefined) {
        frames.pop();
        continue;
      }
      const step = plan.steps[id];
      const { operation } = step;
      const linked = this.linked.steps[id];
      if (operation.kind !== "sequence") this.#spendStep();
      switch (operation.kind) {
        case "sequence":
        case "call":
        case "repeat":
        case "switch":
          this.counters.count(step);
          frames.push({ step, begun: 0 });
          break;
        case "while":
          frames.push({ step, begun: 0 });
          break;
        case "execute":
          this.counters.count(step);
          this.#execute(step, computeSetIn(plan, step, operation.computeSet));
          break;
        case "copy":
          this.counters.count(step);
          if (linked.moves) this.#move(linked.moves);
          break;
        case "writeUndef":
          this.counters.count(step);
          for (const transfer of linked.toTiles) this.observer?.written(transfer, false);
          break;
        case "host":
          if (operation.action.kind === "replicas") {
            this.#exchange = step;
            return step;
          }
          this.counters.count(step);
          runHostStep(this, step, operation.action, linked);
          if (replication.factor > 1) return step;
          break;
        default:
          unreachable(operation);
      }
    }
    return undefined;
  }

  /** The child that runs next, unless the frame's step is done. */
  #nextIn(frame: Frame): number | undefined {
    const { step } = frame;
    const { operation, children } = step;
    const index = frame.begun++;
    if (operation.kind === "switch")
      // A value with no case gives −1, which is the default's place.
      return index === 0 ? children.at(operation.values.indexOf(this.#control(step))) : undefined;
    if (operation.kind === "while") {
      if (index % 2 === 0) return children[0];
      this.counters.count(step);
      if ((this.#control(step) !== 0) !== operation.goOnIf) return undefined;
    } else if (operation.kind !== "repeat") return index < children.length ? children[index] : undefined;
    else if (index >= operation.count) return undefined;
    this.#spendStep();
    return children[children.length - 1];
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
    const loops = this.#frames.flatMap(({ step, begun }) => {
      const { kind } = step.operation;
      return kind === "repeat" || kind === "while"
        ? { step, turn: kind === "while" ? Math.ceil(begun / 2) : begun }
        : [];
    });
    const open = loops.filter(
      ({ step: { operation } }) => operation.kind !== "repeat" || operation.count === Infinity,
    );
    const [loop] = (open.length > 0 ? open : loops).toSorted((a, b) => b.turn - a.turn);
    const place = loop
      ? `, in turn ${loop.turn} of the ${describeStep(this.compiled, loop.step)}. Check that loop's condition, or`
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
        : runScriptVertices(
            runtime,
            records,
            cycles.subarray(records.first),
            this.observer?.scripts,
            this.warn,
          );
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
