import { PoplarError } from "@emu/poplar";
import { readEngineOptions, show } from "@emu/poplar/internal";
import { readCheckpointNotes, writeCheckpoint } from "../onnx/checkpoint.js";
import { readModel } from "../onnx/read.js";
import type { ModelSource, OpenModel } from "../onnx/source.js";
import { type HostTensor, type HostTensorLike, toHostTensor } from "../tensors/host-tensor.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { checkOptimizerIds, checkWeightIds } from "../training/checks.js";
import { checkReplaces, Optimizer } from "../training/optimizers/optimizer.js";
import { SEED_NAME, seedLiteral } from "../training/seeding.js";
import type { StepSettings } from "../training/step.js";
import type { Compilation } from "./compilation.js";
import { PyWeightsIO } from "./io/data-flow.js";
import { readSessionModel } from "./model.js";
import type { TrainingSessionOptions } from "./options.js";
import { broadcastValues } from "./replication.js";
import { checkSeed, Session } from "./session.js";
import { parseSettings } from "./settings.js";
import { HostWeights } from "./weights/host-weights.js";
import { VariableStore } from "./weights/variable-store.js";
import { checkLike, copyOf, fillWeights, readGivenWeights, saveModel, stateIn } from "./weights/weights.js";

/** Trains an ONNX model on the emulated IPU. Each `run` is a forward pass, a backward pass and an update. */
export class TrainingSession extends Session {
  /** @internal */
  protected readonly host: HostWeights;
  readonly #store: VariableStore;
  /** With `popartRules`: the initializers that can be read and written even if they are not trained. */
  readonly #otherIds: readonly string[];
  readonly #file: OpenModel;
  readonly #savedStateIds: ReadonlySet<string>;
  readonly #initializerIds: ReadonlySet<string>;
  readonly #warn: (message: string) => void;

