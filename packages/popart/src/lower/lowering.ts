/** Turns a model's graph into Poplar's: node by node, in order, so that growing is also shape inference. */
import { Engine, Graph, PoplarError, Target, type Tensor } from "@emu/poplar";
import { getOrCreate, product, show, toBytes } from "@emu/poplar/internal";
import { type ModelGraph, type Node, undeclared } from "../ir/model.js";
import type { OpDefinition } from "../opx/definition.js";
import type { InputCreator, ModelTensor } from "../opx/devicex.js";
import { foldNode, isLargeTranspose } from "../passes/fold-constants.js";
import { findFusable } from "../passes/fusion.js";
import { findSoleReads } from "../passes/in-place.js";
import { MAX_NODES } from "../passes/inline-functions.js";
import { shareAllIpus } from "../passes/shard.js";
import { findDefinition } from "../registry.js";
import { deviceType, isFloat } from "../tensors/data-type.js";
import { checkFits } from "../tensors/limits.js";
import { Literal } from "../tensors/literal.js";
import { DebugTrail } from "./debug-trail.js";
import { evaluate } from "./evaluate.js";
import { storePending } from "./fused-map.js";
import { Placement } from "./placement.js";
import { Step } from "./step.js";
import { Block, Dependence, type Feed, Fragment, Scope, Value } from "./value.js";

/** A longer chain of element-wise operators is cut into several maps. */
const MAX_FUSED = 24;
/** A feed with more elements is data, unless an operator takes a shape straight from it. */
const MAX_SHAPE_FEED = 64;

/** So that a constant loop that never ends cannot hang the compiler. */
const MAX_CONSTANT_STEPS = 1e6;

export interface LoweringOptions {
  readonly trail?: DebugTrail;
  readonly warn?: (message: string) => void;
  /** Whether to compute a weight that constant nodes make now, and not in every run. By default, yes. */
  readonly foldsWeight?: () => boolean;
  /** Hears of each tensor, in every graph that is grown. */
  readonly onTensor?: (name: string, tensor: ModelTensor) => void;
  /** Called after each node of the outermost graph. */
  readonly onNode?: (done: number, total: number) => void;
}

function dependenceOf({ type, dims }: Feed): number {
  if (product(dims) > MAX_SHAPE_FEED) return Dependence.data;
  if (!isFloat(type) || product(dims) <= 1) return Dependence.sizes;
  return dims.length === 1 ? Dependence.scales : Dependence.data;
}

function constant(literal: Literal): Value {
  checkFits(literal);
  return new Value(literal.type, literal.dims, { literal });
}

/** Computes a constant node on an engine of one tile. */
function runNode(node: Node, initializers: ReadonlyMap<string, Literal>): (Literal | undefined)[] {
  const graph = new Graph(Target.createCPUTarget());
  const lowering = new Lowering(graph);
  const names = node.outputs.filter((name) => name !== "");
  const outputs = names.map(undeclared);
  const values = lowering.lowerModel(
    shareAllIpus({ name: "", inputs: [], outputs, initializers, nodes: [node] }),
    [],
  );
  const root = new Fragment();
  for (const [i, value] of values.entries())
    graph.createHostRead(names[i], lowering.tensorOf(value, root, undefined));
  const engine = new Engine(graph, lowering.main.assemble(root), {
    threads: 1,
    maxSteps: MAX_CONSTANT_STEPS,
  });
  try {
    engine.run();
    return node.outputs.map((name) => {
      const value = values[names.indexOf(name)];
      return (
        value &&
        Literal.fromDevice(
          value.type,
          value.dims,
          toBytes(name, deviceType(value.type), engine.readTensor(name)),
        )
      );
    });
  } finally {
    engine.dispose();
  }
}

export class Lowering {
  readonly placement: Placement;
  readonly trail: DebugTrail;
  /** The model's own program, which starts by streaming the feeds in. */
  readonly main = new Block();
  #grown = 0;

