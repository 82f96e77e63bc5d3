/** Follows a run, keeps the shadow in step with it, and stops it at the end of a step that broke a rule. */
import type { CompiledGraph } from "../compiler/compile.js";
import { COPY } from "../compiler/exchange/copy-list.js";
import type { Image } from "../compiler/link/image.js";
import type { LinkedTransfer } from "../compiler/link/link.js";
import type { Table } from "../compiler/link/moves.js";
import type { VertexRecords } from "../compiler/link/vertices.js";
import type { LoweredComputeSet, Step } from "../compiler/lower/steps.js";
import type { KernelWatcher, RunObserver } from "../engine/observer.js";
import type { Runtime } from "../engine/runtime.js";
import type { Variable } from "../tensor/variable.js";
import { FaultLog } from "./fault-log.js";
import { describeBranch } from "./faults.js";
import { SanitizerError } from "./finding.js";
import { watchKernels } from "./kernel-checks.js";
import { Rules } from "./rules.js";
import { ScriptChecks } from "./script-checks.js";
import { DEFINED, Shadow } from "./shadow.js";

export class Sanitizer implements RunObserver {
  readonly kernels: KernelWatcher;
  readonly scripts: ScriptChecks;
  readonly #shadow: Shadow;
  readonly #rules: Rules;
  #runtime!: Runtime;
  #computeSet!: LoweredComputeSet;

  /** It reserves its shadow in the image, so it comes before the runtime, which is then attached. */
  constructor(
    private readonly compiled: CompiledGraph,
    private readonly image: Image,
    checksFloats: boolean,
  ) {
    this.#shadow = new Shadow(image);
    this.#rules = new Rules(this.#shadow, new FaultLog(compiled.lowered.variables), checksFloats);
    this.kernels = watchKernels(this.#rules, checksFloats);
    this.scripts = new ScriptChecks(this.#rules);
  }

  attach(runtime: Runtime): void {
    this.#runtime = runtime;
    this.#shadow.attach(runtime.bytes, runtime.words);
  }

  get shadowOffset(): number {
    return this.#shadow.offset;
  }

  moved(table: Table): void {
    this.#runtime.move(table, this.#shadow.offset, this.#shadow.offset);
  }

  written(transfer: LinkedTransfer, isDefined: boolean): void {
    this.#runtime.transfers.fill(transfer, isDefined ? DEFINED : 0, this.#shadow.offset);
  }

  branch(step: Step): void {
    const { steps, copies, pieces } = this.compiled.plan;
    const { first, bytes } = steps[step.id].fromTiles[0];
    const piece = copies[first * COPY.words + COPY.piece];
    const from = copies[first * COPY.words + COPY.from];
    if (this.#shadow.findUndefined(this.image.addresses[piece] + from, bytes) < 0) return;
    const variable = pieces.variableOf(piece) as Variable;
    throw new SanitizerError([
      describeBranch(step, variable, pieces.elementAt(piece, from), pieces.tiles[piece]),
    ]);
  }

  computeSet(computeSet: LoweredComputeSet, run: () => void): void {
    this.#computeSet = computeSet;
    try {
      run();
    } catch (error) {
      // A vertex that fails after a fault most likely fails because of it.
      this.scripts.expire();
      this.#rules.sync();
      this.#throwFindings();
      const { cause } = error as Error;
      throw cause instanceof SanitizerError ? cause : error;
    }
    this.#throwFindings();
  }

  group(records: VertexRecords): void {
    this.#rules.beginGroup(this.#computeSet, records);
  }

  #throwFindings(): void {
    const findings = this.#rules.log.take();
    if (findings.length > 0) throw new SanitizerError(findings);
  }
}
