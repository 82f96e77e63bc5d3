import { Copy, type DebugContext, type Graph, PoplarError, type Sequence, Tensor } from "@emu/poplar";
import { checkInstance, checkInteger, range, show } from "@emu/poplar/internal";
import { type DataType, deviceType, fromDeviceType } from "../tensors/data-type.js";
import { Literal, type Scalar } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { type Attributes, readInput } from "./attributes.js";
import type { Devicex, ExprBuilder, InputCreator } from "./devicex.js";
import type { Op, OperatorIdentifier } from "./op.js";

/** `axis` counted from the front. ONNX lets it count from the back, as −1. */
export function normalizeAxis(axis: number, rank: number): number {
  checkInteger(`An axis of a tensor of rank ${rank}`, axis, -rank, rank - 1, "invalid-attribute");
  return axis < 0 ? axis + rank : axis;
}

/** `normalizeAxis` for each, refusing repeats. The order is kept. */
export function normalizeAxes(axes: readonly number[], rank: number): number[] {
  const normalized = axes.map((axis) => normalizeAxis(axis, rank));
  if (new Set(normalized).size === axes.length) return normalized;
  throw new PoplarError("invalid-attribute", `The axes ${show(axes)} name one axis twice.`);
}

export function missingInput(index: number): PoplarError {
  return new PoplarError("argument-count", `Input ${show(index)} is needed, but the node does not have it.`);
}

/**
 * Grows one operator: adds its variables and steps to the Poplar graph. The outputs' shapes and types are
 * those of the tensors that it sets. Whatever `grow` throws is reported with the node's name.
 *
 * `grow` runs at least twice, on different graphs: first alone, to find those shapes, and then within the model.
 */
export abstract class Opx<A = Attributes> {
  readonly #op: Op<A>;
  /** @internal */
  readonly devicex: Devicex;

  constructor(op: Op<A>, devicex: Devicex) {
    this.#op = op;
    this.devicex = devicex;
  }

  /** Adds the operator's steps to `prog`, and sets its outputs. */
  abstract grow(prog: Sequence): void;

  getOp(): Op<A> {
    return this.#op;
  }

  /** Short for `getOp().attributes`. */
  get attrs(): A {
    return this.#op.attributes;
  }

  /** The version of the operator's domain that the model imports. */
  get opset(): number {
    return this.#op.opid.version;
  }

  /** @internal Whether the node means what it does in PopART, where that differs from ONNX. */
  get popartRules(): boolean {
    return this.#op.popartRules;
  }

  /** Throws `wrong-op` unless this grows the given operator. C++'s form, with the op first, works too. */
  verifyOp(type: string | OperatorIdentifier): void;
  verifyOp(op: Op<A>, type: string | OperatorIdentifier): void;
  verifyOp(first: Op<A> | string | OperatorIdentifier, second?: string | OperatorIdentifier): void {
    const { opid } = second === undefined ? this.#op : (first as Op<A>);
    const expected = (second ?? first) as string | OperatorIdentifier;
    const { domain, type } = typeof expected === "string" ? { ...opid, type: expected } : expected;
    if (type === opid.type && domain === opid.domain) return;
    throw new PoplarError(
      "wrong-op",
      `${this.constructor.name} grows ${domain}'s ${type}, but was given ${opid.domain}'s ${opid.type}.`,
    );
  }

  /** The graph of the tiles that this operator runs on. */
  graph(): Graph {
    return this.devicex.graph;
  }

  /** Pass this to everything that `grow` adds, so that the profile leads back to the node. */
  debugContext(name = ""): DebugContext {
    return this.devicex.debug.child(name);
  }

  /** Counts optional inputs that are left out, if a later one is given. */
  numInputs(): number {
    return this.devicex.inputs.length;
  }

  hasInput(index: number): boolean {
    return this.devicex.inputs[index] !== undefined;
  }

  /** Counts the outputs that the node names, read or not. */
  numOutputs(): number {
    return this.devicex.wanted.length;
  }

  /** Whether anything reads this output. One that nothing reads need not be set. */
  hasOutput(index: number): boolean {
    return this.devicex.wanted[index] === true;
  }

  /** An input's shape. Unlike `getInTensor`, it does not make the input exist on the tiles. */
  inShape(index: number): number[] {
    return this.input(index).dims.slice();
  }

