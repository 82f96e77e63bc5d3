import { checkInstance, PoplarError } from "../base/errors.js";
import { type DebugContextLike, DebugInfo } from "../debug/debug-info.js";
import type { ReplicationFactor } from "../target/replication.js";
import type { Target } from "../target/target.js";
import type { Type } from "../target/type.js";
import { inPortions } from "../tensor/portions.js";
import { Tensor } from "../tensor/tensor.js";
import { Variable } from "../tensor/variable.js";
import { runView } from "../tensor/view.js";
import { CodeletRegistry } from "./codelet-registry.js";
import type { ComputeSet } from "./compute-set.js";
import type { DataStream, HostFunction, RemoteBuffer } from "./host-io.js";

/** What a tensor holds when the engine starts: every element's bytes, or one element's for them all. */
export interface InitialValue {
  readonly tensor: Tensor;
  readonly bytes: Uint8Array;
}

/** Everything that has been added to a graph. Its virtual graphs share it, and the compiler reads it. */
export class GraphState {
  readonly variables: Variable[] = [];
  readonly computeSets: ComputeSet[] = [];
  readonly codelets = new CodeletRegistry();
  readonly initialValues: InitialValue[] = [];
  readonly hostReads = new Map<string, Tensor>();
  readonly hostWrites = new Map<string, Tensor>();
  readonly streams = new Map<string, DataStream>();
  readonly remoteBuffers = new Map<string, RemoteBuffer>();
  readonly hostFunctions = new Map<string, HostFunction>();
  /** Calls that belong in the profile even if they made no variable and no step. */
  readonly debugInfos: DebugInfo[] = [];
  /** Whether a variable that no program uses must fit too. Not where a framework, and no user, chose to add it. */
  keepsUnused = true;

  /** The places in `initialValues` of the constants that hold their replica's index. */
  readonly replicaIndices: number[] = [];

  /** `target` is one replica's. */
  constructor(
    readonly target: Target,
    readonly replication: ReplicationFactor,
  ) {}

  addVariable(
    type: Type,
    shape: readonly number[],
    isConstant: boolean,
    debugContext: DebugContextLike | undefined,
  ): Variable {
    const variable = new Variable(
      this.variables.length,
      type,
      shape,
      isConstant,
      new DebugInfo(debugContext, "poplar"),
    );
    this.variables.push(variable);
    return variable;
  }

  addConstant(
    type: Type,
    shape: readonly number[],
    bytes: Uint8Array,
    debugContext: DebugContextLike | undefined,
  ): Variable {
    const variable = this.addVariable(type, shape, true, debugContext);
    const tensor = new Tensor(this, runView(variable), [variable.numElements], type, undefined);
    this.initialValues.push({ tensor, bytes });
    return variable;
  }

  /** An engine spells one element out for all its tensor, so a large tensor gets the element a portion at a time. */
  addInitialValue(whole: Tensor, bytes: Uint8Array): void {
    for (const tensor of bytes.length === whole.type.size ? inPortions(whole) : [whole])
      this.initialValues.push({ tensor, bytes });
  }

  /** Returns `thing` if it was made by this graph. */
  own<T extends { readonly owner: object }>(what: string, thing: T): T {
    if (thing.owner === this) return thing;
    throw new PoplarError(
      "wrong-graph",
      `${what} belongs to another graph. Use only what this graph, or a virtual graph of it, made.`,
    );
  }

  ownTensor(what: string, tensor: unknown): Tensor {
    return this.own(what, checkInstance(what, tensor, Tensor));
  }
}
