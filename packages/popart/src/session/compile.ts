/** Takes a model through PopART's stages and Poplar's compiler, for one set of shapes and of values that decide shapes. */
import {
  compileGraph,
  type DebugInfo,
  Engine,
  type Executable,
  type Graph,
  OutOfMemoryError,
  PoplarError,
  type SourceLocation,
} from "@emu/poplar";
import { digestOf, product, readEngineOptions, show } from "@emu/poplar/internal";
import { Analysis, type Feed } from "../analyse/analysis.js";
import { type ModelGraph, undeclared } from "../ir/model.js";
import { withPopartRules } from "../ir/popart-rules.js";
import { prune } from "../ir/prune.js";
import { allTypedNodes, type TypedGraph, tensorsReadBy } from "../ir/typed.js";
import { allNodes } from "../ir/walk.js";
import { DebugTrail } from "../lower/debug-trail.js";
import { Lowering } from "../lower/lowering.js";
import { feedHandle, graphOfIpu, variableHandle } from "../lower/placement.js";
import { findCustomGradient, findDefinition, isRandomOp } from "../registry.js";
import { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { identityOf } from "../training/optimizers/optimizer.js";
import { StepBuilder, type TrainingStep } from "../training/step.js";
import type { Transform } from "../transforms/patch.js";
import { transformed } from "../transforms/pipeline.js";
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
import { type CompiledModel, EngineCache } from "./cache/engine-cache.js";
import { Compilation } from "./compilation.js";
import { type Anchor, anchorsOf } from "./io/anchors.js";
import { leadingDims } from "./io/data-flow.js";
import { stepProgram } from "./io/step-program.js";
import { syntheticData } from "./io/synthetic.js";
import { warnOfBadNodeOptions, withStridedGroups } from "./node-options.js";
import type { Settings, VirtualGraphMode } from "./options.js";
import { depthOf, pipelinedOr } from "./pipelining.js";
import { findRemedies, sessionAdvice } from "./remedies.js";
import { replicatedGraph } from "./replication.js";
import { deviceArrayOf } from "./weights/variable-store.js";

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

interface Analysed {
  readonly analysis: Analysis;
  readonly tensors: ReadonlyMap<string, ModelTensor>;
  readonly graph: TypedGraph;
  readonly anchors: readonly Anchor[];
  readonly variables: TrainingStep["variables"];
}

/** What is known of a step before it is compiled. */
export interface Rehearsal extends Pick<Analysed, "anchors" | "variables"> {
  /** Each of the model's tensors that the step needs. */
  readonly tensors: ReadonlyMap<string, ModelTensor>;
  /** Whether an operator may draw random numbers. */
  readonly draws: boolean;
}

/** One batch of an input. If a shape asks for its elements, `decisive` gets the whole step's. */
function feedOf(
  name: string,
  input: ModelTensor,
  lead: readonly number[],
  decisive: Map<string, Literal>,
): Feed {
  const dims = input.dims.slice(lead.length);
  const elements = (): Literal => {
    if (!(input instanceof Literal))
      throw new PoplarError(
        "needs-feed",
        `The input ${show(name)} decides a shape, so the model compiles only once it is fed.`,
      );
    const bytes = new Uint8Array(input.bytes);
    const first = bytes.subarray(0, bytes.length / product(lead));
    if (bytes.some((byte, i) => byte !== first[i % first.length]))
      throw new PoplarError(
        "data-dependent-shape",
        `The input ${show(name)} decides a shape, so it must be the same in every batch of a step, on every replica.`,
      );
    decisive.set(name, new Literal(input.type, input.dims, bytes));
    return new Literal(input.type, dims, first);
  };
  return { name, type: input.type, dims, elements };
}

function hasDoubles({ nodes, outputs }: TypedGraph): boolean {
  return [...allTypedNodes(nodes).flatMap(tensorsReadBy), ...outputs].some(({ type }) => type === "float64");
}

/** Compiles a session's model, as often as its feeds change. */
export class ModelCompiler {
  readonly #model: ModelGraph;
  /** The ways to give nodes to IPUs, best first. A stage, or even one layer, may be too large for one IPU. */
  readonly #shardings: readonly Sharding[];
  readonly #mode: VirtualGraphMode;
  readonly #hasCustomOps: boolean;
  readonly #cache: EngineCache | undefined;
  readonly #steps: StepBuilder | undefined;
  /** What a step returns. */
  readonly #outputs: ModelGraph["outputs"];

  constructor(
    private readonly given: ModelGraph,
    private readonly settings: Settings,
    private readonly provenance: Provenance,
  ) {
    warnOfBadNodeOptions(given, settings.warn);
    const ruled = settings.popartRules ? withPopartRules(given) : given;
    const model = settings.stridedGroups ? withStridedGroups(ruled) : ruled;
    const isAnnotated = allNodes(model).some((node) => node.ipu !== undefined);
    const mode = settings.virtualGraphMode ?? (isAnnotated ? "Manual" : "Auto");
    this.#mode = mode;
    const isStaged = mode === "Auto" && settings.target.getNumIPUs() > 1;
    this.#shardings =
      mode === "Manual" ? [asAnnotated] : isStaged ? [byWeights, shareAllIpus] : [shareAllIpus];
    this.#outputs = model.outputs;
    this.#steps = settings.training && new StepBuilder(model, settings.training);
    const needed = this.#steps?.forward ?? prune(model);
    this.#model = mode === "Manual" ? completeAnnotations(needed) : needed;
    this.#hasCustomOps = allNodes(this.#model).some(
      (node) => findDefinition(node)?.custom || (this.#steps && findCustomGradient(node)),
    );
    this.#cache = this.#openCache();
  }

  /** The initializers that are a training step's variables. */
  get weightIds(): ReadonlySet<string> {
    return this.#steps?.weightIds ?? new Set();
  }

  get initializers(): ModelGraph["initializers"] {
    return this.given.initializers;
  }

  /** A compiler of the same model, with other values for some initializers. */
  withInitializers(values: ModelGraph["initializers"]): ModelCompiler {
    const { given, settings, provenance } = this;
    const fingerprint =
      provenance.fingerprint &&
      digestOf(provenance.fingerprint, ...[...values].flatMap(([name, { bytes }]) => [name, bytes]));
    const initializers = new Map([...given.initializers, ...values]);
    return new ModelCompiler({ ...given, initializers }, settings, { ...provenance, fingerprint });
  }

  /** Goes as far as a typed graph. */
  rehearse(inputs: ReadonlyMap<string, ModelTensor>): Rehearsal {
    const feeds = this.#feedsOf(inputs, new Map());
    const { graph, anchors, variables, tensors } = this.#analyse(feeds, this.#shardings[0], () => {});
    const draws = this.#hasCustomOps || allTypedNodes(graph.nodes).some(({ op }) => isRandomOp(op));
    return { anchors, variables, tensors, draws };
  }

  #feedsOf(inputs: ReadonlyMap<string, ModelTensor>, decisive: Map<string, Literal>): Feed[] {
    const { batching, synthetic } = this.settings;
    return [...inputs].map(([name, input]) => {
      const feed = feedOf(name, input, leadingDims(batching), decisive);
      return synthetic === "Off"
        ? feed
        : { ...feed, isVariable: true, elements: () => syntheticData(synthetic, feed) };
    });
  }

  /** `inputs` has the types and shapes of a step's feeds; an input that is a literal has its elements too. */
  compile(inputs: ReadonlyMap<string, ModelTensor>, seed: number): Compilation {
    const { engineOptions } = this.settings;
    const decisive = new Map<string, Literal>();
    const feeds = this.#feedsOf(inputs, decisive);
    const signature = {
      inputs: new Map([...inputs].map(([name, { type, dims }]) => [name, { type, dims }])),
      decisive,
    };
    // Every option is given, so that none is left over from the session that filled the cache.
    const options = readEngineOptions(engineOptions, { "prng.seed": seed });
    const load = ({ executable, anchors }: CompiledModel, variables: Analysed["variables"]): Compilation => {
      const streamed = [...inputs.keys()].filter((name) => executable.hasStream(feedHandle(name)));
      const engine = new Engine(executable, options);
      for (const feed of feeds.filter(({ isVariable, dims }) => isVariable && product(dims) > 0))
        engine.writeTensor(
          variableHandle(feed.name),
          deviceArrayOf(feed.elements(), this.settings.batching.replicas),
        );
      return new Compilation(engine, anchors, signature, streamed, variables);
    };
    const fromCache = (variables: Analysed["variables"]): Compilation | undefined =>
      this.#cache?.open(signature, options, (compiled) => {
        for (const message of compiled.warnings) this.settings.warn(message);
        this.#report(100);
        return load(compiled, variables);
      });

    // Only the analysis can say which feeds decide a shape. Mostly none does, and then a hit for inference needs no analysis.
    const early = !this.#steps && fromCache([]);
    if (early) return early;
    const warnings = new Set<string>();
    const warn = (message: string): void => {
      warnings.add(message);
      this.settings.warn(message);
    };
    const analysed = this.#analyse(feeds, this.#shardings[0], warn);
    if (hasDoubles(analysed.graph)) warn("The IPU has no double: float64 tensors are computed in float32.");
    const late = (decisive.size > 0 || this.#steps) && fromCache(analysed.variables);
    if (late) return late;

    const executable = this.#compileStep(feeds, analysed, warn);
    const compiled = { executable, anchors: analysed.anchors, warnings: [...warnings] };
    this.#cache?.save(signature, options, compiled);
    return load(compiled, analysed.variables);
  }

  #analyse(
    feeds: readonly Feed[],
    sharding: Sharding,
    onWarning: Settings["warn"],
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
      isTraining: this.#steps !== undefined,
      onWarning,
      locate: (node) => calls.get(node.origin)?.location ?? location,
    });
    const fed = new Set(feeds.map(({ name }) => name));
    const model = {
      ...this.#model,
      inputs: feeds.map(({ name }) => undeclared(name)),
      initializers: new Map([...this.#model.initializers].filter(([name]) => !fed.has(name))),
    };
    // A node's gradient goes on the node's IPU, so training shards first.
    const step = this.#steps?.build(analysis, model, feeds, toIpus, onWarning);
    const graph = step?.graph ?? analysis.analyseModel(model, feeds);
    const anchors = anchorsOf(this.#outputs, graph, this.settings);
    return { analysis, tensors, graph, anchors, variables: step?.variables ?? [] };
  }

  /** The pipeline, if one is asked for and can be built; or else the plain step. */
  #compileStep(feeds: readonly Feed[], first: Analysed, warn: Settings["warn"]): Executable {
    const plain = (): Executable => this.#compileToFit(feeds, first, warn);
    return this.settings.pipelining
      ? pipelinedOr(() => this.#compilePipeline(feeds, first, warn), plain, this.#steps !== undefined, warn)
      : plain();
  }

  #compilePipeline(feeds: readonly Feed[], first: Analysed, warn: Settings["warn"]): Executable {
    const { target, batching } = this.settings;
    const depth = depthOf(batching, this.#steps !== undefined);
    const [sharding] = this.#shardings;
    const toStages = stageForward(sharding, target.getNumIPUs());
    // What is recomputed follows the stages, so a training step is built again.
    const analysed = this.#steps ? this.#analyse(feeds, sharding, warn, toStages) : first;
    return this.#compileForms(analysed, this.#steps ? stageStep : toStages, (form) =>
      withPipeline(form, depth),
    );
  }

  /** The first sharding that fits the tiles. */
  #compileToFit(feeds: readonly Feed[], first: Analysed, warn: Settings["warn"]): Executable {
    const { target, planOptions, hooks } = this.settings;
    let refusal: OutOfMemoryError | undefined;
    for (const [i, sharding] of this.#shardings.entries()) {
      // A user's operator may make other shapes on other tiles, and a training step has its IPUs already.
      const isAnalysed = i === 0 || !(this.#hasCustomOps || this.#steps);
      const analysed = isAnalysed ? first : this.#analyse(feeds, sharding, warn);
      try {
        return this.#compileForms(analysed, this.#steps ? () => {} : shard(sharding, target.getNumIPUs()));
      } catch (error) {
        if (!(error instanceof OutOfMemoryError)) throw error;
        refusal = error;
      }
    }
    const isPlaced = this.#mode === "Manual";
    const attempt = {
      graph: first.graph,
      declared: this.#model.inputs,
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
    const passes = lowering.lowerModel(model, (done) => this.#report((GROWING * done) / model.nodes.length));
    const step = stepProgram({
      model,
      lowering,
      passes,
      anchors,
      batching,
      trains: this.#steps !== undefined,
      sendsUpdated: this.settings.popartRules,
    });
    return compileGraph(graph, step, engineOptions, (done, total) =>
      this.#report(GROWING + ((100 - GROWING) * done) / total),
    );
  }

  #newGraph(): Graph {
    const graph = replicatedGraph(this.settings.replication);
    graph.addCodelets(...this.settings.codelets);
    return graph;
  }

  #report(percent: number): void {
    this.settings.onProgress?.(Math.floor(percent), 100);
  }

  #openCache(): EngineCache | undefined {
    const { cache, replication, dataFlow, pipelining, planOptions, outlineThreshold, switches, training } =
      this.settings;
    if (!cache) return undefined;
    if (this.#hasCustomOps) {
      cache.warn(
        "A model with a custom operator is not cached, since the cache could not tell when the operator's code changes.",
      );
      return undefined;
    }
    const { fingerprint, location } = this.provenance;
    const step = training && {
      ...training,
      optimizer: identityOf(training.optimizer),
      outputs: this.#outputs,
    };
    const options = [
      replication,
      dataFlow,
      this.#mode,
      pipelining,
      planOptions,
      outlineThreshold,
      switches,
      step,
      this.settings.popartRules,
      this.settings.synthetic,
    ];
    return new EngineCache(cache, [this.#model, fingerprint, location, options]);
  }
}
