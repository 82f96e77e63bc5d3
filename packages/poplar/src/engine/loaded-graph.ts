import { getOrCreate } from "../base/memo.js";
import type { CompiledGraph } from "../compiler/compile.js";
import { type Linked, link } from "../compiler/link/link.js";
import type { Step } from "../compiler/lower/steps.js";
import { Counters } from "../profile/counters.js";
import { childrenOf, type HostAction } from "../program/node.js";
import { Sanitizer } from "../sanitizer/sanitizer.js";
import type { Executable } from "./executable.js";
import { HostLink } from "./host-link.js";
import type { Settings } from "./options.js";
import { Runner } from "./runner.js";
import { Runtime } from "./runtime.js";

function hostActionsOf(program: Step): HostAction[] {
  const steps = new Set([program]);
  for (const step of steps) for (const child of childrenOf<Step>(step)) steps.add(child);
  return [...steps].flatMap((step) => (step.kind === "host" ? [step.action] : []));
}

/** `bytes` over and over, to fill `length`. */
function repeated(bytes: Uint8Array, length: number): Uint8Array {
  if (bytes.length >= length) return bytes;
  const result = new Uint8Array(length);
  result.set(bytes);
  for (let filled = bytes.length; filled < length; filled *= 2) result.copyWithin(filled, 0, filled);
  return result;
}

/** An executable in tile memory, with all that running it takes. An engine drops this when it is disposed of. */
export class LoadedGraph {
  readonly compiled: CompiledGraph;
  readonly linked: Linked;
  readonly runtime: Runtime;
  readonly host: HostLink;
  readonly counters: Counters;
  readonly runner: Runner;
  readonly #hostActions = new Map<Step, HostAction[]>();

  constructor({ compiled, initialValues }: Executable, settings: Settings) {
    this.compiled = compiled;
    this.linked = link(compiled, !settings.check);
    const rounding = {
      halfOverflow: settings.halfOverflow,
      stochasticRounding: settings["prng.enableStochasticRounding"],
    };
    const sanitizer = settings.check
      ? new Sanitizer(compiled, this.linked.image, settings.floatingPointChecks)
      : undefined;
    this.runtime = new Runtime(compiled, this.linked, {
      threads: settings.threads,
      rounding,
      seed: settings["prng.seed"],
      watcher: sanitizer?.kernels,
    });
    sanitizer?.attach(this.runtime);
    this.host = new HostLink(compiled);
    this.counters = new Counters(compiled);
    this.runner = new Runner(
      compiled,
      this.linked,
      this.runtime,
      this.host,
      this.counters,
      settings.maxSteps,
      sanitizer,
    );
    for (const [i, transfer] of this.linked.initialValues.entries()) {
      if (transfer.bytes > 0) this.runner.write(transfer, repeated(initialValues[i], transfer.bytes));
    }
    if (this.linked.atLoad) this.runtime.move(this.linked.atLoad);
  }

  run(program: Step): void {
    for (const action of getOrCreate(this.#hostActions, program, () => hostActionsOf(program)))
      this.host.checkConnected(action);
    this.runner.run(program);
  }
}
