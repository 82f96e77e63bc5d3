/** Takes a model through PopART's stages and Poplar's compiler, to an executable that fits the tiles. */
import {
  compileGraph,
  type DebugInfo,
  type Executable,
  type Graph,
  OutOfMemoryError,
  type SourceLocation,
} from "@emu/poplar";
import { readEngineOptions } from "@emu/poplar/internal";
import { Analysis, type Feed } from "../analyse/analysis.js";
import { type ModelGraph, undeclared } from "../ir/model.js";
import { withPopartRules } from "../ir/popart-rules.js";
import { prune } from "../ir/prune.js";
import type { TypedGraph } from "../ir/typed.js";
import { allNodes } from "../ir/walk.js";
import { DebugTrail } from "../lower/debug-trail.js";
import { Lowering } from "../lower/lowering.js";
import { graphOfIpu } from "../lower/placement.js";
import { findCustomGradient, findDefinition } from "../registry.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { StepBuilder, type TrainingStep } from "../training/step.js";
import { transformed } from "../transforms/order.js";
import type { Transform } from "../transforms/patch.js";
import { withPipeline } from "../transforms/pipelining/routes.js";
import { stageForward } from "../transforms/pipelining/stages.js";
import { stageStep } from "../transforms/pipelining/training.js";
import {
  asAnnotated,
  byWeights,
  completeAnnotations,
  type Sharding,
  shard,
  shareAllIpus,
} from "../transforms/shard.js";
import { type Anchor, anchorsOf } from "./io/anchors.js";
import { stepProgram } from "./io/step-program.js";
import { warnOfBadNodeOptions, withStridedGroups } from "./node-options.js";
import type { VirtualGraphMode } from "./options.js";
import { depthOf, pipelinedOr } from "./pipelining.js";
import { findRemedies, sessionAdvice } from "./remedies.js";
import { replicatedGraph } from "./replication.js";
import type { Settings } from "./settings.js";

/** The percentage of compiling that growing the operators takes. */
const GROWING = 50;

/** Where a session's model and debug contexts come from. */
export interface Provenance {
  /** Of all the bytes that the model was read from, if the session has a cache. */
  readonly fingerprint: string | undefined;
  /** What the model's metadata says of the builder's calls. */
  readonly calls: ReadonlyMap<string, DebugInfo>;
  readonly location: SourceLocation;
}

export interface Analysed {
  readonly analysis: Analysis;
  readonly tensors: ReadonlyMap<string, ModelTensor>;
  readonly graph: TypedGraph;
  readonly anchors: readonly Anchor[];
  readonly variables: TrainingStep["variables"];
}

export class ModelStages {
  /** What a step needs of the model; for training, its forward pass. */
  readonly model: ModelGraph;
  /** The ways to give nodes to IPUs, best first. A stage, or even one layer, may be too large for one IPU. */
  readonly #shardings: readonly Sharding[];
  readonly mode: VirtualGraphMode;
  readonly hasCustomOps: boolean;
  readonly steps: StepBuilder | undefined;
  /** What a step returns. */
  readonly outputs: ModelGraph["outputs"];

  constructor(
    given: ModelGraph,
    private readonly settings: Settings,
    private readonly provenance: Provenance,
  ) {
    warnOfBadNodeOptions(given, settings.warn);
    const ruled = settings.popartRules ? withPopartRules(given) : given;
    const model = settings.stridedGroups ? withStridedGroups(ruled) : ruled;
    const isAnnotated = allNodes(model).some((node) => node.ipu !== undefined);
    const mode = settings.virtualGraphMode ?? (isAnnotated ? "Manual" : "Auto");
    this.mode = mode;
    const isStaged = mode === "Auto" && settings.target.getNumIPUs() > 1;
    this.#shardings =
      mode === "Manual" ? [asAnnotated] : isStaged ? [byWeights, shareAllIpus] : [shareAllIpus];
    this.outputs = model.outputs;
    this.steps = settings.training && new StepBuilder(model, settings.training);
    const needed = this.steps?.forward ?? prune(model);
    this.model = mode === "Manual" ? completeAnnotations(needed) : needed;
    this.hasCustomOps = allNodes(this.model).some(
      (node) => findDefinition(node)?.custom || (this.steps && findCustomGradient(node)),
    );
  }

