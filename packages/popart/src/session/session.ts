import { type DebugInfo, PoplarError, type Profile } from "@emu/poplar";
import { CallSite, checkInteger, checkShape, didYouMean, product, show } from "@emu/poplar/internal";
import { readCalls } from "../builder/debug-metadata.js";
import { type ModelGraph, undeclared, type ValueInfo } from "../ir/model.js";
import { allNodes, definedNames } from "../ir/walk.js";
import { readModel } from "../onnx/read.js";
import type { ModelTensor } from "../opx/devicex.js";
import { optimise } from "../passes/optimise.js";
import { shardByWeights, shardManually, shareAllIpus } from "../passes/shard.js";
import { checkSupported } from "../registry.js";
import { fromOnnxCode } from "../tensors/data-type.js";
import { type HostTensor, type HostTensorLike, toHostTensor, toLiteral } from "../tensors/host-tensor.js";
import { checkFits } from "../tensors/limits.js";
import { bytesOf, Literal } from "../tensors/literal.js";
import { toValueInfo } from "../tensors/tensor-info.js";
import { type Compilation, compileToFit } from "./compile.js";
import { PyStepIO } from "./data-flow.js";
import { FeedChecker, fixedInfo, type TensorDeclaration } from "./feeds.js";
import { type InferenceSessionOptions, parseSettings, type Settings } from "./options.js";

function declarationOf({ name, typeCode, dims }: ValueInfo): TensorDeclaration {
  return {
    name,
    type: typeCode === 0 ? undefined : fromOnnxCode(`The tensor ${show(name)}`, typeCode),
    dims,
  };
}

function checkNames(what: string, names: Iterable<string>, known: ReadonlySet<string>): void {
  for (const name of names)
    if (!known.has(name))
      throw new PoplarError(
        "unknown-tensor",
        `The model has no ${what} ${show(name)}.${didYouMean(name, known)}`,
      );
}

/** The model's graph with the session's input shapes, and with its anchors among the outputs. */
function applySettings(graph: ModelGraph, { inputShapeInfo, dataFlow, dims }: Settings): ModelGraph {
  checkNames("input", inputShapeInfo.keys(), new Set(graph.inputs.map(({ name }) => name)));
  checkNames("tensor to anchor called", dataFlow.anchors.keys(), definedNames(graph));
  const inputs = graph.inputs.map((input) => {
    const info = inputShapeInfo.get(input.name);
    return info ? toValueInfo(input.name, info) : input;
  });
  checkNames(
    "symbolic dim",
    dims.keys(),
    new Set(inputs.flatMap((input) => input.dims ?? []).filter((dim) => typeof dim === "string")),
  );
  const outputs = new Map(graph.outputs.map((output) => [output.name, output]));
  for (const name of dataFlow.anchors.keys()) if (!outputs.has(name)) outputs.set(name, undeclared(name));
  if (outputs.size === 0)
    throw new PoplarError(
      "invalid-model",
      "The model has no outputs. Call addOutputTensor, or anchor a tensor in a DataFlow.",
    );
  return { ...graph, inputs, outputs: [...outputs.values()] };
}

/** Runs an ONNX model on the emulated IPU. It compiles for the shapes that it is fed, and again when they change. */
export class InferenceSession {
  /** What `run` must be fed. */
  readonly inputs: readonly TensorDeclaration[];
  /** What `run` returns: the model's outputs, then the anchors. */
  readonly outputs: readonly TensorDeclaration[];
  readonly #site = new CallSite();
  readonly #calls: ReadonlyMap<string, DebugInfo>;
  readonly #feeds: FeedChecker;
  #settings: Settings;
  #cycles: number | undefined;
  #graph: ModelGraph | undefined;
  #compilation: Compilation | undefined;

