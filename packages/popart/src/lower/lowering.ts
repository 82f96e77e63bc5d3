/** Turns a typed graph into Poplar's, node by node. What to fold, fuse, inline or drop is decided before. */
import { type Graph, Sequence } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import type { TypedGraph, TypedNode, TypedTensor } from "../ir/typed.js";
import type { InputCreator } from "../opx/devicex.js";
import type { SessionPlanOptions } from "../opx/plan-options.js";
import { DebugTrail } from "./debug-trail.js";
import { NodeGrower, type Surroundings } from "./node-grower.js";
import { Placement } from "./placement.js";
import { Value } from "./value.js";

export class Lowering implements Surroundings {
  readonly placement: Placement;
  readonly #values = new Map<TypedTensor, Value>();

  constructor(
    graph: Graph,
    readonly trail = new DebugTrail(graph),
    readonly planOptions: SessionPlanOptions = {},
  ) {
    this.placement = new Placement(graph, trail);
  }

  /**
   * Grows a model's nodes. The result gives the program, which starts by streaming the feeds in. Ask for the program
   * after placing the outputs, since placing a value adds to the program that makes the value.
   */
  lowerModel({ inputs, nodes }: TypedGraph, onNode?: (done: number) => void): () => Sequence {
    const feeds = inputs.map((feed) => {
      const prog = new Sequence();
      this.#values.set(feed, new Value(feed, { isFeed: true, prog }).standFor(feed));
      return prog;
    });
    const programs = nodes.map((node, index) => {
      const prog = this.#lowerNode(node, node.op.ipu);
      onNode?.(index + 1);
      return prog;
    });
    return () => new Sequence([...feeds, ...programs]);
  }

  lowerBody({ inputs, nodes }: TypedGraph, values: readonly Value[], ipu: number | undefined): Sequence {
    for (const [i, parameter] of inputs.entries()) this.#values.set(parameter, values[i]);
    return new Sequence(nodes.map((node) => this.#lowerNode(node, ipu)));
  }

  valueOf(tensor: TypedTensor): Value {
    return getOrCreate(this.#values, tensor, () =>
      new Value(tensor, { literal: tensor.literal }).standFor(tensor),
    );
  }

  #lowerNode(node: TypedNode, ipu: number | undefined): Sequence {
    const grow = (layout?: InputCreator): NodeGrower => {
      const grower = new NodeGrower(this, node, ipu, layout);
      grower.grow();
      return grower;
    };
    const [first] = node.outputs;
    if (first?.storage === "deferred") {
      this.#values.set(first, new Value(first, { grow }));
      return new Sequence();
    }
    const grower = grow();
    for (const [i, output] of node.outputs.entries())
      if (output) this.#values.set(output, grower.outputs[i] as Value);
    return grower.prog;
  }
}
