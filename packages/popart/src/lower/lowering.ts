/** Turns a typed graph into Poplar's, node by node. What to fold, fuse, inline or drop is decided before. */
import { type Graph, Sequence } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import type { Node } from "../ir/model.js";
import type { TypedGraph, TypedNode, TypedTensor } from "../ir/typed.js";
import type { InputCreator } from "../opx/devicex.js";
import type { SessionPlanOptions } from "../opx/plan-options.js";
import { DebugTrail } from "./debug-trail.js";
import { NodeGrower, type Surroundings } from "./node-grower.js";
import { type GrowBody, OutlinedCall, OutlinedFunction } from "./outlined.js";
import { Placement } from "./placement.js";
import { Value } from "./value.js";

type Functions = Map<TypedGraph, OutlinedFunction>;

export type PassPrograms = (pass?: Node["pass"], stage?: number) => Sequence;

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
   * Grows a model's nodes. The result gives the program of a pass: by default the forward one, which starts by streaming
   * the feeds in. Of a pipeline it gives one stage's part of a pass, with no feeds. Ask for programs after placing the outputs, since placing a value adds to the program that makes the value.
   */
  lowerModel({ inputs, nodes, pipeline }: TypedGraph, onNode?: (done: number) => void): PassPrograms {
    const feeds = inputs.map((input) => {
      const prog = new Sequence();
      const variable = input.variable && { like: input.variable.like && this.valueOf(input.variable.like) };
      const source = { isFeed: !variable, isPipelined: pipeline && !variable, variable, prog };
      this.#values.set(input, new Value(input, source).standFor(input));
      return prog;
    });
    const functions: Functions = new Map();
    const programs = nodes.map((node, index) => {
      const prog = this.#lowerNode(node, node.op.ipu, functions);
      onNode?.(index + 1);
      return prog;
    });
    // A body that never runs may be a variable's only reader.
    for (const input of inputs) {
      const value = this.valueOf(input);
      if (input.variable) this.placement.tensorOf(value, value.home);
    }
    return (pass, stage) => {
      const own = programs.filter((_, i) => nodes[i].op.pass === pass && nodes[i].op.stage === stage);
      return new Sequence([...(pass || stage !== undefined ? [] : feeds), ...own]);
    };
  }

  lowerBody({ inputs, nodes }: TypedGraph, values: readonly Value[], ipu: number | undefined): Sequence {
    this.#define(inputs, values);
    // A body may be lowered again, with other values for the tensors that its functions read.
    const functions: Functions = new Map();
    return new Sequence(nodes.map((node) => this.#lowerNode(node, ipu, functions)));
  }

  valueOf(tensor: TypedTensor): Value {
    return getOrCreate(this.#values, tensor, () =>
      new Value(tensor, { literal: tensor.literal }).standFor(tensor),
    );
  }

  #define(tensors: TypedNode["outputs"], values: readonly (Value | undefined)[]): void {
    for (const [i, tensor] of tensors.entries()) if (tensor) this.#values.set(tensor, values[i] as Value);
  }

  #lowerNode(node: TypedNode, ipu: number | undefined, functions: Functions): Sequence {
    if (!node.standsFor) return this.#grow(node, ipu);
    const [body] = node.bodies;
    const call = new OutlinedCall(this, node, ipu);
    const grow: GrowBody = (parameters, onGrown) => {
      this.#define(body.inputs, parameters);
      return new Sequence(
        body.nodes.map((inner, at) => this.#grow(inner, ipu, (grower) => onGrown(grower, at))),
      );
    };
    getOrCreate(functions, body, () => new OutlinedFunction(this, body, call, grow)).call(call);
    this.#define(node.outputs, call.outputs);
    return call.prog;
  }

  #grow(node: TypedNode, ipu: number | undefined, onGrown?: (grower: NodeGrower) => void): Sequence {
    const grow = (layout?: InputCreator): NodeGrower => {
      const grower = new NodeGrower(this, node, ipu, layout);
      grower.grow();
      onGrown?.(grower);
      return grower;
    };
    const [first] = node.outputs;
    if (first?.storage === "deferred") {
      this.#values.set(first, new Value(first, { grow }));
      return new Sequence();
    }
    const { outputs, prog } = grow();
    this.#define(node.outputs, outputs);
    return prog;
  }
}
