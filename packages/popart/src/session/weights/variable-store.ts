/**
 * A training session's variables. The host has them as the last whole step left them, and an engine has only a copy. So
 * neither a new program nor a run that fails can lose any.
 */
import { type Engine, PoplarError } from "@emu/poplar";
import { product, type StorageArray, show, showShape, storageOf } from "@emu/poplar/internal";
import { variableHandle } from "../../lower/placement.js";
import { deviceType } from "../../tensors/data-type.js";
import { bytesOf, Literal } from "../../tensors/literal.js";
import type { OptimizerSettings } from "../../training/optimizers/optimizer.js";
import type { TrainingStep } from "../../training/step.js";
import type { Origins, Variable } from "../../training/variables.js";

/** The same elements for each replica. */
export function deviceArrayOf(literal: Literal, replicas: number): StorageArray {
  const one = new Literal(literal.type, literal.dims, bytesOf(literal.storage())).deviceArray();
  if (replicas === 1) return one;
  const all = new (storageOf(deviceType(literal.type)))(replicas * one.length);
  for (let replica = 0; replica < replicas; replica++)
    bytesOf(all).set(bytesOf(one), replica * one.byteLength);
  return all;
}

/** Saved state in the type that the optimiser now keeps it in. */
function fitted(saved: Literal, { name, type, dims }: Variable): Literal {
  if (saved.length === product(dims))
    return saved.type === type ? saved.reshape(dims) : Literal.of(type, dims, saved.values());
  throw new PoplarError(
    "invalid-checkpoint",
    `The saved state ${show(name)} is ${saved}, but must be ${showShape(dims)}. Remove it from the model, to start it afresh.`,
  );
}

export class VariableStore implements Origins {
  /**
   * The first replica's weights, and the state that no longer has its first value. A step overwrites the memory of those
   * that it changes.
   */
  readonly #values = new Map<string, Literal>();
  /** The state of every step that has been built. */
  readonly #state = new Map<string, Variable>();
  /** What a checkpoint held, until a step says whether it is needed, and in what type. */
  #restored: ReadonlyMap<string, Literal> = new Map();
  #knowsStep = false;
  /** What each replica had after the last step, unless the host has set it since. A batch norm's statistics differ. */
  readonly #buffers = new Map<string, StorageArray>();
  /** The engine whose variables are current, but for those in `#changed`. */
  #loaded: Engine | undefined;
  readonly #changed = new Set<string>();
  #loadedOptimizer: OptimizerSettings | undefined;

  constructor(
    public optimizer: OptimizerSettings,
    readonly seed: number,
    private readonly replicas: number,
  ) {}

  readonly currentOf = (name: string): Literal =>
    this.#values.get(name) ?? this.#restored.get(name) ?? (this.#state.get(name) as Variable).start(this);

  /** Whether `name` has been set, restored or changed by a step. */
  has(name: string): boolean {
    return this.#values.has(name) || this.#restored.has(name);
  }

  set(name: string, value: Literal): void {
    this.#values.set(name, value);
    this.#touch(name);
  }

  #touch(name: string): void {
    this.#changed.add(name);
    this.#buffers.delete(name);
  }

  /** The ids of what a checkpoint holds beside the weights. */
  stateIds(): string[] {
    return [...(this.#knowsStep ? this.#state : this.#restored).keys()];
  }

  /** Takes a model's state: all of it, or after an error none. What a checkpoint lacks starts afresh. */
  restore(state: ReadonlyMap<string, Literal>, isCheckpoint: boolean): void {
    this.#take([...this.#state.values()], state);
    this.#restored = state;
    for (const name of isCheckpoint ? this.#state.keys() : [])
      if (!state.has(name) && this.#values.delete(name)) this.#touch(name);
  }

  /** Hears of a step's variables. */
  learnOf(variables: readonly Variable[]): void {
    const fresh = variables.filter(({ name, role }) => role === "state" && !this.#state.has(name));
    this.#take(
      fresh.filter(({ name }) => !this.#values.has(name)),
      this.#restored,
    );
    for (const variable of fresh) this.#state.set(variable.name, variable);
    this.#knowsStep ||= variables.length > 0;
  }

  #take(variables: readonly Variable[], state: ReadonlyMap<string, Literal>): void {
    const taken = variables.flatMap((variable) => {
      const saved = state.get(variable.name);
      return saved ? [[variable.name, fitted(saved, variable)] as const] : [];
    });
    for (const [name, value] of taken) this.set(name, value);
  }

  /** Runs `step` on `engine`, and keeps what it has learnt. */
  run<T>(engine: Engine, variables: TrainingStep["variables"], step: () => T): T {
    if (engine !== this.#loaded) this.learnOf(variables);
    for (const variable of variables) {
      const { name, role } = variable;
      const isStale =
        role === "coefficient" ? this.optimizer !== this.#loadedOptimizer : this.#changed.has(name);
      if (!isStale && engine === this.#loaded) continue;
      const values =
        this.#buffers.get(name) ??
        deviceArrayOf(role === "state" ? this.currentOf(name) : variable.start(this), this.replicas);
      engine.writeTensor(variableHandle(name), values);
    }
    this.#changed.clear();
    this.#loadedOptimizer = this.optimizer;
    this.#loaded = undefined;
    const result = step();
    for (const { name, type, dims, role, isAssigned } of variables) {
      if (!isAssigned || role === "scratch") continue;
      const buffer =
        this.#buffers.get(name) ?? new (storageOf(deviceType(type)))(this.replicas * product(dims));
      this.#buffers.set(name, engine.readTensor(variableHandle(name), buffer));
      this.#values.set(name, Literal.fromDevice(type, dims, bytesOf(buffer.subarray(0, product(dims)))));
    }
    this.#loaded = engine;
    return result;
  }

  clear(): void {
    for (const map of [this.#values, this.#state, this.#buffers]) map.clear();
    this.#restored = new Map();
    this.#loaded = undefined;
  }
}
