import { type Engine, PoplarError, type Profile } from "@emu/poplar";
import { CallSite, checkInteger, show } from "@emu/poplar/internal";
import { readCalls } from "../builder/debug-metadata.js";
import { checkNames } from "../ir/model.js";
import { checkSupported } from "../registry.js";
import { type HostTensor, type HostTensorLike, toHostTensor } from "../tensors/host-tensor.js";
import { type Literal, uniformLiteral } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { TensorInfo } from "../tensors/tensor-info.js";
import { TRAINING_FAULTS } from "../training/checks.js";
import type { Compilation } from "./compilation.js";
import { Compilations } from "./compilations.js";
import { ModelCompiler, type Rehearsal } from "./compile.js";
import { memoryOfArrays } from "./io/anchors.js";
import { leadingDims, PyStepIO } from "./io/data-flow.js";
import { FeedChecker, fixedInfo, type TensorDeclaration } from "./io/feeds.js";
import type { StepCallbacks } from "./io/step-callbacks.js";
import { applySettings, interfaceOf, neededOf, type SessionModel } from "./model.js";
import { broadcastValues } from "./replication.js";
import type { Settings } from "./settings.js";
import type { HostWeights } from "./weights/host-weights.js";

/** For free dimensions. A loss with an element for each sample is right at the first, and most windows fit the second. */
const STAND_IN_SIZES = [1, 64];

/** A seed of up to 64 bits. */
export function checkSeed(seed: number | bigint): bigint {
  if (typeof seed === "bigint" && BigInt.asUintN(64, seed) === seed) return seed;
  return BigInt(checkInteger("setRandomSeed's seed", seed as number, 0, Number.MAX_SAFE_INTEGER));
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
  readonly #compilations: Compilations;
  /** Every input that has no initializer, read or not. */
  readonly #declared: readonly TensorDeclaration[];
  /** At the declared shapes. */
  #rehearsal: Rehearsal | undefined;
  #cycles: number | undefined;

  /** @internal */
  protected constructor(settings: Settings, model: SessionModel) {
    this.#settings = settings;
    const graph = applySettings(settings.hooks.rewrite?.(model.graph) ?? model.graph, settings);
    const needed = neededOf(graph, settings);
    checkSupported(needed);
    for (const warning of model.warnings) settings.warn(warning);
    const { declared, optional, unread, outputs } = interfaceOf(graph, needed, settings);
    this.#declared = declared;
    this.inputs = declared.filter(({ name }) => !unread?.has(name));
    this.outputs = outputs;
    this.#feeds = new FeedChecker(this.inputs, optional, settings.dims, settings.batching, unread);
    const calls = readCalls(model.metadata, settings.warn);
    const provenance = { fingerprint: model.fingerprint, calls, location: new CallSite().location };
    const readings = model.atLastImports ? [graph, applySettings(model.atLastImports, settings)] : [graph];
    this.#compilations = new Compilations(
      readings.map((each) => new ModelCompiler(each, settings, provenance)),
      settings,
    );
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
    this.#compilations.setInitializers(values);
  }

  /** A zeroed host tensor for each output and anchor, for a `PyStepIO`. */
  initAnchorArrays(): Record<string, HostTensor> {
    const zeros = ({ type, dims }: ModelTensor): HostTensor => toHostTensor(uniformLiteral(type, dims, 0));
    const { anchors } = this.#compilations.latest ?? this.#rehearsal ?? this.#prepared();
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
    const compilation = this.#compilations.forFeeds(checked);
    const arrays = feeds instanceof PyStepIO ? memoryOfArrays(feeds.anchors ?? {}, compilation.anchors) : [];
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
    this.#compilations.setSeed(checkSeed(seed), this.#rehearsal?.draws ?? true);
  }

  /** The seed that was set last. */
  getRandomSeed(): bigint {
    return this.#compilations.seed;
  }

  /** The profile of the program that was compiled or run last, with the cycles of its runs. */
  getProfile(): Profile {
    return this.engine.getProfile();
  }

  /** Frees the tiles' memory and the weights. The session cannot be used again. */
  dispose(): void {
    this.#compilations.dispose();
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
    return this.#compilations.compiler;
  }

  #step<T>(compilation: Compilation, step: () => T): T {
    const start = compilation.engine.getTimeStamp();
    const result = this.around(compilation, step);
    this.#cycles = compilation.engine.getTimeStamp().cycles - start.cycles;
    return result;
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

  #prepared(): Compilation {
    return this.#compilations.latest ?? this.#compilations.add(this.#infosOf(this.inputs));
  }
}