  /** Reads and checks the model. One error lists every operator between a weight and the loss that has no gradient. */
  constructor(options: TrainingSessionOptions) {
    const settings = parseSettings("TrainingSession", options);
    const model = readSessionModel(settings);
    super(settings, model);
    const { optimizer } = settings.training as StepSettings;
    this.#file = model.file;
    this.#warn = settings.warn;
    this.#initializerIds = new Set(model.graph.initializers.keys());
    this.#store = new VariableStore(
      optimizer,
      readEngineOptions(settings.engineOptions)["prng.seed"],
      settings.replication.local,
    );
    const state = stateIn(model.graph);
    this.#savedStateIds = new Set(state.keys());
    this.#otherIds = settings.popartRules ? [...this.#initializerIds].filter((id) => !state.has(id)) : [];
    this.host = new HostWeights(
      {
        // PopART's weightsFromHost restarts no random numbers.
        ids: () => [...this.#variableIds()].filter((id) => id !== SEED_NAME),
        get: (id) => copyOf(this.#store.currentOf(id)),
        set: (values) => this.#setVariables(values),
      },
      settings.popartRules,
    );
    for (const id of [...this.#weightIds(), ...this.#otherIds])
      this.#store.set(id, model.graph.initializers.get(id) as Literal);
    checkOptimizerIds(optimizer, this.#weightIds());
    this.#restore(state, model.metadata);
    this.#store.learnOf(this.rehearse());
  }

  /**
   * A copy of each weight as it now is. With a `PyWeightsIO`, those that it names are read into its arrays, and it may
   * name the optimiser's state too.
   */
  readWeights(io?: PyWeightsIO): Record<string, HostTensor> {
    const ids =
      io === undefined ? [...this.#weightIds()] : fillWeights(io, this.#variableIds(), this.host.get);
    return Object.fromEntries(ids.map((id) => [id, toHostTensor(copyOf(this.host.get(id)))]));
  }

  /** Gives some of the weights, or of the optimiser's state, new values: all of them, or after an error none. */
  writeWeights(weights: Readonly<Record<string, HostTensorLike>> | PyWeightsIO): void {
    const given = weights instanceof PyWeightsIO ? weights.weights : weights;
    const values = readGivenWeights("writeWeights", given, this.#variableIds(), this.#store.currentOf);
    this.host.set(new Map(Array.from(values, ([id, value]) => [id, copyOf(value)])));
  }

  /** Takes the weights, and any optimiser's state, of a model that differs from the session's only in those. */
  resetHostWeights(fnModel: ModelSource, ignoreWeightsInModelWithoutCorrespondingHostWeight = false): void {
    const { graph, metadata } = readModel(fnModel);
    const ids = new Set([...this.#weightIds(), ...this.#otherIds]);
    const state = stateIn(graph);
    const isKnown = (id: string): boolean => state.has(id) || this.#initializerIds.has(id);
    const unknown = [...graph.initializers.keys()].filter((id) => !isKnown(id));
    if (!ignoreWeightsInModelWithoutCorrespondingHostWeight) checkWeightIds("resetHostWeights", unknown, ids);
    const weights = [...graph.initializers].filter(([id]) => ids.has(id));
    for (const [id, value] of weights) checkLike("resetHostWeights", id, value, this.#store.currentOf(id));
    this.host.change(() => {
      this.#restore(state, metadata);
      this.#setVariables(new Map(weights));
    });
  }

  /** Gives every replica of every process the weights and the optimiser's state that `rootRank` reads. All must call it. */
  override broadcastWeights(rootRank = 0): void {
    this.host.change(() => this.#setVariables(broadcastValues(this.#variables(), rootRank)));
  }

  /** Goes on with other hyperparameters and the same state. Only values that are not const may differ. Nothing compiles. */
  updateOptimizerFromHost(optimizer: Optimizer): void {
    if (!(optimizer instanceof Optimizer))
      throw new PoplarError(
        "invalid-argument",
        `updateOptimizerFromHost takes an optimiser, not ${show(optimizer)}.`,
      );
    checkReplaces(this.#store.optimizer, optimizer.settings);
    this.#store.optimizer = optimizer.settings;
  }

  /** Restarts the random numbers of dropout and stochastic rounding. Nothing compiles. */
  override setRandomSeed(seed: number | bigint): void {
    this.#store.set(SEED_NAME, seedLiteral(checkSeed(seed)));
  }

  /** The seed of the next step: `setRandomSeed` of it repeats the random numbers from here on. */
  override getRandomSeed(): bigint {
    if (!this.#store.has(SEED_NAME)) return super.getRandomSeed();
    const [low, high] = this.#store.currentOf(SEED_NAME).numbers().map(BigInt);
    return low + (high << 32n);
  }

  /** The model with its weights as they now are, and with the state from which a new session resumes. */
  getModelProto(): Uint8Array {
    const notes = { optimizer: this.#store.optimizer.method.stateKind };
    return writeCheckpoint(this.#file, this.#variables(), this.#savedStateIds, notes);
  }

  /** Writes `getModelProto()` to a file, whole or not at all. */
  modelToHost(path: string): void {
    saveModel(path, () => this.getModelProto());
    this.host.fromDevice();
  }

  /** @internal The optimiser's state has its shapes too. */
  override infoOf(id: string): ModelTensor {
    return this.#variableIds().has(id) ? this.#store.currentOf(id) : super.infoOf(id);
  }

  override dispose(): void {
    super.dispose();
    this.#store.clear();
  }

  /** @internal */
  protected override around<T>({ engine, variables }: Compilation, step: () => T): T {
    return this.#store.run(engine, variables, step);
  }

  #weightIds(): ReadonlySet<string> {
    return this.compiler.weightIds;
  }

  /** The state and the weights, as they now are. */
  #variables(): Map<string, Literal> {
    const ids = [...this.#store.stateIds(), ...this.#weightIds(), ...this.#otherIds];
    return new Map(ids.map((id) => [id, this.#store.currentOf(id)]));
  }

  /** An initializer that is not trained is a constant of the program. */
  #setVariables(values: ReadonlyMap<string, Literal>): void {
    for (const [id, value] of values) this.#store.set(id, value);
    const constants = this.#otherIds.filter((id) => values.has(id) && !this.#weightIds().has(id));
    this.setInitializers(new Map(constants.map((id) => [id, values.get(id) as Literal])));
  }

  /** Another kind of optimiser gives the same names another meaning. */
  #restore(state: ReadonlyMap<string, Literal>, metadata: ReadonlyMap<string, string>): void {
    const { stateKind } = this.#store.optimizer.method;
    const saved = readCheckpointNotes(metadata)?.optimizer;
    const usable = [...state].filter(([id]) => id === SEED_NAME || (saved ?? stateKind) === stateKind);
    if (usable.length < state.size)
      this.#warn(
        `The model holds the state of the optimiser ${show(saved)}, so ${show(stateKind)} starts afresh.`,
      );
    this.#store.restore(new Map(usable), saved !== undefined);
  }

  #variableIds(): ReadonlySet<string> {
    return new Set([...this.#weightIds(), ...this.#otherIds, ...this.#store.stateIds()]);
  }
}
