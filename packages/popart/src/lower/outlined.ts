/** An outlined body as one of poputil's graph functions, and the calls of that function. */

import { type DebugInfo, type Graph, Sequence, type Tensor, type Type } from "@emu/poplar";
import { getOrCreate } from "@emu/poplar/internal";
import { graphfn } from "@emu/poputil";
import { balancedCloner } from "@emu/poputil/internal";
import type { Node } from "../ir/model.js";
import { outputsOf, type TypedGraph, type TypedInput, type TypedNode } from "../ir/typed.js";
import { cloneOrSpread } from "../opx/clone.js";
import type { InputCreator } from "../opx/devicex.js";
import { deviceType } from "../tensors/data-type.js";
import type { ModelTensor } from "../tensors/model-tensor.js";
import { byType } from "./by-type.js";
import type { NodeGrower, Surroundings } from "./node-grower.js";
import { type Maker, Value } from "./value.js";

/** Grows a body's nodes, tells `onGrown` of each with its place, and returns their program. */
export type GrowBody = (
  parameters: readonly Value[],
  onGrown: (grower: NodeGrower, at: number) => void,
) => Sequence;

/** A call while it is lowered. */
export class OutlinedCall implements Maker {
  readonly node: Node;
  readonly graph: Graph;
  readonly debug: DebugInfo;
  readonly prog = new Sequence();
  readonly outputs: Value[] = [];
  readonly used = new Set<Value>();

  constructor(
    private readonly around: Surroundings,
    readonly typed: TypedNode,
    readonly ipu: number | undefined,
  ) {
    this.node = typed.op;
    this.graph = around.placement.graphOf(ipu);
    this.debug = around.trail.forCall(typed.op);
  }

  use(value: Value, create?: InputCreator): Tensor {
    return this.around.placement.tensorFor(this, value, create);
  }
}

function typesOf(tensors: readonly ModelTensor[]): Type[] {
  return [...new Set(tensors.map(({ type }) => deviceType(type)))];
}

export class OutlinedFunction {
  readonly #function: graphfn.VoidFunction;

  readonly #cloners = new Map<Tensor, ReturnType<typeof balancedCloner>>();
  #parameters: readonly Tensor[] = [];
  #results: readonly Tensor[] = [];
  /** By the place of each node in the body. */
  readonly #growers = new Map<number, NodeGrower>();
  readonly #first: OutlinedCall;

  /** Grows the body, in the name of the first call. */
  constructor(
    private readonly around: Surroundings,
    body: TypedGraph,
    first: OutlinedCall,
    grow: GrowBody,
  ) {
    const { graph, ipu, debug, typed } = first;
    this.#first = first;

    // A weight's parameter is laid out by the node that reads it, so the body fills in the signature's tensors.
    const unknown = (type: Type): Tensor => graph.addVariable(type, [0], debug.child());
    const signature = [
      ...typesOf(body.inputs).map((type) => graphfn.input(unknown(type))),
      ...typesOf(body.outputs).map((type) => graphfn.output(unknown(type))),
    ];
    const define = (slots: Tensor[], prog: Sequence): void => {
      const parameters = body.inputs.map((tensor, i) => {
        const parameter = new Value(tensor, { isParameter: true }).standFor(tensor);
        const argument = around.valueOf((typed.inputs[i] as TypedInput).tensor);
        if (argument.tensor && !argument.source.literal)
          parameter.placed.set(ipu, cloneOrSpread(graph, first.use(argument), debug.child(tensor.name)));
        return parameter;
      });
      const steps = grow(parameters, (grower, at) => this.#growers.set(at, grower));
      this.#parameters = parameters.map((parameter) => first.use(parameter));
      this.#results = body.outputs.map((output) => first.use(around.valueOf(output)));
      prog.add(steps);
      slots.splice(0, slots.length, ...this.#arguments(this.#parameters, this.#results));
    };
    this.#function = new graphfn.VoidFunction(graph, signature, define, false, debug.child(), {
      assignableArgs: true,
    });
  }

  /** Fills in a call's program and outputs. */
  call(call: OutlinedCall): void {
    const { typed, graph, ipu, debug, prog } = call;
    const { trail } = this.around;
    const args = this.#parameters.map((parameter, i) => {
      const value = this.around.valueOf((typed.inputs[i] as TypedInput).tensor);
      // In its parameter's layout, a weight is copied within its tiles, and an unchecked run need not copy it at all.
      return call.use(value, (context) =>
        getOrCreate(this.#cloners, parameter, () => balancedCloner(graph, parameter))(context),
      );
    });
    const results = this.#results.map((result, i) =>
      cloneOrSpread(graph, result, debug.child(typed.outputs[i]?.name)),
    );
    const ops = typed.standsFor as readonly Node[];
    const standIns =
      call === this.#first
        ? undefined
        : new Map(
            Array.from(this.#growers, ([at, { debug, opType }]) => [debug, trail.forNode(ops[at], opType)]),
          );
    this.#function.callWithStandIns(standIns, this.#arguments(args, results), prog, debug.child());
    for (const [i, tensor] of outputsOf(typed).entries()) {
      call.outputs[i] = new Value(tensor, { maker: call, prog }).standFor(tensor);
      call.outputs[i].placed.set(ipu, results[i]);
    }
  }

  /** One argument for each type, so that one step copies all the tensors of a type, as Poplar merges such copies. */
  #arguments(inputs: readonly Tensor[], outputs: readonly Tensor[]): Tensor[] {
    return [...byType(inputs), ...byType(outputs)];
  }
}