  analyse(
    feeds: readonly Feed[],
    onWarning: Settings["warn"],
    sharding = this.#shardings[0],
    toIpus = shard(sharding, this.settings.target.getNumIPUs()),
  ): Analysed {
    const { engineOptions } = this.settings;
    const { calls, location } = this.provenance;
    const tensors = new Map<string, ModelTensor>();
    const analysis = new Analysis({
      onTensor: (name, { type, dims }) => tensors.set(name, { type, dims }),
      // The IPUs are all alike, so the first stands for whichever a node is given later.
      newCustomGraph: () => graphOfIpu(this.#newGraph(), sharding === shareAllIpus ? undefined : 0),
      countReplicas: () => this.settings.replication.total,
      halfOverflow: readEngineOptions(engineOptions).halfOverflow,
      isTraining: this.steps !== undefined,
      onWarning,
      locate: (node) => calls.get(node.origin)?.location ?? location,
    });
    const fed = new Set(feeds.map(({ name }) => name));
    const model = {
      ...this.model,
      inputs: feeds.map(({ name }) => undeclared(name)),
      initializers: new Map([...this.model.initializers].filter(([name]) => !fed.has(name))),
    };
    // A node's gradient goes on the node's IPU, so training shards first.
    const step = this.steps?.build(analysis, model, feeds, toIpus, onWarning);
    const graph = step?.graph ?? analysis.analyseModel(model, feeds);
    const anchors = anchorsOf(this.outputs, graph, this.settings);
    return { analysis, tensors, graph, anchors, variables: step?.variables ?? [] };
  }

  /** The pipeline, if one is asked for and can be built; or else the plain step. */
  compile(feeds: readonly Feed[], first: Analysed, warn: Settings["warn"]): Executable {
    const plain = (): Executable => this.#compileToFit(feeds, first, warn);
    return this.settings.pipelining
      ? pipelinedOr(() => this.#compilePipeline(feeds, first, warn), plain, this.steps !== undefined, warn)
      : plain();
  }

  #compilePipeline(feeds: readonly Feed[], first: Analysed, warn: Settings["warn"]): Executable {
    const { target, batching } = this.settings;
    const depth = depthOf(batching, this.steps !== undefined);
    const [sharding] = this.#shardings;
    const toStages = stageForward(sharding, target.getNumIPUs());
    // What is recomputed follows the stages, so a training step is built again.
    const analysed = this.steps ? this.analyse(feeds, warn, sharding, toStages) : first;
    return this.#compileForms(analysed, this.steps ? stageStep : toStages, (form) =>
      withPipeline(form, depth),
    );
  }

  /** The first sharding that fits the tiles. */
  #compileToFit(feeds: readonly Feed[], first: Analysed, warn: Settings["warn"]): Executable {
    const { target, planOptions, hooks } = this.settings;
    let refusal: OutOfMemoryError | undefined;
    for (const [i, sharding] of this.#shardings.entries()) {
      // A user's operator may make other shapes on other tiles, and a training step has its IPUs already.
      const isAnalysed = i === 0 || !(this.hasCustomOps || this.steps);
      const analysed = isAnalysed ? first : this.analyse(feeds, warn, sharding);
      try {
        return this.#compileForms(analysed, this.steps ? () => {} : shard(sharding, target.getNumIPUs()));
      } catch (error) {
        if (!(error instanceof OutOfMemoryError)) throw error;
        refusal = error;
      }
    }
    const isPlaced = this.mode === "Manual";
    const attempt = {
      graph: first.graph,
      declared: this.model.inputs,
      feeds,
      planOptions,
      isPlaced,
      replicas: this.settings.replication.local,
    };
    refusal?.advise((hooks.advise ?? sessionAdvice)(findRemedies(refusal, attempt)));
    throw refusal;
  }

  /** The first form that fits. Of the refusals the first is thrown, since the later forms are not what the user asked for. */
  #compileForms(
    { analysis, graph, anchors }: Analysed,
    toIpus: Transform,
    finish = (form: TypedGraph): TypedGraph => form,
  ): Executable {
    const { outlineThreshold, switches } = this.settings;
    let refusal: OutOfMemoryError | undefined;
    for (const form of transformed(graph, analysis, toIpus, outlineThreshold, switches)) {
      try {
        return this.#lowerAndCompile(finish(form), anchors);
      } catch (error) {
        if (!(error instanceof OutOfMemoryError)) throw error;
        refusal ??= error;
      }
    }
    throw refusal;
  }

  #lowerAndCompile(model: TypedGraph, anchors: readonly Anchor[]): Executable {
    const { batching, engineOptions, planOptions } = this.settings;
    const graph = this.#newGraph();
    // A loop of no turns, or a view that skips a weight, leaves variables that the user never asked for.
    graph.dropUnusedVariables();
    const lowering = new Lowering(
      graph,
      new DebugTrail(graph, this.provenance.calls, this.provenance.location),
      planOptions,
    );
    const passes = lowering.lowerModel(model, (done) => this.report((GROWING * done) / model.nodes.length));
    const step = stepProgram({
      model,
      lowering,
      passes,
      anchors,
      batching,
      trains: this.steps !== undefined,
      sendsUpdated: this.settings.popartRules,
    });
    return compileGraph(graph, step, engineOptions, (done, total) =>
      this.report(GROWING + ((100 - GROWING) * done) / total),
    );
  }

  #newGraph(): Graph {
    const graph = replicatedGraph(this.settings.replication);
    graph.addCodelets(...this.settings.codelets);
    return graph;
  }

  report(percent: number): void {
    this.settings.onProgress?.(Math.floor(percent), 100);
  }
}
