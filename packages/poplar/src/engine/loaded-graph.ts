import { getOrCreate } from "../base/memo.js";
import { warnOnce } from "../base/warnings.js";
import type { CompiledGraph, ExecutableParts } from "../compiled/compiled-graph.js";
import type { Plan } from "../compiled/plan.js";
import type { HostAction } from "../compiled/steps.js";
import { SanitizerError } from "../debug/finding.js";
import { Connections } from "../host/connections.js";
import type { ReplicaLink } from "../host/host-link.js";
import { ImageOverflow } from "../link/image.js";
import type { Linked } from "../link/link.js";
import { Counters } from "../profile/counters.js";
import { localReplicas } from "../replicas/job.js";
import { Lockstep } from "../replicas/lockstep.js";
import { Runner } from "../runner/runner.js";
import { Runtime } from "../runtime/runtime.js";
import { Sanitizer } from "../sanitizer/sanitizer.js";
import type { Audience } from "../sanitizer/tolerance.js";
import { repeated } from "../target/host-data.js";
import { linkFor } from "./choose-link.js";
import { checkHostMemory, overflowError } from "./host-memory.js";
import type { Settings } from "./options.js";
import { stackWarnings } from "./stack-warnings.js";
import { Tenancy } from "./tenancy.js";

function hostActionsOf({ steps }: Plan, program: number): HostAction[] {
  const reached = new Set([steps[program]]);
  for (const { children } of reached) for (const child of children) reached.add(steps[child]);
  return [...reached].flatMap(({ operation }) => (operation.kind === "host" ? [operation.action] : []));
}

/** An executable in tile memory, with all that running it takes. An engine drops this when it is disposed of. */
export class LoadedGraph {
  readonly compiled: CompiledGraph;
  readonly linked: Linked;
  readonly connections: Connections;
  /** One for each replica of this process. They share the tables, and each has its own memory. */
  readonly runners: readonly Runner[];
  /** Of the replica that the profile follows, with the findings of all. */
  readonly counters: Counters;
  readonly tenancy: Tenancy;
  readonly #lockstep: Lockstep;
  readonly #hostActions = new Map<number, HostAction[]>();

  constructor(parts: ExecutableParts, settings: Settings) {
    const { compiled, initialValues } = parts;
    this.compiled = compiled;
    const local = localReplicas(compiled.replication);
    const warn = warnOnce(settings.onWarning);
    for (const warning of stackWarnings(compiled, settings["target.workerStackSizeInBytes"])) warn(warning);
    checkHostMemory(compiled, local, settings.check);
    this.tenancy = new Tenancy(compiled, warn);
    this.connections = new Connections(compiled.host, local.count, settings["exchange.enablePrefetch"], warn);
    const audience: Audience = { keep: (findings) => this.counters.keep(findings), warn, warned: new Set() };
    try {
      this.linked = linkFor(parts, settings);
      this.runners = this.connections.links.map((link, i) =>
        this.#newRunner(parts, settings, local.first + i, link, audience),
      );
    } catch (error) {
      throw error instanceof ImageOverflow ? overflowError(compiled, error) : error;
    }
    for (const { chunks } of this.linked.layout.images) chunks.length = 0;
    const profiled = (settings["profiler.replicaToProfile"] ?? local.first) - local.first;
    this.counters = (this.runners[profiled] ?? this.runners[0]).counters;
    this.#lockstep = new Lockstep(compiled, local, this.runners);
    this.#load(initialValues);
    for (const { runtime } of this.runners) runtime.startTiming();
  }

  run(program: number): void {
    const { plan } = this.compiled;
    const actions = getOrCreate(this.#hostActions, program, () =>
      hostActionsOf(plan, plan.programs[program]),
    );
    this.counters.countProgram(program);
    for (const action of actions) this.connections.checkConnected(action);
    this.tenancy.change();
    try {
      this.#lockstep.run(
        program,
        actions.some(({ kind }) => kind === "replicas"),
      );
    } catch (error) {
      this.connections.realign();
      if (error instanceof SanitizerError) this.counters.keep(error.findings);
      throw error;
    } finally {
      for (const { counters } of this.runners) counters.endRun();
    }
  }

  dispose(): void {
    for (const { runtime } of this.runners) runtime.dispose();
  }

  #newRunner(
    { isFromFile }: ExecutableParts,
    settings: Settings,
    replica: number,
    link: ReplicaLink,
    audience: Audience,
  ): Runner {
    const { compiled, linked } = this;
    const sanitizer = settings.check
      ? new Sanitizer(
          compiled,
          linked,
          settings,
          audience,
          compiled.replication.factor > 1 ? replica : undefined,
        )
      : undefined;
    const runtime = new Runtime(linked, {
      threads: settings.threads,
      backend: settings.check || isFromFile ? "wasm" : settings.backend,
      rounding: {
        halfOverflow: settings.halfOverflow,
        stochasticRounding: settings["prng.enableStochasticRounding"],
      },
      seed: settings["prng.seed"],
      tilesBefore: replica * compiled.allocation.bytesByTile.length,
      maxVertexCycles: settings.maxVertexCycles ?? Infinity,
      checks: sanitizer?.imports,
    });
    sanitizer?.attach(runtime);
    const counters = new Counters(compiled, replica);
    return new Runner(compiled, linked, runtime, link, counters, settings.maxSteps, sanitizer, audience.warn);
  }

  #load(values: Iterable<Uint8Array>): void {
    const { initialValues, loading } = this.linked;
    const indices = new Set(this.compiled.replication.indices);
    let next = 0;
    for (const bytes of values) {
      const [transfer, passage, isIndex] = [initialValues[next], loading?.passages[next], indices.has(next)];
      next++;
      if (transfer.bytes === 0) continue;
      const common = repeated(bytes, transfer.bytes);
      for (const runner of this.runners) {
        const { runtime, counters } = runner;
        const value = isIndex ? new Uint8Array(Uint32Array.of(counters.replica).buffer) : common;
        if (!passage) runner.write(transfer, value);
        else if ("to" in passage) runtime.transfers.put(value, passage.image, passage.to);
        else {
          runtime.transfers.write(transfer, value, passage.base);
          runtime.move(passage.gathers, passage.base);
        }
      }
    }
    for (const { runtime } of this.runners)
      for (const gathers of loading?.gathers ?? []) runtime.move(gathers);
  }
}
