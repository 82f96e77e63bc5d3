import { PoplarError, type Profile } from "@emu/poplar";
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
import { definedNames } from "../ir/walk.js";
import { readModel } from "../onnx/read.js";
import { checkSupported } from "../registry.js";
import { fromOnnxCode } from "../tensors/data-type.js";
import { type HostTensor, type HostTensorLike, toHostTensor, toLiteral } from "../tensors/host-tensor.js";
import { checkFits } from "../tensors/limits.js";
import { bytesOf, Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { Compilation } from "./compilation.js";
import { ModelCompiler } from "./compile.js";
import { PyStepIO } from "./data-flow.js";
import { FeedChecker, fixedInfo, type TensorDeclaration } from "./feeds.js";
import { Fingerprint } from "./fingerprint.js";
import { type InferenceSessionOptions, parseSettings, type Settings } from "./options.js";

/** Each compilation that is kept holds the weights in its own tile memory. */
const MAX_COMPILATIONS = 4;
/** From the seed of one program to the next: far from the seeds that users count through. */
const SEED_STRIDE = 0x9e3779b9;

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

/** Runs an ONNX model on the emulated IPU. A session compiles for each set of shapes that it is fed. */
export class InferenceSession {
  /** What `run` must be fed. */
  readonly inputs: readonly TensorDeclaration[];
  /** What `run` returns: the model's outputs, then the anchors. */
  readonly outputs: readonly TensorDeclaration[];
  readonly #feeds: FeedChecker;
  readonly #settings: Settings;
  #seed: number | undefined;
  #cycles: number | undefined;
  /** One; and a second where the model imports a domain twice, and may be meant as onnxruntime reads it. */
  #compilers: ModelCompiler[];
  /** The one that was used last comes first. */
  #compilations: Compilation[] = [];

  /** Reads and checks the model. One error lists every operator that an output needs, and that is not supported. */
  constructor(options: InferenceSessionOptions) {
    this.#settings = parseSettings(options);
    const fingerprint = this.#settings.cache && new Fingerprint();
    const model = readModel(this.#settings.fnModel, (bytes) => fingerprint?.add(bytes));
    const graph = applySettings(this.#settings.hooks.rewrite?.(model.graph) ?? model.graph, this.#settings);
    checkSupported(prune(graph));
    for (const warning of model.warnings) this.#settings.warn(warning);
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
    const calls = readCalls(model.metadata, this.#settings.warn);
    const provenance = { fingerprint: fingerprint?.finish(), calls, location: new CallSite().location };
    const readings = model.atLastImports
      ? [graph, applySettings(model.atLastImports, this.#settings)]
      : [graph];
    this.#compilers = readings.map((each) => new ModelCompiler(each, this.#settings, provenance));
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
    const compilation = this.#compilations.find((each) => each.matches(checked)) ?? this.#compile(checked);
    this.#use(compilation);
    const arrays = feeds instanceof PyStepIO ? this.#checkAnchorArrays(feeds, compilation) : [];
    const start = compilation.engine.getTimeStamp();
    const results = compilation.run(checked, arrays);
    this.#cycles = compilation.engine.getTimeStamp().cycles - start.cycles;
    return Object.fromEntries([...results].map(([name, literal]) => [name, toHostTensor(literal)]));
  }

  /** The estimated cycles of the last run. */
  getCycleCount(): number {
    if (this.#cycles !== undefined) return this.#cycles;
    throw new PoplarError("invalid-argument", "getCycleCount counts the last run, but there has been none.");
  }

  /** Seeds the tiles' generators, which random operators and stochastic rounding draw from. The next run compiles. */
  setRandomSeed(seed: number): void {
    this.#seed = checkInteger("setRandomSeed's seed", seed, 0, Number.MAX_SAFE_INTEGER);
    this.#keepOnly(0);
  }

  /** The profile of the program that was compiled or run last, with the cycles of its runs. */
  getProfile(): Profile {
    return this.#prepared().engine.getProfile();
  }

  /** Frees the tiles' memory and the weights. The session cannot be used again. */
  dispose(): void {
    this.#keepOnly(0);
    this.#compilers = [];
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #keepOnly(count: number): void {
    for (const { engine } of this.#compilations.splice(count)) engine.dispose();
  }

  #use(compilation: Compilation): void {
    this.#compilations = [compilation, ...this.#compilations.filter((other) => other !== compilation)];
  }

  #prepared(): Compilation {
    if (this.#compilations.length > 0) return this.#compilations[0];
    const batches = this.#settings.dataFlow.batchesPerStep;
    const infos = this.inputs.map((input): [string, ModelTensor] => {
      const { type, dims } = fixedInfo(input, this.#settings.dims);
      return [input.name, { type, dims: batches > 1 ? [batches, ...dims] : dims }];
    });
    return this.#compile(new Map(infos));
  }

  #compile(inputs: ReadonlyMap<string, ModelTensor>): Compilation {
    if (this.#compilers.length === 0)
      throw new PoplarError("disposed", "The session is disposed. Make a new one.");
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
