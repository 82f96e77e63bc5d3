import type { PoplarError } from "../base/errors.js";
import { getOrCreate } from "../base/memo.js";
import { type WarningCallback, warnOnce } from "../base/warnings.js";
import type { CompiledGraph, ExecutableParts } from "../compiled/compiled-graph.js";
import type { Plan } from "../compiled/plan.js";
import type { HostAction } from "../compiled/steps.js";
import { HostLink } from "../host/host-link.js";
import { type Linked, link } from "../link/link.js";
import { usableWholes } from "../link/wholes.js";
import { Counters } from "../profile/counters.js";
import { Runner } from "../runner/runner.js";
import { Runtime } from "../runtime/runtime.js";
import { Sanitizer } from "../sanitizer/sanitizer.js";
import { invalidExecutable } from "../saved/container.js";
import type { Settings } from "./options.js";
import { stackWarnings } from "./stack-warnings.js";

function hostActionsOf({ steps }: Plan, program: number): HostAction[] {
  const reached = new Set([steps[program]]);
  for (const { children } of reached) for (const child of children) reached.add(steps[child]);
  return [...reached].flatMap(({ operation }) => (operation.kind === "host" ? [operation.action] : []));
}

/** `bytes` over and over, to fill `length`. */
function repeated(bytes: Uint8Array, length: number): Uint8Array {
  if (bytes.length >= length) return bytes;
  const result = new Uint8Array(length);
  result.set(bytes);
  for (let filled = bytes.length; filled < length; filled *= 2) result.copyWithin(filled, 0, filled);
  return result;
}

function linkFor(
  { compiled, vertexTypes, wholes, needsWholes }: ExecutableParts,
  settings: Settings,
): Linked {
  if (settings.check) return link(compiled, vertexTypes, false);
  try {
    return link(
      compiled,
      vertexTypes,
      true,
      usableWholes(compiled, wholes, settings["prng.enableStochasticRounding"]),
    );
  } catch (error) {
    // Whole operands may pass the limit of the host's memory where each tile's share does not.
    if ((error as PoplarError).code !== "limit-exceeded") throw error;
    if (needsWholes) throw invalidExecutable("has only whole forms, which do not fit", error);
    return link(compiled, vertexTypes, true);
  }
}

/** An executable in tile memory, with all that running it takes. An engine drops this when it is disposed of. */
export class LoadedGraph {
  readonly compiled: CompiledGraph;
  readonly linked: Linked;
  readonly runtime: Runtime;
  readonly host: HostLink;
  readonly counters: Counters;
  readonly runner: Runner;
  readonly warn: WarningCallback;
  readonly #hostActions = new Map<number, HostAction[]>();

  constructor(parts: ExecutableParts, settings: Settings) {
    const { compiled, initialValues } = parts;
    this.compiled = compiled;
    this.warn = warnOnce(settings.onWarning);
    for (const warning of stackWarnings(compiled, settings["target.workerStackSizeInBytes"]))
      this.warn(warning);
    this.linked = linkFor(parts, settings);
    const rounding = {
      halfOverflow: settings.halfOverflow,
      stochasticRounding: settings["prng.enableStochasticRounding"],
    };
    const sanitizer = settings.check
      ? new Sanitizer(compiled, this.linked, settings, {
          keep: (findings) => this.counters.keep(findings),
          warn: this.warn,
        })
      : undefined;
    this.runtime = new Runtime(compiled, this.linked, {
      threads: settings.threads,
      backend: settings.check || parts.isFromFile ? "wasm" : settings.backend,
      rounding,
      seed: settings["prng.seed"],
      maxVertexCycles: settings.maxVertexCycles ?? Infinity,
      checks: sanitizer?.imports,
    });
    sanitizer?.attach(this.runtime);
    this.host = new HostLink(compiled.host, settings["exchange.enablePrefetch"]);
    this.counters = new Counters(compiled);
    this.runner = new Runner(
      compiled,
      this.linked,
      this.runtime,
      this.host,
      this.counters,
      settings.maxSteps,
      sanitizer,
      this.warn,
    );
    this.#load(initialValues);
    this.runtime.startTiming();
  }

  #load(values: Iterable<Uint8Array>): void {
    const { initialValues, loading } = this.linked;
    let next = 0;
    for (const bytes of values) {
      const [transfer, passage] = [initialValues[next], loading?.passages[next]];
      next++;
      if (transfer.bytes === 0) continue;
      const value = repeated(bytes, transfer.bytes);
      if (!passage) this.runner.write(transfer, value);
      else if ("to" in passage) this.runtime.transfers.put(value, passage.to);
      else {
        this.runtime.transfers.write(transfer, value, passage.base);
        this.runtime.move(passage.gathers, passage.base);
      }
    }
    for (const gathers of loading?.gathers ?? []) this.runtime.move(gathers);
  }

  run(program: number): void {
    for (const action of getOrCreate(this.#hostActions, program, () =>
      hostActionsOf(this.compiled.plan, program),
    ))
      this.host.checkConnected(action);
    this.runner.run(program);
  }
}
