import { type Engine, PoplarError, type Profile } from "@emu/poplar";
import {
  CallSite,
  checkInteger,
  checkShape,
  didYouMean,
  product,
  readEngineOptions,
  show,
} from "@emu/poplar/internal";
import { readCalls } from "../builder/debug-metadata.js";
import { type ModelGraph, toValueInfo, undeclared, type ValueInfo } from "../ir/model.js";
import { prune } from "../ir/prune.js";
import { definedNames, readsOf } from "../ir/walk.js";
import { type ReadModel, readModel } from "../onnx/read.js";
import { checkSupported } from "../registry.js";
import { fromOnnxCode } from "../tensors/data-type.js";
import { type HostTensor, type HostTensorLike, toHostTensor, toLiteral } from "../tensors/host-tensor.js";
import { checkFits } from "../tensors/limits.js";
import { bytesOf, Literal, sameBytes } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { TensorInfo } from "../tensors/tensor-info.js";
import { TRAINING_FAULTS } from "../training/checks.js";
import { differentiatedBy } from "../training/step.js";
import type { Compilation } from "./compilation.js";
import { ModelCompiler, type Provenance, type Rehearsal } from "./compile.js";
import { leadingDims, PyStepIO } from "./data-flow.js";
import { FeedChecker, fixedInfo, type TensorDeclaration } from "./feeds.js";
import { Fingerprint } from "./fingerprint.js";
import type { HostWeights } from "./host-weights.js";
import type { Settings } from "./options.js";
import { broadcastValues } from "./replication.js";
import type { StepCallbacks } from "./step-callbacks.js";

/** Each compilation that is kept holds the weights in its own tile memory. */
const MAX_COMPILATIONS = 4;
/** From the seed of one program to the next: far from the seeds that users count through. */
const SEED_STRIDE = 0x9e3779b9;
/** For free dimensions. A loss with an element for each sample is right at the first, and most windows fit the second. */
const STAND_IN_SIZES = [1, 64];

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
function applySettings(
  graph: ModelGraph,
  { inputShapeInfo, dataFlow, dims, training, popartRules }: Settings,
): ModelGraph {
  const defined = definedNames(graph);
  checkNames("input", inputShapeInfo.keys(), new Set(graph.inputs.map(({ name }) => name)));
  const anchored = Array.from(
    dataFlow.anchors.keys(),
    (name) => (training && differentiatedBy(name, defined)) ?? name,
  );
  checkNames("loss called", training ? [training.loss] : [], defined);
  checkNames("tensor to anchor called", anchored, defined);
  // A weight that is trained cannot be fed too.
  const fed = graph.inputs.filter(({ name }) => !training || !graph.initializers.has(name));
  const inputs = fed.map((input) => {
    const info = inputShapeInfo.get(input.name);
    return info ? toValueInfo(input.name, info) : input;
  });
  checkNames(
    "symbolic dim",
    dims.keys(),
    new Set(inputs.flatMap((input) => input.dims ?? []).filter((dim) => typeof dim === "string")),
  );
  // PopART returns only anchors, in the types that it computes.
  const declared = !popartRules
    ? graph.outputs
    : training || anchored.length > 0
      ? []
      : graph.outputs.map(({ name }) => undeclared(name));
  const outputs = new Map(declared.map((output) => [output.name, output]));
  for (const name of dataFlow.anchors.keys()) if (!outputs.has(name)) outputs.set(name, undeclared(name));
  if (outputs.size === 0 && !training)
    throw new PoplarError(
      "invalid-model",
      "The model has no outputs. Call addOutputTensor, or anchor a tensor in a DataFlow.",
    );
  return { ...graph, inputs, outputs: [...outputs.values()] };
}

export function readSessionModel({ fnModel, cache }: Settings): ReadModel & Pick<Provenance, "fingerprint"> {
  const fingerprint = cache && new Fingerprint();
  return { ...readModel(fnModel, (bytes) => fingerprint?.add(bytes)), fingerprint: fingerprint?.finish() };
}

/** A seed of up to 64 bits. */
export function checkSeed(seed: number | bigint): bigint {
  if (typeof seed === "bigint" && BigInt.asUintN(64, seed) === seed) return seed;
  return BigInt(checkInteger("setRandomSeed's seed", seed as number, 0, Number.MAX_SAFE_INTEGER));
}

