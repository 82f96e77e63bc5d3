import { type DebugInfo, type Graph, PoplarError, Sequence, type Tensor } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { broadcastShapes } from "@emu/poputil/internal";
import type { ModelGraph, Node } from "../ir/model.js";
import { type DataType, deviceType } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { cloneOrSpread } from "./clone.js";
import { createOpx } from "./create.js";
import type { OpDefinition } from "./definition.js";
import type { Devicex, ExprBuilder, GrownGraph, InputCreator } from "./devicex.js";

/** How an operator made a tensor of the model. */
export type Made<V> =
  | { readonly tensor: Tensor }
  | { readonly literal: Literal }
  | { readonly build: ExprBuilder; readonly operands: readonly V[] };

/** A node's inputs as its operator counts them: optional inputs that are left out at the end don't count. */
export function withoutTrailingGaps<T>(inputs: readonly (T | undefined)[]): (T | undefined)[] {
  return inputs.slice(0, inputs.findLastIndex((input) => input !== undefined) + 1);
}

export function checkOutputsSet(node: Node, wanted: readonly boolean[], outputs: readonly unknown[]): void {
  const unset = wanted.findIndex((isWanted, index) => isWanted && !outputs[index]);
  if (unset < 0) return;
  throw new PoplarError(
    "output-not-set",
    `Its output ${unset}, ${show(node.outputs[unset])}, is needed, but the operator does not set it.`,
  );
}

/**
 * What the analysis and the lowering both do for an operator that they grow, so that both accept the same operators.
 * `V` is a tensor of the model as that stage holds it.
 */
export abstract class BaseDevicex<V extends ModelTensor> implements Devicex {
  abstract readonly graph: Graph;
  abstract readonly debug: DebugInfo;
  abstract readonly inputs: readonly (V | undefined)[];
  readonly prog = new Sequence();
  readonly outputs: (V | undefined)[] = [];

  constructor(
    readonly node: Node,
    protected readonly definition: OpDefinition,
    readonly wanted: readonly boolean[],
  ) {}

  abstract read(value: V, create?: InputCreator): Tensor;
  abstract mayOverwrite(value: V): boolean;
  abstract constantOf(value: V): Literal | undefined;
  abstract evaluate(value: V): Literal;
  abstract addVariable(type: DataType, dims: readonly number[], name: string): Tensor;
  abstract growGraph(graph: ModelGraph, inputs: readonly V[]): GrownGraph;
  protected abstract newValue(info: ModelTensor, made: Made<V>): V;

  fromTensor(tensor: Tensor, type: DataType): V {
    this.graph.ownTensor("An operator's tensor", tensor);
    if (tensor.elementType() === deviceType(type))
      return this.#add({ type, dims: tensor.shape() }, { tensor });
    throw new PoplarError(
      "type-mismatch",
      `A tensor of ${type} must be held as ${deviceType(type)}, but is ${tensor}.`,
    );
  }

  fromLiteral(literal: Literal): V {
    return this.#add(literal, { literal });
  }

  fromExpr(build: ExprBuilder, operands: readonly V[], type: DataType): V {
    const shapes = operands.map((operand) => operand.dims);
    return this.#add({ type, dims: broadcastShapes("Its inputs", shapes) }, { build, operands });
  }

  setOutput(index: number, value: V): void {
    if (!Number.isInteger(index) || index < 0)
      throw new PoplarError(
        "invalid-index",
        `An output's index must be a whole number, but is ${show(index)}.`,
      );
    if (!this.wanted[index]) return;
    // Every output is a tensor of its own, since each has its own readers.
    const isShared = this.inputs.includes(value) || this.outputs.includes(value);
    this.outputs[index] = isShared ? this.fromTensor(this.read(value), value.type) : value;
  }

  /** Only users' operators call this. Our own expand instead, which lets the transforms see the nodes. */
  inlineGraph(graph: ModelGraph, inputs: readonly V[]): V[] {
    const { program, outputs } = this.growGraph(graph, inputs);
    this.prog.add(program);
    return outputs.map(({ tensor, type }) => this.fromTensor(tensor, type));
  }

  clone(tensor: Tensor, name: string): Tensor {
    return cloneOrSpread(this.graph, tensor, this.debug.child(name));
  }

  protected growOperator(inplace: boolean): void {
    createOpx(this.node, this.definition, this, inplace).grow(this.prog);
    checkOutputsSet(this.node, this.wanted, this.outputs);
  }

  #add(info: ModelTensor, made: Made<V>): V {
    checkFits(info);
    return this.newValue(info, made);
  }
}