  /** Reads and checks the model. One error lists every operator that is not supported. */
  constructor(options: InferenceSessionOptions) {
    this.#settings = parseSettings(options);
    const model = readModel(this.#settings.fnModel);
    checkSupported(model.graph);
    const graph = applySettings(model.graph, this.#settings);
    const inputs = graph.inputs.map(declarationOf);
    for (const { name, type, dims = [] } of inputs) {
      const least = checkShape(
        `The input ${show(name)}`,
        dims.map((dim) => (typeof dim === "number" ? Math.min(dim, Number.MAX_SAFE_INTEGER) : 1)),
      );
      if (type) checkFits({ type, dims: least });
    }
    const optional = inputs.filter(({ name }) => graph.initializers.has(name));
    this.inputs = inputs.filter(({ name }) => !graph.initializers.has(name));
    this.outputs = graph.outputs.map(declarationOf);
    this.#feeds = new FeedChecker(
      this.inputs,
      optional,
      this.#settings.dims,
      this.#settings.dataFlow.batchesPerStep,
    );
    this.#calls = readCalls(model.metadata, this.#settings.warn);
    this.#graph = graph;
  }

  get inputNames(): string[] {
    return this.inputs.map(({ name }) => name);
  }

  get outputNames(): string[] {
    return this.outputs.map(({ name }) => name);
  }

  /** Compiles for the declared shapes. If an input's value decides a shape, that waits for the first run. */
  prepareDevice(): void {
    try {
      this.#prepared();
    } catch (error) {
      if ((error as PoplarError).code !== "needs-feed") throw error;
    }
  }

  /** Does nothing: the weights are on the tiles once the model is compiled. */
  weightsFromHost(): void {}

  /** A zeroed host tensor for each output and anchor, for a `PyStepIO`. */
  initAnchorArrays(): Record<string, HostTensor> {
    const zeros = ({ type, dims }: ModelTensor): HostTensor =>
      toHostTensor(Literal.of(type, dims, product(dims) > 0 ? [0] : []));
    return Object.fromEntries(this.#prepared().anchors.map((anchor) => [anchor.name, zeros(anchor)]));
  }

  /** Runs one step, and returns a new host tensor for each output and anchor. A `PyStepIO`'s anchors get them too. */
  run(feeds: Readonly<Record<string, HostTensorLike>> | PyStepIO = {}): Record<string, HostTensor> {
    const checked = this.#feeds.check(
      feeds instanceof PyStepIO ? this.#feeds.withShapes(feeds.inputs) : feeds,
    );
    const compilation = this.#compilation?.matches(checked) ? this.#compilation : this.#compile(checked);
    const arrays = feeds instanceof PyStepIO ? this.#checkAnchorArrays(feeds, compilation) : [];
    const start = compilation.engine.getTimeStamp();
    const results = compilation.run(checked);
    this.#cycles = compilation.engine.getTimeStamp().cycles - start.cycles;
    for (const [name, bytes] of arrays) bytes.set((results.get(name) as Literal).bytes);
    return Object.fromEntries([...results].map(([name, literal]) => [name, toHostTensor(literal)]));
  }

  /** The estimated cycles of the last run. */
  getCycleCount(): number {
    if (this.#cycles !== undefined) return this.#cycles;
    throw new PoplarError("invalid-argument", "getCycleCount counts the last run, but there has been none.");
  }

  /** Seeds the tiles' generators, which stochastic rounding and custom operators draw from. The next run compiles. */
  setRandomSeed(seed: number): void {
    checkInteger("setRandomSeed's seed", seed, 0, Number.MAX_SAFE_INTEGER);
    const engineOptions = { ...this.#settings.engineOptions, "prng.seed": seed };
    this.#settings = { ...this.#settings, engineOptions };
    this.#discard();
  }

  /** The profile of the program that was compiled last, with the cycles of its runs. */
  getProfile(): Profile {
    return this.#prepared().engine.getProfile();
  }

  /** Frees the tiles' memory and the weights. The session cannot be used again. */
  dispose(): void {
    this.#discard();
    this.#graph = undefined;
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #discard(): void {
    this.#compilation?.engine.dispose();
    this.#compilation = undefined;
  }

  #prepared(): Compilation {
    if (this.#compilation) return this.#compilation;
    const batches = this.#settings.dataFlow.batchesPerStep;
    const infos = this.inputs.map((input): [string, ModelTensor] => {
      const { type, dims } = fixedInfo(input, this.#settings.dims);
      return [input.name, { type, dims: batches > 1 ? [batches, ...dims] : dims }];
    });
    return this.#compile(new Map(infos));
  }

  #compile(inputs: ReadonlyMap<string, ModelTensor>): Compilation {
    if (!this.#graph) throw new PoplarError("disposed", "The session is disposed. Make a new one.");
    this.#discard();
    const graph = optimise({
      ...this.#graph,
      inputs: this.#graph.inputs.filter(({ name }) => inputs.has(name)),
      initializers: new Map([...this.#graph.initializers].filter(([name]) => !inputs.has(name))),
    });
    const provenance = { calls: this.#calls, location: this.#site.location };
    const compile = (placed: ModelGraph): Compilation => {
      this.#compilation = compileToFit(placed, inputs, this.#settings, provenance);
      return this.#compilation;
    };
    const numIPUs = this.#settings.target.getNumIPUs();
    const isAnnotated = allNodes(this.#graph).some((node) => node.ipu !== undefined);
    const mode = this.#settings.virtualGraphMode ?? (isAnnotated ? "Manual" : "Auto");
    if (mode === "Manual") return compile(shardManually(graph, numIPUs));
    if (mode === "Off" || numIPUs === 1) return compile(shareAllIpus(graph));
    try {
      return compile(shardByWeights(graph, numIPUs));
    } catch (error) {
      // A stage, or even one layer, is too large for an IPU.
      if ((error as PoplarError).code !== "out-of-memory") throw error;
      return compile(shareAllIpus(graph));
    }
  }

  /** The memory of each of the step's anchor arrays. */
  #checkAnchorArrays({ anchors }: PyStepIO, compilation: Compilation): [string, Uint8Array][] {
    checkNames("anchor", Object.keys(anchors ?? {}), new Set(this.outputNames));
    return compilation.anchors
      .filter(({ name }) => Object.hasOwn(anchors ?? {}, name))
      .map(({ name, type, dims }) => {
        const array = toLiteral(`The anchor array ${show(name)}`, anchors[name]);
        if (array.type === type && array.length === product(dims) && !Array.isArray(anchors[name].data))
          return [name, bytesOf(anchors[name].data as Uint8Array)];
        throw new PoplarError(
          "shape-mismatch",
          `The anchor array ${show(name)} must be a typed array of ${product(dims)} ${type}, but is ${array}. Use initAnchorArrays.`,
        );
      });
  }
}