/** The graph that a step needs, of one with a session's settings. */
function neededOf(graph: ModelGraph, { training }: Settings): ModelGraph {
  const defined = definedNames(graph);
  const sources = graph.outputs.map(({ name }) => (training && differentiatedBy(name, defined)) ?? name);
  return prune({ ...graph, outputs: [...sources, ...(training ? [training.loss] : [])].map(undeclared) });
}

/** What the sessions share. A session compiles for each set of shapes that it is fed. */
export abstract class Session {
  /** What `run` must be fed. */
  readonly inputs: readonly TensorDeclaration[];
  /** What `run` returns: the model's outputs, then the anchors. */
  readonly outputs: readonly TensorDeclaration[];
  /** @internal */
  protected abstract readonly host: HostWeights;
  readonly #feeds: FeedChecker;
  readonly #settings: Settings;
  /** Every input that has no initializer, read or not. */
  readonly #declared: readonly TensorDeclaration[];
  /** At the declared shapes. */
  #rehearsal: Rehearsal | undefined;
  /** The seed as it was given, and that of the next program. */
  #givenSeed: bigint | undefined;
  #seed: number | undefined;
  #cycles: number | undefined;
  /** One; and a second where the model imports a domain twice, and may be meant as onnxruntime reads it. */
  #compilers: ModelCompiler[];
  /** The one that was used last comes first. */
  #compilations: Compilation[] = [];

