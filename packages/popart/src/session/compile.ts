/** Gets a loaded program for one set of shapes and of values that decide shapes: from the cache, or by compiling. */

import { Engine, PoplarError } from "@emu/poplar";
import { digestOf, product, readEngineOptions, show } from "@emu/poplar/internal";
import type { Feed } from "../analyse/analysis.js";
import type { ModelGraph } from "../ir/model.js";
import { allTypedNodes, type TypedGraph, tensorsReadBy } from "../ir/typed.js";
import { feedHandle, variableHandle } from "../lower/placement.js";
import { isRandomOp } from "../registry.js";
import { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { identityOf } from "../training/optimizers/optimizer.js";
import { type CompiledModel, EngineCache } from "./cache/engine-cache.js";
import { Compilation } from "./compilation.js";
import { leadingDims } from "./io/data-flow.js";
import { syntheticData } from "./io/synthetic.js";
import type { Settings } from "./settings.js";
import { type Analysed, ModelStages, type Provenance } from "./stages.js";
import { deviceArrayOf } from "./weights/variable-store.js";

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
  readonly #stages: ModelStages;
  readonly #cache: EngineCache | undefined;

  constructor(
    private readonly given: ModelGraph,
    private readonly settings: Settings,
    private readonly provenance: Provenance,
  ) {
    this.#stages = new ModelStages(given, settings, provenance);
    this.#cache = this.#openCache();
  }

  /** The initializers that are a training step's variables. */
  get weightIds(): ReadonlySet<string> {
    return this.#stages.steps?.weightIds ?? new Set();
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
    const { graph, anchors, variables, tensors } = this.#stages.analyse(feeds, () => {});
    const draws = this.#stages.hasCustomOps || allTypedNodes(graph.nodes).some(({ op }) => isRandomOp(op));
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
        this.#stages.report(100);
        return load(compiled, variables);
      });

    // Only the analysis can say which feeds decide a shape. Mostly none does, and then a hit for inference needs no analysis.
    const early = !this.#stages.steps && fromCache([]);
    if (early) return early;
    const warnings = new Set<string>();
    const warn = (message: string): void => {
      warnings.add(message);
      this.settings.warn(message);
    };
    const analysed = this.#stages.analyse(feeds, warn);
    if (hasDoubles(analysed.graph)) warn("The IPU has no double: float64 tensors are computed in float32.");
    const late = (decisive.size > 0 || this.#stages.steps) && fromCache(analysed.variables);
    if (late) return late;

    const executable = this.#stages.compile(feeds, analysed, warn);
    const compiled = { executable, anchors: analysed.anchors, warnings: [...warnings] };
    this.#cache?.save(signature, options, compiled);
    return load(compiled, analysed.variables);
  }

  #openCache(): EngineCache | undefined {
    const { cache, replication, dataFlow, pipelining, planOptions, outlineThreshold, switches, training } =
      this.settings;
    if (!cache) return undefined;
    if (this.#stages.hasCustomOps) {
      cache.warn(
        "A model with a custom operator is not cached, since the cache could not tell when the operator's code changes.",
      );
      return undefined;
    }
    const { fingerprint, location } = this.provenance;
    const step = training && {
      ...training,
      optimizer: identityOf(training.optimizer),
      outputs: this.#stages.outputs,
    };
    const options = [
      replication,
      dataFlow,
      this.#stages.mode,
      pipelining,
      planOptions,
      outlineThreshold,
      switches,
      step,
      this.settings.popartRules,
      this.settings.synthetic,
    ];
    return new EngineCache(cache, [this.#stages.model, fingerprint, location, options]);
  }
}