  constructor(
    graph: Graph,
    readonly options: LoweringOptions = {},
  ) {
    this.placement = new Placement(graph);
    this.trail = options.trail ?? new DebugTrail(graph);
  }

  /** Grows a model's graph, whose inputs are `feeds`, and returns its outputs. */
  lowerModel(graph: ModelGraph, feeds: readonly Feed[]): Value[] {
    const inputs = feeds.map((feed) => {
      checkFits(feed);
      const fragment = new Fragment();
      this.main.fragments.push(fragment);
      return Object.assign(new Value(feed.type, feed.dims, { feed, fragment }), {
        dependence: dependenceOf(feed),
      });
    });
    return this.lowerGraph(graph, inputs, undefined, this.main);
  }

  lowerGraph(graph: ModelGraph, inputs: readonly Value[], outer: Scope | undefined, block: Block): Value[] {
    if (inputs.length !== graph.inputs.length)
      throw new PoplarError(
        "argument-count",
        `The graph ${show(graph.name)} has ${graph.inputs.length} inputs, but is given ${inputs.length}.`,
      );
    const scope = new Scope(outer);
    const [soleReads, fusable] = [findSoleReads(graph), findFusable(graph)];
    const define = (name: string, value: Value, isNew: boolean): void => {
      // What has a second name has readers that this graph's plans don't count.
      value.soleRead = isNew && value.name === undefined && soleReads.has(name);
      value.fusable =
        isNew && value.name === undefined && fusable.has(name) && (value.pending?.weight ?? 0) < MAX_FUSED;
      value.name ??= name;
      scope.set(name, value);
      this.options.onTensor?.(name, value);
      if (!value.fusable) this.#store(value);
    };
    for (const [name, literal] of graph.initializers) define(name, constant(literal), true);
    for (const [i, { name }] of graph.inputs.entries()) define(name, inputs[i], !outer);
    for (const [done, node] of graph.nodes.entries()) {
      const outputs = this.#lowerNode(node, scope, block);
      for (const [i, name] of node.outputs.entries())
        if (name !== "") define(name, outputs[i] as Value, true);
      if (!outer) this.options.onNode?.(done + 1, graph.nodes.length);
    }
    return graph.outputs.map(({ name }) => scope.get(name) as Value);
  }

  /** `value` on the tiles of `ipu`, for `reader`. */
  tensorOf(value: Value, reader: Fragment, ipu: number | undefined, create?: InputCreator): Tensor {
    const { fragment, step } = value.source;
    this.#store(value);
    if (fragment) reader.needs.add(fragment);
    if (value.type === "float64")
      this.options.warn?.("The IPU has no double: float64 tensors are computed in float32.");
    return getOrCreate(value.placed, ipu, () => {
      const debug = step?.debug ?? this.trail.forTensor(value.name ?? "", value);
      return this.placement.place(value, ipu, debug, create);
    });
  }

  evaluate(value: Value): Literal {
    return evaluate(value, runNode);
  }

  #lowerNode(node: Node, scope: Scope, block: Block): readonly (Value | undefined)[] {
    if (++this.#grown > MAX_NODES)
      throw new PoplarError(
        "limit-exceeded",
        `The model, with its calls and loops unrolled, is past the limit of ${MAX_NODES} nodes.`,
      );
    const inputs = node.inputs.map((name) => scope.get(name)?.source.literal);
    const staysView = isLargeTranspose(node, inputs) && this.options.foldsWeight?.() === false;
    const folded = staysView ? undefined : foldNode(node, inputs);
    if (folded) return folded.map((literal) => literal && constant(literal));
    const step = new Step(this, node, findDefinition(node) as OpDefinition, scope, block);
    step.grow();
    block.fragments.push(step);
    return step.outputs;
  }

  #store(value: Value): void {
    const { step } = value.source;
    if (!value.pending || !step) return;
    value.placed.set(
      step.ipu,
      step.attribute(() => storePending(value, step)),
    );
    value.pending = undefined;
  }
}