  /** @internal */
  protected constructor(settings: Settings, model: ReturnType<typeof readSessionModel>) {
    this.#settings = settings;
    const graph = applySettings(settings.hooks.rewrite?.(model.graph) ?? model.graph, settings);
    const needed = neededOf(graph, settings);
    checkSupported(needed);
    for (const warning of model.warnings) this.#settings.warn(warning);
    const inputs = graph.inputs.map(declarationOf);
    for (const { name, type, dims = [] } of inputs) {
      const least = checkShape(
        `The input ${show(name)}`,
        dims.map((dim) => (typeof dim === "number" ? Math.min(dim, Number.MAX_SAFE_INTEGER) : 1)),
      );
      if (type) checkFits({ type, dims: least });
    }
    const read = new Set([...needed.nodes.flatMap(readsOf), ...needed.outputs.map(({ name }) => name)]);
    const unread = settings.popartRules
      ? new Set(inputs.flatMap(({ name }) => (read.has(name) ? [] : [name])))
      : undefined;
    const optional = inputs.filter(({ name }) => graph.initializers.has(name));
    this.#declared = inputs.filter(({ name }) => !graph.initializers.has(name));
    this.inputs = this.#declared.filter(({ name }) => !unread?.has(name));
    this.outputs = graph.outputs.map(declarationOf);
    this.#feeds = new FeedChecker(this.inputs, optional, this.#settings.dims, settings.batching, unread);
    const calls = readCalls(model.metadata, this.#settings.warn);
    const provenance = { fingerprint: model.fingerprint, calls, location: new CallSite().location };
    const readings = model.atLastImports
      ? [graph, applySettings(model.atLastImports, this.#settings)]
      : [graph];
    this.#compilers = readings.map((each) => new ModelCompiler(each, this.#settings, provenance));
    // PopART finds what is wrong with a model as it makes the session.
    if (settings.popartRules && readings.length === 1) {
      try {
        this.#rehearsed();
      } catch (error) {
        if (!["needs-feed", "unbound-dim"].includes((error as PoplarError).code)) throw error;
      }
    }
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

  /** With `popartRules`, gives the tiles the host's copy of the weights. Otherwise there is only one copy. */
  weightsFromHost(): void {
    this.host.toDevice();
  }

  /** With `popartRules`, gives the host's copy of the weights what the tiles have. */
  weightsToHost(): void {
    this.host.fromDevice();
  }

  /** Gives every process of a job the weights of the instance `rootRank`. All must call it. New weights compile again. */
  broadcastWeights(rootRank = 0): void {
    this.host.change(() => this.setInitializers(broadcastValues(this.compiler.initializers, rootRank)));
  }

  /** @internal The next run compiles, if any value is new. */
  protected setInitializers(values: ReadonlyMap<string, Literal>): void {
    const own = this.compiler.initializers;
    const changed = [...values].filter(
      ([name, { bytes }]) => !sameBytes(bytes, (own.get(name) as Literal).bytes),
    );
    if (changed.length > 0)
      this.#compilers = this.#compilers.map((compiler) => compiler.withInitializers(new Map(changed)));
    // Engines that exchange count their runs together, so all start afresh if any may.
    const { local, total } = this.#settings.replication;
    if (changed.length > 0 || total > local) this.#keepOnly(0);
  }

  /** A zeroed host tensor for each output and anchor, for a `PyStepIO`. */
  initAnchorArrays(): Record<string, HostTensor> {
    const zeros = ({ type, dims }: ModelTensor): HostTensor =>
      toHostTensor(Literal.of(type, dims, product(dims) > 0 ? [0] : []));
    const { anchors } = this.#compilations[0] ?? this.#rehearsal ?? this.#prepared();
    return Object.fromEntries(
      anchors.flatMap((anchor) => (anchor.shapeOf === undefined ? [[anchor.name, zeros(anchor)]] : [])),
    );
  }

  /** Runs one step, and returns a new host tensor for each output and anchor. A `PyStepIO`'s anchors get them too. */
  run(feeds: Readonly<Record<string, HostTensorLike>> | PyStepIO = {}): Record<string, HostTensor> {
    this.host.beforeRun();
    if (this.#settings.synthetic !== "Off") {
      const compilation = this.#prepared();
      this.#step(compilation, () => compilation.engine.run());
      return {};
    }
    const checked = this.#feeds.check(
      feeds instanceof PyStepIO ? this.#feeds.withShapes(feeds.inputs) : feeds,
    );
    const compilation = this.#compilations.find((each) => each.matches(checked)) ?? this.#compile(checked);
    this.#use(compilation);
    const arrays = feeds instanceof PyStepIO ? this.#checkAnchorArrays(feeds, compilation) : [];
    const results = this.#step(compilation, () => compilation.run(checked, arrays));
    return Object.fromEntries([...results].map(([name, literal]) => [name, toHostTensor(literal)]));
  }

  /** @internal Runs one step at the declared shapes. */
  runWith(callbacks: StepCallbacks): void {
    this.host.beforeRun();
    const compilation = this.#prepared();
    this.#step(compilation, () => compilation.runWith(callbacks, this.#settings.batching.replicas));
  }

  /** The type and the shape of a tensor or of an anchored gradient, in one micro-batch of the declared shapes. */
  getInfo(id: string): TensorInfo {
    const { type, dims } = this.infoOf(id);
    return new TensorInfo(type, dims);
  }

  /** The ids of the model's tensors that a step needs, and of the anchors. */
  getTensorIds(): string[] {
    return [...new Set([...this.#rehearsed().tensors.keys(), ...this.outputNames])];
  }

  /** @internal */
  infoOf(id: string): ModelTensor {
    const input = this.#declared.find(({ name }) => name === id);
    const declared = input ? fixedInfo(input, this.#settings.dims) : this.compiler.initializers.get(id);
    if (declared) return declared;
    const { anchors, tensors } = this.#rehearsed();
    const anchor = anchors.find(({ name }) => name === id);
    if (anchor) return { type: anchor.type, dims: anchor.dims.slice(anchor.dims.length - anchor.rank) };
    checkNames("tensor that a step needs called", [id], new Set(this.getTensorIds()));
    return tensors.get(id) as ModelTensor;
  }

  /** @internal The engine of the program that was compiled or run last. */
  get engine(): Engine {
    return this.#prepared().engine;
  }

  /** The estimated cycles of the last run. */
  getCycleCount(id = ""): number {
    if (id !== "")
      throw new PoplarError(
        "invalid-argument",
        `getCycleCount counts only whole runs, and has no counter ${show(id)}. Use getProfile.`,
      );
    if (this.#cycles !== undefined) return this.#cycles;
    throw new PoplarError("invalid-argument", "getCycleCount counts the last run, but there has been none.");
  }

  /** Seeds the tiles' generators, which random operators and stochastic rounding draw from. The next run compiles. */
  setRandomSeed(seed: number | bigint): void {
    this.#givenSeed = checkSeed(seed);
    this.#seed = Number(BigInt.asUintN(53, this.#givenSeed ^ (this.#givenSeed >> 53n)));
    const rounds = readEngineOptions(this.#settings.engineOptions)["prng.enableStochasticRounding"];
    if (rounds || (this.#rehearsal?.draws ?? true)) this.#keepOnly(0);
  }

  /** The seed that was set last. */
  getRandomSeed(): bigint {
    return this.#givenSeed ?? BigInt(readEngineOptions(this.#settings.engineOptions)["prng.seed"]);
  }

  /** The profile of the program that was compiled or run last, with the cycles of its runs. */
  getProfile(): Profile {
    return this.engine.getProfile();
  }

  /** Frees the tiles' memory and the weights. The session cannot be used again. */
  dispose(): void {
    this.#keepOnly(0);
    this.#compilers = [];
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** @internal What a session does around each step. */
  protected around<T>(_: Compilation, step: () => T): T {
    return step();
  }

  /** @internal */
  protected get compiler(): ModelCompiler {
    this.#checkOpen();
    return this.#compilers[0];
  }

  #step<T>(compilation: Compilation, step: () => T): T {
    const start = compilation.engine.getTimeStamp();
    const result = this.around(compilation, step);
    this.#cycles = compilation.engine.getTimeStamp().cycles - start.cycles;
    return result;
  }

  #checkOpen(): void {
    if (this.#compilers.length === 0)
      throw new PoplarError("disposed", "The session is disposed. Make a new one.");
  }

  /**
   * @internal Writes a training step without compiling it, to find what would be wrong at any size. Whatever else fails
   * is left to the first run, which has the real sizes.
   */
  protected rehearse(): Compilation["variables"] {
    if (this.#rehearsal) return this.#rehearsal.variables;
    for (const size of STAND_IN_SIZES) {
      const withSizes = ({ dims, ...input }: TensorDeclaration): TensorDeclaration => ({
        ...input,
        dims: dims?.map((dim) =>
          typeof dim === "number" ? dim : (this.#settings.dims.get(dim ?? "") ?? size),
        ),
      });
      try {
        return this.compiler.rehearse(this.#infosOf(this.inputs.map(withSizes))).variables;
      } catch (error) {
        if (!(error instanceof PoplarError) || TRAINING_FAULTS.includes(error.code)) throw error;
      }
    }
    return [];
  }

  #rehearsed(): Rehearsal {
    this.#rehearsal ??= this.compiler.rehearse(this.#infosOf(this.inputs));
    return this.#rehearsal;
  }

  #infosOf(inputs: readonly TensorDeclaration[]): Map<string, ModelTensor> {
    return new Map(
      inputs.map((input) => {
        const { type, dims } = fixedInfo(input, this.#settings.dims);
        return [input.name, { type, dims: [...leadingDims(this.#settings.batching), ...dims] }];
      }),
    );
  }

  #keepOnly(count: number): void {
    for (const { engine } of this.#compilations.splice(count)) engine.dispose();
  }

  #use(compilation: Compilation): void {
    this.#compilations = [compilation, ...this.#compilations.filter((other) => other !== compilation)];
  }

  #prepared(): Compilation {
    return this.#compilations[0] ?? this.#compile(this.#infosOf(this.inputs));
  }

  #compile(inputs: ReadonlyMap<string, ModelTensor>): Compilation {
    this.#checkOpen();
    this.#keepOnly(MAX_COMPILATIONS - 1);
    const seed = this.#seed ?? readEngineOptions(this.#settings.engineOptions)["prng.seed"];
    const compilation = this.#compileAnyReading(inputs, seed);
    // Each program has its own generators. With one seed, a decoder whose shapes grow would draw alike for every token.
    this.#seed = (seed + SEED_STRIDE) % Number.MAX_SAFE_INTEGER;
    this.#use(compilation);
    return compilation;
  }

  /** The first reading that compiles is the one for good. */
  #compileAnyReading(inputs: ReadonlyMap<string, ModelTensor>, seed: number): Compilation {
    let failure: PoplarError | undefined;
    for (const compiler of this.#compilers) {
      try {
        const compilation = compiler.compile(inputs, seed);
        if (failure)
          this.#settings.warn(
            `The model's last imports count after all, since it fails at the highest: ${failure.message}`,
          );
        this.#compilers = [compiler];
        return compilation;
      } catch (error) {
        if (!(error instanceof PoplarError) || error.code === "needs-feed") throw error;
        failure ??= error;
      }
    }
    throw failure;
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
