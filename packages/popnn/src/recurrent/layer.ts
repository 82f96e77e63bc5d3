/** What recurrent layers share: weigh the whole input in one product, then loop over time on the device. */
import {
  Copy,
  concat,
  type DebugContextLike,
  type DebugInfo,
  FLOAT,
  type Graph,
  Sequence,
  type Tensor,
  type Type,
  UNSIGNED_INT,
  WriteUndef,
} from "@emu/poplar";

import { createMatMulInputRHS, matMul, type PlanningCache, type PlanOptions } from "@emu/poplin";
import {
  countedLoop,
  createSliceableTensor,
  dynamicSlice,
  dynamicUpdate,
  expr,
  map,
  mapInPlace,
} from "@emu/popops";

const { _1, _2, _3, _4, Add, Cast, Lt, PlaceHolder, Select, Sub } = expr;

/** How a layer's matrix products are planned. */
export type Planning = readonly [options?: PlanOptions, cache?: PlanningCache | null];

/** One direction of a layer. */
export interface Layer {
  /** [steps, batch, inputs]. */
  readonly input: Tensor;
  /** [gates, inputs, outputs]. */
  readonly inputWeights: Tensor;
  /** [gates, outputs, outputs]. */
  readonly outputWeights: Tensor;
  /** Each is [gates, outputs]. They go with the input's product and with the output's. */
  readonly inputBiases?: Tensor;
  readonly outputBiases?: Tensor;
  /** Each is [batch, outputs], and the first is the output. */
  readonly initialStates: readonly Tensor[];
  /** The steps of each sequence, [batch] or [1]. Past them, its states stay as they are and its output is 0. */
  readonly lengths?: Tensor;
  /** Runs each sequence from its last step to its first. */
  readonly reverse?: boolean;
  /** Whether the output of every step is wanted. */
  readonly fullSequence: boolean;
  /** Gives what the output weights multiply in place of a state. */
  readonly beforeWeighing?: (state: Tensor, prog: Sequence) => Tensor;
  readonly planning?: Planning;
}

/** Gives an expression the elements of a tensor, as floats. */
export type Read = (tensor: Tensor) => expr.Expr;

/** An element-wise value of a time step. Nothing is computed until `evaluate` is given the term. */
export type Term = (read: Read) => expr.Expr;

/** What a cell works with during one time step. */
export interface TimeStep {
  readonly states: readonly Tensor[];
  /** One gate's share of the weighted input, with its bias. */
  fromInput(gate: number): Term;
  /** Multiplies `state` by the output weights of these gates, and gives each one's share, with its bias. */
  fromState(state: Tensor, gates: readonly number[]): Term[];
  /** Computes a term in one fused `map`, rounding once. */
  evaluate(term: Term): Tensor;
}

/** Returns the next states, as new tensors. */
export type Cell = (timeStep: TimeStep) => Tensor[];

/** What a layer computes. */
export interface LayerResult {
  /** [steps, batch, outputs], if it was wanted. */
  readonly sequence: Tensor | undefined;
  readonly finalStates: Tensor[];
}

/** [gates, inputs, outputs] as the matrix [inputs, gates × outputs]. */
function asMatrix(weights: Tensor): Tensor {
  return weights.dimShuffle([1, 0, 2]).flatten(1, 3);
}

/** Weights of the shape [gates, inputs, outputs], laid out for multiplying `rows` rows by all the gates at once. */
export function createGateWeights(
  graph: Graph,
  type: Type,
  rows: number,
  [gates, inputs, outputs]: readonly number[],
  debug: DebugContextLike,
  planning: Planning = [],
): Tensor {
  const matrix = createMatMulInputRHS(
    graph,
    type,
    [rows, inputs],
    [inputs, gates * outputs],
    debug,
    ...planning,
  );
  return matrix.reshape([inputs, gates, outputs]).dimShuffle([1, 0, 2]);
}

