/** Follows a run, keeps the shadow up to date, and stops the run at the end of a step that broke a rule. */
import { show } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiled/compiled-graph.js";
import { sourceOf } from "../compiled/copies.js";
import type { CompiledComputeSet, Step } from "../compiled/steps.js";
import { type FindingCode, SanitizerError } from "../debug/finding.js";
import { copyRows } from "../host/host-steps.js";
import { DEFINED } from "../kernel/mailbox.js";
import { SUSPECTS } from "../kernel/suspects.js";
import type { Linked, LinkedStep } from "../link/link.js";
import type { Moves } from "../link/moves.js";
import type { LinkedTransfer } from "../link/transfers.js";
import type { VertexRecords } from "../link/vertices.js";
import type { RunObserver } from "../runner/observer.js";
import type { Runtime } from "../runtime/runtime.js";
import { typeNamed } from "../target/type.js";
import { FaultLog } from "./fault-log.js";
import { describeBranch } from "./faults.js";
import { checkImports } from "./kernel-checks.js";
import { Rules } from "./rules.js";
import { ScriptChecks } from "./script-checks.js";
import { Shadow } from "./shadow.js";
import { type Audience, Tolerance } from "./tolerance.js";
import { UnwrittenOutputs } from "./unwritten-outputs.js";

export interface SanitizerOptions {
  readonly floatingPointChecks: boolean;
  readonly tolerateFindings: readonly FindingCode[];
}

export class Sanitizer implements RunObserver {
  /** The functions that checked WebAssembly imports. */
  readonly imports: WebAssembly.ModuleImports;
  readonly scripts: ScriptChecks;
  /** One for each image. */
  readonly #shadows: readonly Shadow[];
  readonly #rules: Rules;
  readonly #unwritten: UnwrittenOutputs;
  /** For each remote buffer, the shadows of the rows that the tiles have used. The host's own rows hold values. */
  readonly #remoteShadows = new Map<string, Map<number, Uint8Array>>();
  #runtime!: Runtime;
  #computeSet!: CompiledComputeSet;

  /** The runtime needs the imports, so it is made after the sanitizer, and then attached. `replica` is named in findings. */
  constructor(
    private readonly compiled: CompiledGraph,
    private readonly linked: Linked,
    private readonly options: SanitizerOptions,
    audience: Audience,
    replica: number | undefined,
  ) {
    this.#shadows = linked.layout.images.map((image) => new Shadow(image, linked.shadowOffset));
    this.#unwritten = new UnwrittenOutputs(this.#shadows, linked, compiled.debug, audience.warn);
    const log = new FaultLog(compiled, new Tolerance(options.tolerateFindings, audience, replica));
    this.#rules = new Rules(this.#shadows, log, compiled.debug, options.floatingPointChecks);
    this.imports = checkImports(this.#rules);
    this.scripts = new ScriptChecks(this.#rules);
  }

  attach(runtime: Runtime): void {
    this.#runtime = runtime;
    for (const [i, { bytes, words }] of runtime.images.entries())
      this.#shadows[i].attach(bytes, words, this.options.floatingPointChecks);
  }

  moved(moves: Moves): void {
    this.#runtime.move(moves, this.linked.shadowOffset, this.linked.shadowOffset);
  }

  written(transfer: LinkedTransfer, isDefined: boolean): void {
    this.#runtime.transfers.fill(transfer, isDefined ? DEFINED : 0, this.linked.shadowOffset);
  }

  leaving(transfer: LinkedTransfer, shadows: Uint8Array): void {
    this.#runtime.transfers.read(transfer, shadows, this.linked.shadowOffset);
    this.#unwritten.leave(shadows);
  }

  arrived(transfer: LinkedTransfer, shadows: Uint8Array): void {
    this.#unwritten.arrive(shadows);
    this.#runtime.transfers.write(transfer, shadows, this.linked.shadowOffset);
  }

  copiedRemote(handle: string, rows: readonly number[], rowBytes: number, step: LinkedStep): void {
    const known = getOrCreate(this.#remoteShadows, handle, () => new Map<number, Uint8Array>());
    const shadows = rows.map((row) => getOrCreate(known, row, () => new Uint8Array(rowBytes).fill(DEFINED)));
    copyRows(this.#runtime, step, shadows, this.linked.shadowOffset);
  }

  wroteRemote(handle: string, row: number): void {
    this.#remoteShadows.get(handle)?.delete(row);
  }

  readRemote(handle: string, row: number): void {
    const shadows = this.#remoteShadows.get(handle)?.get(row);
    const buffer = this.compiled.host.remoteBuffers.get(handle);
    if (!this.#unwritten.isAny || !shadows || !buffer) return;
    this.#unwritten.reachHost(
      `a row of the remote buffer ${show(handle)}`,
      shadows,
      typeNamed(buffer.type).size,
    );
  }

  sent(transfer: LinkedTransfer, what: string): void {
    if (!this.#unwritten.isAny) return;
    const shadows = this.#runtime.transfers.read(transfer, undefined, this.linked.shadowOffset);
    this.#unwritten.reachHost(what, shadows, transfer.type.size);
  }

  branch(step: Step): void {
    const [transfer] = step.fromTiles;
    const predicate = sourceOf(this.compiled.plan.copies, transfer, 0);
    const { layout } = this.linked;
    const shadow = this.#shadows[layout.imageOf(predicate.piece).index];
    if (shadow.findUndefined(layout.addressOf(predicate.piece) + predicate.byte, transfer.bytes) >= 0)
      this.#rules.log.tolerance.judge([describeBranch(this.compiled, step, predicate)]);
  }

  computeSet(computeSet: CompiledComputeSet, run: () => void): void {
    this.#computeSet = computeSet;
    const groups = this.linked.computeSets[computeSet.id].vertices;
    try {
      run();
    } catch (error) {
      for (const records of groups) this.#unwritten.abandon(records);
      // A vertex that fails after a fault most likely fails because of it.
      this.scripts.expire();
      this.#rules.sync();
      this.#rules.log.settle();
      const { cause } = error as Error;
      throw cause instanceof SanitizerError ? cause : error;
    }
    for (const records of groups) this.#unwritten.after(computeSet, records);
    // An overflow is a finding then, and needs no warning beside that.
    if (this.options.floatingPointChecks)
      for (const { bytes } of this.#runtime.images) bytes[SUSPECTS.halfOverflow] = 0;
    this.#rules.log.settle();
  }

  group(records: VertexRecords): void {
    this.#unwritten.before(records);
    this.#rules.beginGroup(this.#computeSet, records);
  }
}
