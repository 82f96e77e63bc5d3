/** What the looping operators share: a counter on the tiles, and the tensors that follow it. */
import { Copy, PoplarError, Repeat, Sequence, type Tensor } from "@emu/poplar";
import { sameShape } from "@emu/poplar/internal";
import { sameElements } from "@emu/poplar/internal/layout";
import { createSliceableTensor, dynamicSlice, dynamicUpdate, expr, mapInPlace, zero } from "@emu/popops";
import type { ModelGraph } from "../../ir/model.js";
import type { GrownGraph } from "../../opx/devicex.js";
import type { Opx } from "../../opx/opx.js";
import { fromDeviceType } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";

export function checkOutputCount(graph: ModelGraph, count: number): void {
  if (graph.outputs.length !== count)
    throw new PoplarError(
      "argument-count",
      `Its subgraph has ${graph.outputs.length} outputs, but needs ${count}.`,
    );
}

export class Iteration {
  /** One turn's steps. */
  readonly body = new Sequence();
  /** Counts the turns from 0. */
  readonly counter: Tensor;

  /** `prog` gets what comes before the first turn. */
  constructor(
    private readonly opx: Opx<unknown>,
    private readonly prog: Sequence,
  ) {
    this.counter = opx.addVariable("uint32", [1], "counter");
    zero(opx.graph(), this.counter, prog, opx.debugContext("counter"));
  }

  /** This turn's entry of the outermost dimension. */
  entryOf(tensor: Tensor): Tensor {
    const { opx } = this;
    if (tensor.numElements() === 0)
      return opx.addVariable(fromDeviceType(tensor.elementType()), tensor.shape().slice(1));
    return dynamicSlice(opx.graph(), tensor, this.counter, [0], [1], this.body, opx.debugContext("slice")).at(
      0,
    );
  }

  /** Grows a subgraph as part of each turn. */
  run(graph: ModelGraph, inputs: readonly ModelTensor[]): GrownGraph["outputs"] {
    const { program, outputs } = this.opx.devicex.growGraph(graph, inputs);
    this.body.add(program);
    return outputs;
  }

  /** What `tensor` holds in each of `count` turns, along a new outermost dimension. */
  collect(tensor: Tensor, count: number): Tensor {
    const { opx } = this;
    const debug = opx.debugContext("collect");
    const stack = createSliceableTensor(
      opx.graph(),
      tensor.elementType(),
      [count, ...tensor.shape()],
      [0],
      [Math.min(1, count)],
      0,
      debug,
    );
    if (stack.numElements() === 0) return stack;
    zero(opx.graph(), stack, this.prog, debug);
    dynamicUpdate(opx.graph(), stack, tensor.expand([0]), this.counter, [0], [1], this.body, debug);
    return stack;
  }

  /** Ends a turn: each state takes its next value, all at once, and the counter goes up. */
  advance(states: readonly Tensor[], next: readonly Tensor[]): void {
    const { opx, body } = this;
    const moves = states.flatMap((state, i) => {
      if (!sameShape(state.shape(), next[i].shape()))
        throw new PoplarError(
          "data-dependent-shape",
          `A tensor that it carries goes from ${state} to ${next[i]}, but an IPU program has fixed shapes.`,
        );
      if (sameElements(state, next[i])) return [];
      const isState = states.some((other) => other.intersectsWith(next[i]));
      return [new Copy(isState ? opx.cloneNcopy(body, next[i]) : next[i], state, opx.debugContext("carry"))];
    });
    for (const move of moves) body.add(move);
    mapInPlace(
      opx.graph(),
      expr.Add(expr._1, expr.Const(1)),
      [this.counter],
      body,
      opx.debugContext("counter"),
    );
  }

  repeat(count: number): void {
    if (count > 0) this.prog.add(new Repeat(count, this.body, this.opx.debugContext()));
  }
}
