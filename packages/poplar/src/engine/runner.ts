/** Walks the steps of a program. */
import { PoplarError } from "../base/errors.js";
import type { CompiledGraph } from "../compiler/compile.js";
import type { Linked, LinkedTransfer } from "../compiler/link/link.js";
import type { Table } from "../compiler/link/moves.js";
import type { VertexRecords } from "../compiler/link/vertices.js";
import { describeStep } from "../compiler/lower/lower.js";
import type { Step } from "../compiler/lower/steps.js";
import { describeVertex } from "../graph/compute-set.js";
import type { Counters } from "../profile/counters.js";
import { RECORD } from "../vertex/codelet.js";
import type { HostLink } from "./host-link.js";
import { type HostContext, readValues, runHostStep } from "./host-steps.js";
import type { RunObserver } from "./observer.js";
import type { Runtime, VertexTrap } from "./runtime.js";
import { runScriptVertices } from "./script-vertices.js";

type ExecuteStep = Step & { kind: "execute" };

export class Runner implements HostContext {
  print: (line: string) => void = (line) => console.log(line);
  /** For each compute set and group, each vertex's cycles in its latest run. */
  readonly #cycles: Float64Array[][];
  #stepsLeft = Infinity;
  /** The loops that are running, outermost first, with the turns that each has taken. */
  #loops: { readonly step: Step; turns: number }[] = [];

  constructor(
    private readonly compiled: CompiledGraph,
    private readonly linked: Linked,
    readonly runtime: Runtime,
    readonly host: HostLink,
    private readonly counters: Counters,
    private readonly maxSteps: number | undefined,
    private readonly observer: RunObserver | undefined,
  ) {
    this.#cycles = compiled.costs.computeSets.map(({ groups }) =>
      groups.map(({ cycles, followsData }) => (followsData ? cycles.slice() : cycles)),
    );
  }

  get shadowOffset(): number | undefined {
    return this.observer?.shadowOffset;
  }

  clock(): number {
    return this.counters.clock;
  }

  /** Writes bytes from the host, which all hold values. */
  write(transfer: LinkedTransfer, bytes: Uint8Array): void {
    this.runtime.transfers.write(transfer, bytes);
    this.observer?.written(transfer, true);
  }

  run(program: Step): void {
    this.#stepsLeft = this.maxSteps ?? Infinity;
    this.#loops = [];
    this.#run(program);
  }

  #run(step: Step): void {
    const linked = this.linked.steps[step.id];
    if (step.kind !== "sequence") this.#spendStep();
    if (step.kind !== "while") this.counters.count(step);
    switch (step.kind) {
      case "sequence":
        for (const child of step.steps) this.#run(child);
        return;
      case "execute":
        this.#execute(step);
        return;
      case "copy":
        if (linked.moves) this.#move(linked.moves);
        return;
      case "writeUndef":
        this.observer?.written(linked.toTiles[0], false);
        return;
      case "host":
        if (step.action.kind === "abort" && linked.fromTiles.length > 0) this.observer?.branch(step);
        runHostStep(this, step, linked);
        return;
      case "call":
        this.#run(step.body);
        return;
      case "repeat":
        this.#loop(step, step.body, (turns) => turns < step.count);
        return;
      case "while":
        this.#loop(step, step.body, () => {
          this.#run(step.condition);
          this.counters.count(step);
          return (this.#control(step) !== 0) === step.goOnIf;
        });
        return;
      case "switch":
        this.#run(step.cases.get(this.#control(step)) ?? step.fallback);
        return;
    }
  }

  #loop(step: Step, body: Step, goOn: (turns: number) => boolean): void {
    const loop = { step, turns: 0 };
    this.#loops.push(loop);
    for (; goOn(loop.turns); loop.turns++) {
      this.#spendStep();
      this.#run(body);
    }
    this.#loops.pop();
  }

  /** The value of a loop's or a branch's predicate. */
  #control(step: Step): number {
    this.observer?.branch(step);
    return Number(readValues(this.runtime, this.linked.steps[step.id].fromTiles[0])[0]);
  }

  #spendStep(): void {
    if (--this.#stepsLeft >= 0) return;
    // Only a loop with no count can go on for ever; of several, blame the one that has turned most.
    const open = this.#loops.filter(({ step }) => step.kind !== "repeat" || step.count === Infinity);
    const [loop] = (open.length > 0 ? open : this.#loops).toSorted((a, b) => b.turns - a.turns);
    const place = loop
      ? `, in turn ${loop.turns + 1} of the ${describeStep(loop.step)}. Check that loop's condition, or`
      : ". To let it go on,";
    throw new PoplarError(
      "step-limit",
      `The run passed its limit of ${this.maxSteps} steps${place} raise maxSteps.`,
    );
  }

  #move(table: Table): void {
    this.runtime.move(table);
    this.observer?.moved(table);
  }

  #execute(step: ExecuteStep): void {
    const { id } = step.computeSet;
    const { before, vertices, after } = this.linked.computeSets[id];
    const runGroups = (): void => {
      for (let i = 0; i < vertices.length; i++) this.#runGroup(step, vertices[i], this.#cycles[id][i]);
    };
    this.#move(before);
    try {
      if (this.observer) this.observer.computeSet(step.computeSet, runGroups);
      else runGroups();
    } finally {
      if (this.runtime.printed.length > 0) this.#showPrinted();
    }
    this.#move(after);
    if (this.compiled.costs.computeSets[id].followsData) this.counters.measure(step, this.#cycles[id]);
  }

  #showPrinted(): void {
    for (const { tile, text } of this.runtime.printed.splice(0).sort((a, b) => a.tile - b.tile))
      this.print(`[tile ${tile}] ${text}`);
  }

  #runGroup(step: ExecuteStep, records: VertexRecords, cycles: Float64Array): void {
    const { runtime } = this;
    const { type, tiles, cycles: given } = records.group;
    const { codelet } = type;
    this.observer?.group(records);
    const failure: (VertexTrap & { cause?: unknown }) | undefined =
      codelet.language === "wasm"
        ? runtime.runVertices(records, codelet, this.clock())
        : runScriptVertices(runtime, records, cycles, this.observer?.scripts);
    if (failure) {
      const message = `The ${describeVertex(type, step.computeSet.debug)} failed on tile ${tiles[failure.vertex]}: ${failure.message}.`;
      throw new PoplarError(
        "vertex-failed",
        message,
        failure.cause === undefined ? undefined : { cause: failure.cause },
      );
    }
    if (codelet.cycles !== "dynamic") return;
    for (let vertex = 0; vertex < records.count; vertex++) {
      if (given[vertex] < 0)
        cycles[vertex] = runtime.words[(records.address + vertex * records.recordBytes + RECORD.cycles) / 4];
    }
  }
}
