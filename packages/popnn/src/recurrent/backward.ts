/** A layer's gradients: a loop on the device that goes back through time, then a few products over all the steps. */
import {
  Copy,
  concat,
  type DebugInfo,
  type Graph,
  Sequence,
  type Tensor,
  UNSIGNED_INT,
  WriteUndef,
} from "@emu/poplar";
import { range } from "@emu/poplar/internal";
import { createMatMulInputRHS, matMul } from "@emu/poplin";
import { countedLoop, dynamicUpdate, expr, iota, map, Operation, reduce, zero } from "@emu/popops";
import { duplicate, mapTensorLinearly } from "@emu/poputil";
import { type CellGradient, differentiate } from "./cell-gradient.js";
import { asMatrix, createSteps, type Layer, pick, stepOf, traceLayer } from "./layer.js";
import { type Cell, Scope, type Trace } from "./trace.js";

const { _1, _2, _3, Add, Cast, Gt, Lt, Select, Sub } = expr;

/** The gradients of what a layer computed. One that is left out is 0. */
export interface OutputGradients {
  readonly sequence?: Tensor;
  readonly finalStates: readonly (Tensor | undefined)[];
}

/** What the loop computes. */
export interface LoopGradients {
  readonly initialStates: Tensor[];
  /** The gradients of every step's gates, [steps, values, batch, outputs]. */
  readonly deltas: Tensor;
}

/** Adds the parts of the backward pass of a layer whose arguments have been checked. Each gradient has its tensor's shape. */
export class BackwardPass {
  readonly #trace: Trace;
  readonly #gradient: CellGradient;

  constructor(
    private readonly graph: Graph,
    private readonly layer: Layer,
    cell: Cell,
  ) {
    this.#trace = traceLayer(layer, cell);
    this.#gradient = differentiate(this.#trace);
  }

  /** The shape of the forward pass's intermediates. */
  intermediatesShape(): number[] {
    return this.#shapeOf(this.#trace.saved.length);
  }

  deltasShape(): number[] {
    return this.#shapeOf(this.#gradient.deltas.length);
  }

