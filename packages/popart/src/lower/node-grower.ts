import { Copy, type DebugInfo, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { getOrCreate, range } from "@emu/poplar/internal";
import { unshuffle } from "@emu/poputil/internal";
import { blame } from "../ir/blame.js";
import type { ModelGraph } from "../ir/model.js";
import { isAssign } from "../ir/prune.js";
import {
  Dependence,
  outputsOf,
  type TypedGraph,
  type TypedInput,
  type TypedNode,
  type TypedTensor,
} from "../ir/typed.js";
import { BaseDevicex, type Made } from "../opx/base-devicex.js";
import type { OpDefinition } from "../opx/definition.js";
import type { GrownGraph, InputCreator } from "../opx/devicex.js";
import type { SessionPlanOptions } from "../opx/plan-options.js";
import { findDefinition } from "../registry.js";
import type { DataType } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import { type ModelTensor, sameType, showType } from "../tensors/model-tensor.js";
import type { DebugTrail } from "./debug-trail.js";
import { storeExpression } from "./fused-map.js";
import type { Placement } from "./placement.js";
import { type Maker, type Source, Value } from "./value.js";

/** What a node needs of the lowering of the whole model. */
export interface Surroundings {
  readonly placement: Placement;
  readonly trail: DebugTrail;
  readonly planOptions: SessionPlanOptions;
  valueOf(tensor: TypedTensor): Value;
  /** Grows a body's nodes on `ipu`, and returns their program. */
  lowerBody(body: TypedGraph, inputs: readonly Value[], ipu: number | undefined): Sequence;
}

/** The operator did something else than when it was analysed. */
function inconsistent(what: string): PoplarError {
  return new PoplarError(
    "operator-failed",
    `It ${what}. An operator is grown once alone and once in the model, and must do the same both times.`,
  );
}

/** The layout of a Transpose's or a reshape's input, from the layout of its output. */
function unwind({ op, outputs: [output] }: TypedNode, layout: Tensor): Tensor {
  if (op.type !== "Transpose") return layout;
  const { dims } = output as TypedTensor;
  const perm = (op.attributes.get("perm")?.value as bigint[] | undefined)?.map(Number);
  return unshuffle(layout.reshape(dims), perm ?? range(dims.length).reverse());
}

/** One node as it is grown into the model's graph. */
export class NodeGrower extends BaseDevicex<Value> implements Maker {
  readonly graph: Graph;
  readonly opType: string;
  readonly debug: DebugInfo;
  readonly planOptions: SessionPlanOptions;
  readonly inputs: readonly (Value | undefined)[];
  readonly used = new Set<Value>();
  readonly #inplace: boolean;
  readonly #privateCopies = new Map<Value, Tensor>();
  readonly #grown = new Map<Value, Value>();
  #bodiesGrown = 0;

  constructor(
    private readonly around: Surroundings,
    private readonly typed: TypedNode,
    readonly ipu: number | undefined,
    /** For a deferred node: the layout in which its reader wants the output. */
    private readonly layout?: InputCreator,
  ) {
    const { op, inputs, outputs } = typed;
    super(
      op,
      findDefinition(op) as OpDefinition,
      outputs.map((output) => output !== undefined),
    );
    this.graph = around.placement.graphOf(ipu);
    this.planOptions = around.planOptions;
    this.inputs = inputs.map((input) => input && around.valueOf(input.tensor));
    const overwritten = this.definition.inplace && this.inputs[this.definition.inplace.input];
    this.#inplace = overwritten !== undefined && this.mayOverwrite(overwritten);
    this.opType = this.#inplace ? `${op.type}Inplace` : op.type;
    this.debug = around.trail.forNode(op, this.opType);
  }

  /** Adds the node's variables and steps, and fills `outputs`. */
  grow(): void {
    blame(
      this.node,
      () => this.debug.location,
      () => {
        this.growOperator(this.#inplace);
        for (const [i, tensor] of this.typed.outputs.entries()) if (tensor) this.#finish(i, tensor);
      },
    );
  }

  use(value: Value, create?: InputCreator): Tensor {
    if (value.expression) this.#store(value, false);
    const { literal, prog, isParameter, grow } = value.source;
    if (grow) return this.use(getOrCreate(this.#grown, value, () => this.#growInput(grow, create)));
    if (!literal && !prog && !isParameter) throw inconsistent("reads an input that it did not read before");
    return this.around.placement.tensorFor(this, value, create);
  }

  read(value: Value, create?: InputCreator): Tensor {
    const tensor = this.use(value, create);
    if (!this.definition.custom || this.mayOverwrite(value)) return tensor;
    // A user's operator may overwrite its input without saying so, which no other reader may see.
    return getOrCreate(this.#privateCopies, value, () => this.#copyOf(tensor, "input"));
  }

  mayOverwrite(value: Value): boolean {
    if (!value.isReadOnce) return false;
    this.use(value);
    return value.isExclusive();
  }

  constantOf(value: Value): Literal | undefined {
    const isConstant =
      value.source.literal || this.#inputsThatAre(value)[0]?.tensor.dependence === Dependence.constants;
    return isConstant ? this.evaluate(value) : undefined;
  }

  evaluate(value: Value): Literal {
    const literal = value.source.literal ?? this.#inputsThatAre(value).find((input) => input.value)?.value;
    if (literal) return literal;
    throw inconsistent("asks for elements that it did not ask for before");
  }

  addVariable(type: DataType, dims: readonly number[], name: string): Tensor {
    return this.around.placement.addVariable(this.ipu, { type, dims }, this.debug.child(name));
  }

  growGraph(_: ModelGraph, inputs: readonly Value[]): GrownGraph {
    const body = this.typed.bodies[this.#bodiesGrown++];
    if (!body) throw inconsistent("grows a subgraph that it did not grow before");
    // The body may run many times, so even a tensor that only the body reads is not the body's to overwrite.
    const parameters = inputs.map((input) =>
      input.source.literal ? input : this.fromTensor(this.use(input), input.type),
    );
    const program = this.around.lowerBody(body, parameters, this.ipu);
    const outputs = body.outputs.map((output) => ({
      tensor: this.use(this.around.valueOf(output)),
      type: output.type,
      constant: output.literal,
    }));
    return { program, outputs };
  }

  protected newValue(info: ModelTensor, made: Made<Value>): Value {
    if ("literal" in made) return new Value(info, { literal: made.literal, maker: this });
    const value = new Value(info, { maker: this, prog: this.prog });
    if ("tensor" in made) value.placed.set(this.ipu, made.tensor);
    else {
      for (const operand of made.operands) if (operand.source.maker === this) operand.isReadOnce = true;
      value.expression = made;
    }
    return value;
  }

  /** Grows the node of a deferred input. A view that is deferred itself passes its reader's layout back. */
  #growInput(grow: NonNullable<Source["grow"]>, create: InputCreator | undefined): Value {
    const { layout, typed } = this;
    const maker = grow(create ?? (layout && ((debug) => unwind(typed, layout(debug)))));
    this.prog.add(maker.prog);
    return maker.outputs[0] as Value;
  }

  #copyOf(tensor: Tensor, name: string): Tensor {
    const copy = this.clone(tensor, name);
    this.prog.add(new Copy(tensor, copy, this.debug.child(name)));
    return copy;
  }

  #inputsThatAre(value: Value): TypedInput[] {
    return this.typed.inputs.filter((_, i) => this.inputs[i] === value) as TypedInput[];
  }

  #finish(index: number, tensor: TypedTensor): void {
    const value = this.outputs[index] as Value;
    if (!sameType(value, tensor))
      throw inconsistent(`makes output ${index} ${showType(value)}, after making it ${showType(tensor)}`);
    value.standFor(tensor);
    // A user's operator may return its own state, which a reader in place or a pipeline's stash would overwrite.
    if (this.definition.custom && value.tensor && this.graph.holdsState(value.tensor))
      value.placed.set(this.ipu, this.#copyOf(value.tensor, "output"));
    if (value.expression && tensor.storage !== "fused")
      this.#store(value, outputsOf(this.typed).length === 1);
  }

  #store(value: Value, mayOverwrite: boolean): void {
    const variable = value === this.outputs[0] && isAssign(this.node) ? this.inputs[0] : undefined;
    const laidOut = value === this.outputs[0] ? this.layout?.(this.debug).reshape(value.dims) : undefined;
    const stored = storeExpression(value, this, mayOverwrite, variable ? this.use(variable) : laidOut);
    // Another IPU has only a copy of a variable.
    if (variable && stored !== variable.tensor)
      this.prog.add(new Copy(stored, variable.tensor as Tensor, this.debug.child()));
    if (variable) variable.isAssigned = true;
    value.placed.set(this.ipu, stored);
    value.expression = undefined;
  }
}