function makeTimeStep(
  graph: Graph,
  layer: Layer,
  weighted: Tensor,
  states: Tensor[],
  prog: Sequence,
  debug: DebugInfo,
): TimeStep {
  const { outputWeights, planning = [] } = layer;
  const outputs = outputWeights.dim(2);
  const share = (product: Tensor, index: number, bias: Tensor | undefined): Term => {
    const columns = product.slice(index * outputs, (index + 1) * outputs, 1);
    return (read) => (bias ? Add(read(columns), read(bias)) : read(columns));
  };
  return {
    states,
    fromInput: (gate) => share(weighted, gate, layer.inputBiases?.at(gate)),
    fromState(state, gates) {
      // In their stored order, the gates are the matrix that their weights were laid out for.
      const stored = gates.toSorted((a, b) => a - b);
      const weights = concat(stored.map((gate) => outputWeights.slice(gate, gate + 1)));
      const rows = layer.beforeWeighing?.(state, prog) ?? state;
      const product = matMul(graph, rows, asMatrix(weights), prog, debug.child("weighOutput"), ...planning);
      return gates.map((gate) => share(product, stored.indexOf(gate), layer.outputBiases?.at(gate)));
    },
    evaluate(term) {
      const operands: Tensor[] = [];
      const value = term((tensor) => Cast(PlaceHolder(operands.push(tensor)), FLOAT));
      return map(graph, Cast(value, weighted.elementType()), operands, prog, debug.child("cell"));
    },
  };
}

/** Adds a layer whose arguments have been checked. */
export function addLayer(
  graph: Graph,
  layer: Layer,
  cell: Cell,
  prog: Sequence,
  debug: DebugInfo,
): LayerResult {
  const { input, inputWeights, planning = [] } = layer;
  const [steps, batch] = input.shape();
  const [gates, , outputs] = inputWeights.shape();
  const type = input.elementType();
  const create = (shape: number[], name: string): Tensor =>
    createSliceableTensor(graph, type, shape, [0], [Math.min(shape[0], 1)], debug.child(name));
  const states = layer.initialStates.map((initial) => {
    const state = create([1, batch, outputs], "state").at(0);
    prog.add(new Copy(initial, state, debug));
    return state;
  });
  const sequence = layer.fullSequence ? create([steps, batch, outputs], "output") : undefined;
  if (steps * batch * outputs === 0) return { sequence, finalStates: states };
  if (sequence) prog.add(new WriteUndef(sequence, debug));

  const rows = input.flatten(0, 2);
  const product = matMul(graph, rows, asMatrix(inputWeights), prog, debug.child("weighInput"), ...planning);
  // Left in the product's layout, all of it would be rearranged for every step's slice.
  const weighted = create([steps, batch, gates * outputs], "weighted");
  prog.add(new Copy(product, weighted, debug));
  const lengths = layer.lengths?.expand([1]);
  const pass = (counter: Tensor): Sequence => {
    const body = new Sequence();
    // Going backwards, a short sequence keeps its initial states until the loop reaches its last step.
    const time = layer.reverse ? map(graph, Sub(steps - 1, _1), [counter], body, debug) : counter;
    const current = steps === 1 ? weighted : dynamicSlice(graph, weighted, time, [0], [1], body, debug);
    const next = cell(makeTimeStep(graph, layer, current.at(0), states, body, debug));
    const whileRunning = Select(_2, _1, Lt(_3, Cast(_4, UNSIGNED_INT)));
    for (const [i, state] of states.entries()) {
      if (lengths) mapInPlace(graph, whileRunning, [state, next[i], time, lengths], body, debug);
      else body.add(new Copy(next[i], state, debug));
    }
    if (!sequence) return body;
    const output = lengths
      ? map(graph, Select(_1, 0, Lt(_2, Cast(_3, UNSIGNED_INT))), [next[0], time, lengths], body, debug)
      : next[0];
    dynamicUpdate(graph, sequence, output.expand([0]), time, [0], [1], body, debug);
    return body;
  };
  prog.add(countedLoop(graph, steps, pass, debug));
  return { sequence, finalStates: states };
}