  /** Takes the steps in the opposite order to the forward pass. */
  addLoop(intermediates: Tensor, given: OutputGradients, prog: Sequence, debug: DebugInfo): LoopGradients {
    const { graph, layer } = this;
    const [steps, , batch, outputs] = intermediates.shape();
    const create = (shape: number[], name: string): Tensor =>
      createSteps(graph, intermediates.elementType(), shape, debug.child(name));
    const carried = layer.initialStates.map((_, i) => {
      const [gradient, final] = [create([1, batch, outputs], "stateGrad").at(0), given.finalStates[i]];
      if (final) prog.add(new Copy(final, gradient, debug));
      else zero(graph, gradient, prog, debug);
      return gradient;
    });
    const deltas = create(this.deltasShape(), "deltas");
    if (deltas.numElements() === 0) return { initialStates: carried, deltas };
    prog.add(new WriteUndef(deltas, debug));

    // What is not laid out for the loop would be rearranged at every step.
    const arrange = (t: Tensor, layout: Tensor): Tensor => {
      prog.add(new Copy(t, layout, debug));
      return layout;
    };
    const sequence = given.sequence && arrange(given.sequence, create([steps, batch, outputs], "outputGrad"));
    const transposed = this.#gradient.products.map(({ product }) => {
      const weights = asMatrix(pick(layer.outputWeights, product.gates)).transpose();
      const shapes = [[batch, weights.dim(0)], weights.shape()] as const;
      const name = debug.child("transposedWeights");
      const planning = layer.planning ?? [];
      return arrange(
        weights,
        createMatMulInputRHS(graph, weights.elementType(), ...shapes, name, ...planning),
      );
    });
    const pass = (counter: Tensor): Sequence => {
      const body = new Sequence();
      const time = layer.reverse ? counter : map(graph, Sub(steps - 1, _1), [counter], body, debug);
      const saved = stepOf(graph, intermediates, time, body, debug);
      const outputGrad = sequence && stepOf(graph, sequence, time, body, debug);
      const found = this.#addTimeStep({ time, saved, outputGrad, carried, transposed }, body, debug);
      dynamicUpdate(graph, deltas, found.expand([0]), time, [0], [1], body, debug);
      return body;
    };
    prog.add(countedLoop(graph, steps, pass, debug));
    return { initialStates: carried, deltas };
  }

  input(deltas: Tensor, prog: Sequence, debug: DebugInfo): Tensor {
    const { input, inputWeights } = this.layer;
    const columns = columnsOf(deltas, this.#gradient.inputDeltas);
    const weights = asMatrix(inputWeights).transpose();
    return this.#multiply(columns, weights, prog, debug, "inputGrad").reshape(input.shape());
  }

  inputWeights(deltas: Tensor, prog: Sequence, debug: DebugInfo): Tensor {
    return this.#weights(this.layer.input, deltas, this.#gradient.inputDeltas, prog, debug);
  }

  outputWeights(intermediates: Tensor, deltas: Tensor, prog: Sequence, debug: DebugInfo): Tensor {
    const parts = this.#gradient.products.map((each) => {
      const rows = intermediates.dimRoll(1).at(this.#trace.saved.indexOf(each.product.rows));
      return this.#weights(rows, deltas, each.deltas, prog, debug);
    });
    return pick(concat(parts), this.#placesOfGates());
  }

  /** The gradients of the weights that are applied element by element. */
  biasesAndPeepholes(
    deltas: Tensor,
    prog: Sequence,
    debug: DebugInfo,
  ): { inputBiases: Tensor; outputBiases?: Tensor; peepholes?: Tensor } {
    const { inputDeltas, products, peepholeDeltas } = this.#gradient;
    const sums = reduce(this.graph, deltas, [0, 2], Operation.ADD, prog, debug.child("biasesGrad"));
    const ofProducts = products.flatMap((each) => each.deltas);
    const inputBiases = pick(sums, inputDeltas);
    // Most gates have one sum for both biases. A copy lets the caller write to either gradient.
    const shared = pick(pick(sums, ofProducts), this.#placesOfGates());
    const outputBiases = this.layer.outputBiases && duplicate(this.graph, shared, prog, debug);
    return { inputBiases, outputBiases, peepholes: this.layer.peepholes && pick(sums, peepholeDeltas) };
  }

  #shapeOf(values: number): number[] {
    const { input, outputWeights } = this.layer;
    return [input.dim(0), values, input.dim(1), outputWeights.dim(2)];
  }

  /** Where each gate comes among those of all the products. */
  #placesOfGates(): number[] {
    const gates = this.#gradient.products.flatMap(({ product }) => product.gates);
    return range(gates.length).map((gate) => gates.indexOf(gate));
  }

  /** Takes `carried` from after the step to before it, and returns the step's deltas. */
  #addTimeStep(
    step: { time: Tensor; saved: Tensor; outputGrad?: Tensor; carried: Tensor[]; transposed: Tensor[] },
    body: Sequence,
    debug: DebugInfo,
  ): Tensor {
    const { graph, layer } = this;
    const { lengths, peepholes, planning = [] } = layer;
    const { time, saved, outputGrad, carried, transposed } = step;
    const [trace, gradient] = [this.#trace, this.#gradient];
    const scope = new Scope(graph, saved.elementType(), body, debug.child("cellGrad"));
    for (const each of trace.statements) if (each.kind === "evaluate") scope.bind(each.symbol, each.value);
    for (const [i, symbol] of trace.saved.entries()) scope.bind(symbol, saved.at(i));
    if (peepholes)
      for (const [row, symbol] of trace.peepholes.entries()) scope.bind(symbol, peepholes.at(row));
    const later = carried.map((t) => scope.read(t));
    for (const [i, symbol] of gradient.incoming.entries())
      scope.bind(symbol, i === 0 && outputGrad ? Add(later[i], scope.read(outputGrad)) : later[i]);
    const running =
      lengths &&
      scope.read(map(graph, Lt(_1, Cast(_2, UNSIGNED_INT)), [time, lengths.expand([1])], body, debug));
    const whileRunning = (value: expr.Expr, otherwise: expr.ExprLike): Tensor =>
      scope.tensorOf(running ? Select(value, otherwise, Gt(running, 0)) : value);

    const computed: Tensor[] = [];
    const deltasAt = (indices: readonly number[]): Tensor =>
      concat(
        indices.map((i) => {
          const value = gradient.deltas[i];
          computed[i] ??= value ? whileRunning(value, 0) : this.#zeros(carried[0].shape(), body, debug);
          return computed[i].expand([0]);
        }),
      );
    for (const [i, { deltas, result }] of gradient.products.entries()) {
      const name = debug.child("weighDeltas");
      scope.bind(result, matMul(graph, asMatrix(deltasAt(deltas)), transposed[i], body, name, ...planning));
    }
    const all = deltasAt(range(gradient.deltas.length));
    const earlier = gradient.outgoing.map((value, i) => whileRunning(value, later[i]));
    for (const [i, t] of earlier.entries()) body.add(new Copy(t, carried[i], debug));
    return all;
  }

  /** The gradient of the weights that multiplied `rows`, [steps, batch, size], to give the gates with these deltas. */
  #weights(
    rows: Tensor,
    deltas: Tensor,
    indices: readonly number[],
    prog: Sequence,
    debug: DebugInfo,
  ): Tensor {
    const transposed = this.#withoutPadding(rows, prog, debug).flatten(0, 2).transpose();
    const product = this.#multiply(transposed, columnsOf(deltas, indices), prog, debug, "weightsGrad");
    return product.reshape([rows.dim(2), indices.length, deltas.dim(3)]).dimShuffle([1, 0, 2]);
  }

  /** The deltas are 0 past the end of a sequence, but that would not cancel a NaN in its padding. */
  #withoutPadding(rows: Tensor, prog: Sequence, debug: DebugInfo): Tensor {
    const { graph, layer } = this;
    if (!layer.lengths || rows.numElements() === 0) return rows;
    const times = graph.addVariable(UNSIGNED_INT, [rows.dim(0)], debug.child("times"));
    mapTensorLinearly(graph, times);
    iota(graph, times, 0, prog, debug);
    const operands = [rows, times.expand([1, 1]), layer.lengths.expand([1])];
    return map(graph, Select(_1, 0, Lt(_2, Cast(_3, UNSIGNED_INT))), operands, prog, debug);
  }

  #multiply(a: Tensor, b: Tensor, prog: Sequence, debug: DebugInfo, name: string): Tensor {
    return matMul(this.graph, a, b, prog, debug.child(name), ...(this.layer.planning ?? []));
  }

  #zeros(shape: number[], prog: Sequence, debug: DebugInfo): Tensor {
    const t = createSteps(this.graph, this.layer.input.elementType(), [1, ...shape], debug).at(0);
    zero(this.graph, t, prog, debug);
    return t;
  }
}

/** Some of the deltas, as the matrix [steps × batch, indices × outputs]. */
function columnsOf(deltas: Tensor, indices: readonly number[]): Tensor {
  const [steps, , batch, outputs] = deltas.shape();
  return pick(deltas, indices, 1)
    .dimShuffle([0, 2, 1, 3])
    .reshape([steps * batch, indices.length * outputs]);
}
