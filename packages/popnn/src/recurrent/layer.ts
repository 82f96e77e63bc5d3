/** What recurrent layers share: weigh the whole input in one product, then loop over time on the device. */
import {
  Copy,
  concat,
  type DebugContextLike,
  type DebugInfo,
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
import { type Cell, Scope, type Trace, traceCell } from "./trace.js";

const { _1, _2, _3, _4, Add, Cast, Lt, Select, Sub } = expr;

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
  /** [rows, outputs]: weights that the cell applies element by element. */
  readonly peepholes?: Tensor;
  /** Each is [batch, outputs], and the first is the output. */
  readonly initialStates: readonly Tensor[];
  /** The steps of each sequence, [batch] or [1]. Past them, its states stay as they are and its output is 0. */
  readonly lengths?: Tensor;
  /** Runs each sequence from its last step to its first. */
  readonly reverse?: boolean;
  /** Whether the output of every step is wanted. */
  readonly fullSequence: boolean;
  /** Whether the intermediates are wanted. */
  readonly training?: boolean;
  /** Gives what the output weights multiply in place of a state. */
  readonly beforeWeighing?: (state: Tensor, prog: Sequence) => Tensor;
  readonly planning?: Planning;
}

/** What a layer computes. */
export interface LayerResult {
  /** [steps, batch, outputs], if it was wanted. */
  readonly sequence: Tensor | undefined;
  readonly finalStates: Tensor[];
  /** What the backward pass needs, [steps, values, batch, outputs], if it was wanted. */
  readonly intermediates: Tensor | undefined;
}

/** [gates, inputs, outputs] as the matrix [inputs, gates × outputs]. */
export function asMatrix(weights: Tensor): Tensor {
  return weights.dimShuffle([1, 0, 2]).flatten(1, 3);
}

/** These entries of one of a tensor's dimensions. */
export function pick(t: Tensor, indices: readonly number[], dimension = 0): Tensor {
  return concat(
    indices.map((index) => t.slice(index, index + 1, dimension)),
    dimension,
  );
}

/** A tensor whose first dimension is time, laid out for taking one step at a time. */
export function createSteps(graph: Graph, type: Type, shape: number[], debug: DebugContextLike): Tensor {
  return createSliceableTensor(graph, type, shape, [0], [Math.min(shape[0], 1)], debug);
}

/** The entry of such a tensor at `time`. */
export function stepOf(graph: Graph, t: Tensor, time: Tensor, body: Sequence, debug: DebugInfo): Tensor {
  return (t.dim(0) === 1 ? t : dynamicSlice(graph, t, time, [0], [1], body, debug)).at(0);
}

export function traceLayer(layer: Layer, cell: Cell): Trace {
  return traceCell(cell, {
    states: layer.initialStates.length,
    gates: layer.inputWeights.dim(0),
    peepholes: layer.peepholes?.dim(0) ?? 0,
  });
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

/** Adds one step's statements to `body`, and returns the scope that has their values. */
function addTimeStep(
  graph: Graph,
  layer: Layer,
  trace: Trace,
  weighted: Tensor,
  states: Tensor[],
  body: Sequence,
  debug: DebugInfo,
): Scope {
  const { outputWeights, peepholes, planning = [] } = layer;
  const outputs = outputWeights.dim(2);
  const scope = new Scope(graph, weighted.elementType(), body, debug.child("cell"));
  const share = (product: Tensor, index: number, bias: Tensor | undefined): expr.Expr => {
    const columns = scope.read(product.slice(index * outputs, (index + 1) * outputs, 1));
    return bias ? Add(columns, scope.read(bias)) : columns;
  };
  for (const [i, symbol] of trace.states.entries()) scope.bind(symbol, states[i]);
  for (const [gate, symbol] of trace.inputs.entries())
    scope.bind(symbol, share(weighted, gate, layer.inputBiases?.at(gate)));
  if (peepholes) for (const [row, symbol] of trace.peepholes.entries()) scope.bind(symbol, peepholes.at(row));
  for (const statement of trace.statements) {
    if (statement.kind !== "product") {
      // The cell goes on from a kept value before it is rounded, so training and inference give the same bits.
      const { kind, symbol, value } = statement;
      scope.bind(symbol, kind === "keep" ? value : scope.tensorOf(value));
      continue;
    }
    const state = scope.tensorOf(statement.rows);
    const rows = layer.beforeWeighing?.(state, body) ?? state;
    const weights = asMatrix(pick(outputWeights, statement.gates));
    const product = matMul(graph, rows, weights, body, debug.child("weighOutput"), ...planning);
    for (const [i, gate] of statement.gates.entries())
      scope.bind(statement.shares[i], share(product, i, layer.outputBiases?.at(gate)));
  }
  return scope;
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
  const trace = traceLayer(layer, cell);
  const create = (shape: number[], name: string): Tensor =>
    createSteps(graph, type, shape, debug.child(name));
  const states = layer.initialStates.map((initial) => {
    const state = create([1, batch, outputs], "state").at(0);
    prog.add(new Copy(initial, state, debug));
    return state;
  });
  const sequence = layer.fullSequence ? create([steps, batch, outputs], "output") : undefined;
  const intermediates = layer.training
    ? create([steps, trace.saved.length, batch, outputs], "intermediates")
    : undefined;
  const result = { sequence, finalStates: states, intermediates };
  if (steps * batch * outputs === 0) return result;
  for (const t of [sequence, intermediates]) if (t) prog.add(new WriteUndef(t, debug));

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
    const current = stepOf(graph, weighted, time, body, debug);
    const scope = addTimeStep(graph, layer, trace, current, states, body, debug);
    if (intermediates) {
      const saved = trace.saved.map((symbol) => scope.tensorOf(symbol).expand([0, 0]));
      dynamicUpdate(graph, intermediates, concat(saved, 1), time, [0], [1], body, debug);
    }
    const next = trace.nextStates.map((symbol) => scope.tensorOf(symbol));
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
  return result;
}
