import { Copy, type DebugInfo, type Graph, PoplarError, type Tensor } from "@emu/poplar";
import { describeLocation, getOrCreate, largest, product, show, sum } from "@emu/poplar/internal";
import { broadcastShapes } from "@emu/poputil/internal";
import { describeNode, type ModelGraph, type Node } from "../ir/model.js";
import { allNodes, readsOf, subgraphsOf } from "../ir/walk.js";
import type { OpDefinition } from "../opx/definition.js";
import type { Devicex, ExprBuilder, GrownGraph, InputCreator } from "../opx/devicex.js";
import { foldsOnHost } from "../passes/fold-constants.js";
import { createOpx, findDefinition } from "../registry.js";
import { type DataType, deviceType, fromDeviceType } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import type { Literal } from "../tensors/literal.js";
import type { Lowering } from "./lowering.js";
import { Block, Dependence, Fragment, type Scope, Value } from "./value.js";

/** In elements. The engine that computes one has a single tile. */
const MAX_COMPUTED_WEIGHT = 2 ** 25;

/** Errors that name their node already. */
const attributed = new WeakSet<object>();

function isCustom(node: Node): boolean {
  return [node, ...subgraphsOf(node).flatMap(allNodes)].some((each) => findDefinition(each)?.custom);
}

/** One node as it is grown: the lowering's side of its opx. */
export class Step extends Fragment implements Devicex {
  readonly graph: Graph;
  readonly debug: DebugInfo;
  readonly ipu: number | undefined;
  readonly inputs: readonly (Value | undefined)[];
  readonly wanted: readonly boolean[];
  readonly outputs: (Value | undefined)[] = [];
  /** Its inputs and captures, by name. */
  readonly reads: ReadonlyMap<string, Value>;
  /** The values whose elements, and not only shapes, matter to it. */
  readonly used: Set<Value>;
  readonly #inplace: boolean;
  readonly #privateCopies = new Map<Value, Tensor>();

