import { PoplarError } from "@emu/poplar";
import { checkInstance, readEngineOptions, show, writeFileWhole } from "@emu/poplar/internal";
import type { ModelGraph } from "../ir/model.js";
import { prune } from "../ir/prune.js";
import { readCheckpointNotes, writeCheckpoint } from "../onnx/checkpoint.js";
import { readModel } from "../onnx/read.js";
import type { ModelSource, OpenModel } from "../onnx/source.js";
import { type HostTensor, type HostTensorLike, toHostTensor, toLiteral } from "../tensors/host-tensor.js";
import { bytesOf, Literal } from "../tensors/literal.js";
import { sameType, showType } from "../tensors/model-tensor.js";
import { checkOptimizerIds, checkWeightIds } from "../training/checks.js";
import { checkReplaces, Optimizer } from "../training/optimizers/optimizer.js";
import { SEED_NAME, seedLiteral } from "../training/seeding.js";
import type { StepSettings } from "../training/step.js";
import type { Compilation } from "./compilation.js";
import { PyWeightsIO } from "./data-flow.js";
import { parseSettings, type TrainingSessionOptions } from "./options.js";
import { broadcastValues } from "./replication.js";
import { checkSeed, readSessionModel, Session } from "./session.js";
import { VariableStore } from "./variable-store.js";

const STATE_NAME = /^(Accl[123]?|Step|RandomSeed)___/;

/** The initializers that an earlier training session added to the model. */
function stateIn(graph: ModelGraph): Map<string, Literal> {
  const used = prune(graph).initializers;
  return new Map([...graph.initializers].filter(([name]) => STATE_NAME.test(name) && !used.has(name)));
}

function copyOf(literal: Literal): Literal {
  return new Literal(literal.type, literal.dims, new Uint8Array(bytesOf(literal.storage())));
}

/** Trains an ONNX model on the emulated IPU. Each `run` is a forward pass, a backward pass and an update. */
export class TrainingSession extends Session {
  readonly #store: VariableStore;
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
    for (const id of this.#weightIds()) this.#store.set(id, model.graph.initializers.get(id) as Literal);
    checkOptimizerIds(optimizer, this.#weightIds());
    this.#restore(state, model.metadata);
    this.#store.learnOf(this.rehearse());
  }

  /** Does nothing: the host has the weights after every run. */
  weightsToHost(): void {}

  /**
   * A copy of each weight as it now is. With a `PyWeightsIO`, those that it names are read into its arrays, and it may
   * name the optimiser's state too.
   */
  readWeights(io?: PyWeightsIO): Record<string, HostTensor> {
    const ids =
      io === undefined
        ? [...this.#weightIds()]
        : this.#fill(checkInstance("readWeights' argument", io, PyWeightsIO));
    return Object.fromEntries(ids.map((id) => [id, toHostTensor(copyOf(this.#store.currentOf(id)))]));
  }

  /** Gives some of the weights, or of the optimiser's state, new values: all of them, or after an error none. */
  writeWeights(weights: Readonly<Record<string, HostTensorLike>> | PyWeightsIO): void {
    const given = weights instanceof PyWeightsIO ? weights.weights : weights;
    for (const [id, value] of this.#checked("writeWeights", given)) this.#store.set(id, copyOf(value));
  }

  /** Takes the weights, and any optimiser's state, of a model that differs from the session's only in those. */
  resetHostWeights(fnModel: ModelSource, ignoreWeightsInModelWithoutCorrespondingHostWeight = false): void {
    const { graph, metadata } = readModel(fnModel);
    const ids = this.#weightIds();
    const state = stateIn(graph);
    const isKnown = (id: string): boolean => state.has(id) || this.#initializerIds.has(id);
    const unknown = [...graph.initializers.keys()].filter((id) => !isKnown(id));
    if (!ignoreWeightsInModelWithoutCorrespondingHostWeight) checkWeightIds("resetHostWeights", unknown, ids);
    const weights = [...graph.initializers].filter(([id]) => ids.has(id));
    for (const [id, value] of weights) this.#checkLike("resetHostWeights", id, value);
    this.#restore(state, metadata);
    for (const [id, value] of weights) this.#store.set(id, value);
  }

  /** Gives every replica of every process the weights and the optimiser's state that `rootRank` reads. All must call it. */
  override broadcastWeights(rootRank = 0): void {
    for (const [id, value] of broadcastValues(this.#variables(), rootRank)) this.#store.set(id, value);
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
  override setRandomSeed(seed: number): void {
    this.#store.set(SEED_NAME, seedLiteral(checkSeed(seed)));
  }

  /** The model with its weights as they now are, and with the state from which a new session resumes. */
  getModelProto(): Uint8Array {
    const notes = { optimizer: this.#store.optimizer.method.stateKind };
    return writeCheckpoint(this.#file, this.#variables(), this.#savedStateIds, notes);
  }

  /** Writes `getModelProto()` to a file, whole or not at all. */
  modelToHost(path: string): void {
    if (typeof path !== "string")
      throw new PoplarError("invalid-argument", `modelToHost takes a file's path, not ${show(path)}.`);
    writeFileWhole(path, this.getModelProto());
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
    const weightIds = this.#weightIds();
    return new Map([...this.#store.stateIds(), ...weightIds].map((id) => [id, this.#store.currentOf(id)]));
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

  /** Returns the ids that it has read. */
  #fill({ weights }: PyWeightsIO): string[] {
    const ids = [...this.#checked("readWeights", weights).keys()];
    for (const id of ids) {
      const { data } = weights[id];
      if (!("buffer" in data))
        throw new PoplarError(
          "invalid-argument",
          `readWeights: the array for ${show(id)} must be a typed array.`,
        );
      bytesOf(data as Uint8Array).set(bytesOf(this.#store.currentOf(id).storage()));
    }
    return ids;
  }

  #checked(api: string, given: unknown): Map<string, Literal> {
    if (typeof given !== "object" || given === null || Symbol.iterator in given)
      throw new PoplarError(
        "invalid-argument",
        `${api} takes an object of host tensors by id, not ${show(given)}.`,
      );
    checkWeightIds(api, Object.keys(given), new Set([...this.#weightIds(), ...this.#store.stateIds()]));
    return new Map(
      Object.entries(given).map(([id, tensor]) => [
        id,
        this.#checkLike(api, id, toLiteral(`${api}: ${show(id)}`, tensor)),
      ]),
    );
  }

  #checkLike(api: string, id: string, given: Literal): Literal {
    const own = this.#store.currentOf(id);
    if (sameType(own, given)) return given;
    throw new PoplarError(
      own.type === given.type ? "shape-mismatch" : "type-mismatch",
      `${api}: ${show(id)} is ${showType(own)}, but is given ${showType(given)}.`,
    );
  }
}