  /** An input's type in the model. On the tiles, float64, bfloat16 and the float8s are FLOAT. */
  inType(index: number): DataType {
    return this.input(index).type;
  }

  /** An input on the tiles. If it is a weight or a graph input that has no layout yet, `create` gives it one. */
  getInTensor(index: number, create?: InputCreator): Tensor {
    return this.devicex.read(this.input(index), create);
  }

  /** `getInTensor`, or `undefined` for an input that is left out. */
  getOptionalInTensor(index: number): Tensor | undefined {
    return this.hasInput(index) ? this.getInTensor(index) : undefined;
  }

  getInTensors(): Tensor[] {
    return range(this.numInputs()).map((index) => this.getInTensor(index));
  }

  /** An input that may be overwritten: itself if nothing else reads it, and otherwise a copy. */
  getWritableInTensor(index: number, prog: Sequence, create?: InputCreator): Tensor {
    const tensor = this.getInTensor(index, create);
    return this.devicex.mayOverwrite(this.input(index)) ? tensor : this.cloneNcopy(prog, tensor);
  }

  /** The elements of an input that decides a shape. If it comes from a feed, a new value compiles the model again. */
  getInValue(index: number): Literal {
    return this.devicex.evaluate(this.input(index));
  }

  /** `getInValue`, as a list of integers. */
  getInInts(index: number): number[] {
    return readInput(index, "ints", this.getInValue(index)) as number[];
  }

  /** An input's elements if it is given and no feed changes them, so that a constant can be special. */
  getInConstant(index: number): Literal | undefined {
    return this.hasInput(index) ? this.devicex.constantOf(this.input(index)) : undefined;
  }

  /** A new tensor with the layout of `tensor`. A broadcast has none worth keeping, so its clone is spread. */
  clone(tensor: Tensor, name = "clone"): Tensor {
    return this.devicex.clone(checkInstance("The tensor to clone", tensor, Tensor), name);
  }

  /** A clone of `tensor`, and a step that copies its values. */
  cloneNcopy(prog: Sequence, tensor: Tensor, name = "cloneNcopy"): Tensor {
    const copy = this.clone(tensor, name);
    prog.add(new Copy(tensor, copy, this.debugContext(name)));
    return copy;
  }

  /** A constant, already mapped. One value stands for all. */
  getConst(type: DataType, shape: readonly number[], values: Scalar | ArrayLike<Scalar>): Tensor {
    const literal = Literal.of(type, shape, typeof values === "object" ? values : [values]);
    return this.devicex.read(this.devicex.fromLiteral(literal));
  }

  /** A new variable, already mapped. */
  addVariable(type: DataType, shape: readonly number[], name = ""): Tensor {
    return this.devicex.addVariable(type, shape, name);
  }

  /** Sets an output. By default its type is that of the first input which the tiles hold in the same way. */
  setOutTensor(index: number, tensor: Tensor, type?: DataType): void {
    checkInstance(`Output ${index}`, tensor, Tensor);
    this.devicex.setOutput(index, this.devicex.fromTensor(tensor, type ?? this.#typeOf(tensor)));
  }

  /** Sets an output that is known while compiling. */
  setOutConstant(index: number, literal: Literal): void {
    this.devicex.setOutput(index, this.devicex.fromLiteral(literal));
  }

  /**
   * Sets an output to an element-wise expression, which may share one `map` with its neighbours. The operands,
   * which broadcast, are tensors or the indices of inputs. By default it has the type of the first.
   */
  setOutExpr(
    index: number,
    build: ExprBuilder,
    operands: readonly (number | Tensor)[],
    type?: DataType,
  ): void {
    const tensors = operands.map((operand) =>
      typeof operand === "number"
        ? this.input(operand)
        : this.devicex.fromTensor(operand, this.#typeOf(operand)),
    );
    this.devicex.setOutput(index, this.devicex.fromExpr(build, tensors, type ?? tensors[0].type));
  }

  /** @internal */
  input(index: number): ModelTensor {
    const input = this.devicex.inputs[index];
    if (input) return input;
    throw missingInput(index);
  }

  #typeOf(tensor: Tensor): DataType {
    const like = this.devicex.inputs.find(
      (input) => input && deviceType(input.type) === tensor.elementType(),
    );
    return like?.type ?? fromDeviceType(tensor.elementType());
  }
}