  constructor(
    private readonly lowering: Lowering,
    readonly node: Node,
    private readonly definition: OpDefinition,
    private readonly scope: Scope,
    private readonly block: Block,
  ) {
    super();
    this.ipu = node.ipu;
    this.graph = lowering.placement.graphOf(node.ipu);
    this.reads = new Map(readsOf(node).map((name) => [name, scope.get(name) as Value]));
    this.inputs = node.inputs
      .slice(0, node.inputs.findLastIndex((name) => name !== "") + 1)
      .map((name) => this.reads.get(name));
    this.wanted = node.outputs.map((name) => name !== "");
    // A subgraph folds constants without asking for them.
    this.used = new Set([...this.reads.values()].filter((value) => value.source.literal));
    const overwritten = definition.inplace && this.inputs[definition.inplace.input];
    this.#inplace = overwritten !== undefined && this.mayOverwrite(overwritten);
    this.debug = lowering.trail.forNode(node, this.#inplace ? `${node.type}Inplace` : node.type);
  }

  grow(): void {
    this.attribute(() => {
      createOpx(this.node, this.definition, this, this.#inplace).grow(this.prog);
      const unset = this.wanted.findIndex((wanted, index) => wanted && !this.outputs[index]);
      if (unset >= 0)
        throw new PoplarError(
          "output-not-set",
          `Its output ${unset}, ${show(this.node.outputs[unset])}, is needed, but the operator does not set it.`,
        );
    });
    const read = [...this.reads.values()].filter((value) => this.used.has(value));
    let dependence = largest(read.map((value) => value.dependence));
    if (dependence === Dependence.scales && !foldsOnHost(this.node)) dependence = Dependence.data;
    // A user's operator may be random, or keep state, so its result is no constant.
    if (isCustom(this.node)) dependence = Math.max(dependence, Dependence.sizes);
    for (const output of this.outputs) if (output?.source.fragment === this) output.dependence = dependence;
  }

  /** Runs `action`, and puts the node's name in whatever it throws. */
  attribute<T>(action: () => T): T {
    try {
      return action();
    } catch (cause) {
      if (attributed.has(cause as object)) throw cause;
      const where = `${describeNode(this.node)}${describeLocation(this.debug.location)}`;
      const error =
        cause instanceof PoplarError
          ? Object.assign(cause, { message: `${where}: ${cause.message}` })
          : new PoplarError(
              "operator-failed",
              `${where} cannot be grown: ${cause instanceof Error ? cause.message : show(cause)}`,
              { cause },
            );
      attributed.add(error);
      throw error;
    }
  }

  /** `value` on this step's tiles. */
  use(value: Value, create?: InputCreator): Tensor {
    this.used.add(value);
    return this.lowering.tensorOf(value, this, this.ipu, create);
  }

  read(value: Value, create?: InputCreator): Tensor {
    const tensor = this.use(create ? this.#asWeight(value) : value, create);
    if (!this.definition.custom || this.mayOverwrite(value)) return tensor;
    // A user's operator may overwrite its input without saying so. No other reader may see that.
    return getOrCreate(this.#privateCopies, value, () => {
      const copy = this.clone(tensor, "input");
      this.prog.add(new Copy(tensor, copy, this.debug.child("input")));
      return copy;
    });
  }

  mayOverwrite(value: Value): boolean {
    if (!value.soleRead || value.source.literal || value.folded) return false;
    this.use(value);
    return value.isExclusive();
  }

  constantOf(value: Value): Literal | undefined {
    return value.dependence === Dependence.constants ? this.evaluate(value) : undefined;
  }

  evaluate(value: Value): Literal {
    const literal = this.lowering.evaluate(value);
    this.used.add(value);
    return literal;
  }

  fromTensor(tensor: Tensor, type: DataType): Value {
    this.graph.ownTensor("An operator's tensor", tensor);
    if (tensor.elementType() !== deviceType(type))
      throw new PoplarError(
        "type-mismatch",
        `A tensor of ${type} must be held as ${deviceType(type)}, but is ${tensor}.`,
      );
    const value = this.#newValue(type, tensor.shape());
    value.placed.set(this.ipu, tensor);
    return value;
  }

  fromLiteral(literal: Literal): Value {
    checkFits(literal);
    return new Value(literal.type, literal.dims, { literal, step: this });
  }

  fromExpr(build: ExprBuilder, operands: readonly Value[], type: DataType): Value {
    const value = this.#newValue(
      type,
      broadcastShapes(
        "Its inputs",
        operands.map((operand) => operand.dims),
      ),
    );
    for (const operand of operands) {
      if (operand.name === undefined) operand.soleRead = true;
      else this.used.add(operand);
    }
    value.pending = {
      build,
      operands,
      weight: 1 + sum(operands.map((operand) => operand.pending?.weight ?? 0)),
    };
    return value;
  }

  setOutput(index: number, value: Value): void {
    if (!Number.isInteger(index) || index < 0)
      throw new PoplarError(
        "invalid-index",
        `An output's index must be a whole number, but is ${show(index)}.`,
      );
    if (this.wanted[index]) this.outputs[index] = value;
  }

  addVariable(type: DataType, dims: readonly number[], name: string): Tensor {
    return this.lowering.placement.addVariable(this.ipu, { type, dims }, this.debug.child(name));
  }

  inlineGraph(graph: ModelGraph, inputs: readonly Value[]): Value[] {
    const first = this.block.fragments.length;
    const values = this.lowering.lowerGraph(graph, inputs, this.scope, this.block);
    this.#adoptUses(values, this.block.fragments.slice(first));
    return values;
  }

  growGraph(graph: ModelGraph, inputs: readonly Value[]): GrownGraph {
    const block = new Block();
    const root = new Fragment();
    const values = this.lowering.lowerGraph(graph, inputs, this.scope, block);
    const outputs = values.map((value) => ({
      tensor: this.lowering.tensorOf(value, root, this.ipu),
      type: value.type,
      constant: value.source.literal,
    }));
    this.#adoptUses(values, block.fragments);
    return { program: block.assemble(root, this.needs), outputs };
  }

  clone(tensor: Tensor, name: string): Tensor {
    return tensor.containsAliases()
      ? this.addVariable(fromDeviceType(tensor.elementType()), tensor.shape(), name)
      : this.graph.clone(tensor, this.debug.child(name));
  }

  /** What a subgraph returns, or its steps use, matters to this node's own outputs too. */
  #adoptUses(outputs: readonly Value[], steps: readonly Fragment[]): void {
    const inner = new Set([...outputs, ...steps.flatMap((step) => [...(step as Step).used])]);
    for (const value of this.reads.values()) if (inner.has(value)) this.used.add(value);
  }

  /** A weight that constant nodes compute, such as a dequantised one, is computed now and not in every run. */
  #asWeight(value: Value): Value {
    const isComputed = value.dependence === Dependence.constants && !value.source.literal;
    if (!isComputed || product(value.dims) > MAX_COMPUTED_WEIGHT) return value;
    if (this.lowering.options.foldsWeight?.() === false) return value;
    value.folded ??= Object.assign(new Value(value.type, value.dims, { literal: this.evaluate(value) }), {
      name: value.name,
    });
    this.used.add(value);
    return value.folded;
  }

  #newValue(type: DataType, dims: readonly number[]): Value {
    checkFits({ type, dims });
    return new Value(type, dims, { step: this, fragment: this });
  }
}
