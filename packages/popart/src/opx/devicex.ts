/** The contract between an operator and the stage that grows it: first the analysis, then the lowering. */
import type { DebugInfo, Graph, Program, Tensor } from "@emu/poplar";
import type { expr } from "@emu/popops";
import type { ModelGraph, Node } from "../ir/model.js";
import type { DataType } from "../tensors/data-type.js";
import type { Literal } from "../tensors/literal.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import type { SessionPlanOptions } from "./plan-options.js";

/** Makes a mapped variable for a weight or a graph input, in the layout that its reader wants. */
export type InputCreator = (debugContext: DebugInfo) => Tensor;

/** Builds an element-wise result from an expression for each operand. */
export type ExprBuilder = (operands: expr.Expr[]) => expr.Expr;

/** A subgraph, grown as a program of its own. */
export interface GrownGraph {
  readonly program: Program;
  readonly outputs: readonly {
    readonly tensor: Tensor;
    readonly type: DataType;
    readonly constant: Literal | undefined;
  }[];
}

/** The stage that grows an operator, as the operator sees it. An `Opx` offers these methods in handier forms. */
export interface Devicex {
  /** @internal */
  readonly graph: Graph;
  /** @internal */
  readonly node: Node;
  /** @internal */
  readonly debug: DebugInfo;
  /** @internal */
  readonly inputs: readonly (ModelTensor | undefined)[];
  /** @internal Only the lowering has these: a plan changes no shape. */
  readonly planOptions?: SessionPlanOptions;
  /** @internal For each output, whether anything reads it. */
  readonly wanted: readonly boolean[];
  /** @internal */
  read(tensor: ModelTensor, create?: InputCreator): Tensor;
  /** @internal Whether the operator may write to the tensor's memory. */
  mayOverwrite(tensor: ModelTensor): boolean;
  /** @internal Its elements, if no feed changes them. */
  constantOf(tensor: ModelTensor): Literal | undefined;
  /** @internal Its elements, even if that ties the program to a feed's value. */
  evaluate(tensor: ModelTensor): Literal;
  /** @internal */
  fromTensor(tensor: Tensor, type: DataType): ModelTensor;
  /** @internal */
  fromLiteral(literal: Literal): ModelTensor;
  /** @internal */
  fromExpr(build: ExprBuilder, operands: readonly ModelTensor[], type: DataType): ModelTensor;
  /** @internal */
  setOutput(index: number, tensor: ModelTensor): void;
  /** @internal A variable, spread over the tiles. */
  addVariable(type: DataType, dims: readonly number[], name: string): Tensor;
  /** @internal Grows a subgraph as the next part of the operator's program. */
  inlineGraph(graph: ModelGraph, inputs: readonly ModelTensor[]): ModelTensor[];
  /** @internal Grows a subgraph, whose inputs may hold anything when it runs. The subgraph never overwrites its inputs. */
  growGraph(graph: ModelGraph, inputs: readonly ModelTensor[]): GrownGraph;
  /** @internal */
  clone(tensor: Tensor, name: string): Tensor;
}
