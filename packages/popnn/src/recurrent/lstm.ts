/** The `lstm` namespace: long short-term memory, forward. */
import { type DebugContextLike, type Graph, type Sequence, type Tensor, UNSIGNED_INT } from "@emu/poplar";
import { checkInstance } from "@emu/poplar/internal";
import { expr, mapInPlace, Operation, reduce, zero } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkWritable } from "@emu/poputil/internal";
import { lstmCell } from "./cells.js";
import { addLayer } from "./layer.js";
import {
  linearCreator,
  RecurrentCall,
  RecurrentParams,
  type RecurrentWeights,
  type Trailing,
} from "./params.js";
import { BasicLstmCellUnit } from "./units.js";

export { createInput, createWeights, createWeightsBiases, createWeightsKernel } from "./params.js";

/** The weights of an LSTM, which has four gates. */
export type LstmWeights = RecurrentWeights;

/** What an LSTM carries from step to step. Each is [batch, outputs]. */
export interface LstmState {
  output: Tensor;
  cellState: Tensor;
}

/** Forget gate, input gate, candidate, output gate. */
export function getDefaultBasicLstmCellOrder(): BasicLstmCellUnit[] {
  const { FORGET_GATE, INPUT_GATE, CANDIDATE, OUTPUT_GATE } = BasicLstmCellUnit;
  return [FORGET_GATE, INPUT_GATE, CANDIDATE, OUTPUT_GATE];
}

/** Describes an LSTM. */
export class LstmParams extends RecurrentParams<BasicLstmCellUnit> {
  cellOrder: readonly BasicLstmCellUnit[] = getDefaultBasicLstmCellOrder();
  /** A sequence that is shorter than the longest keeps the cell state of its own last step, instead of 0. */
  preserveFinalState = false;

  /** @internal */
  units(): BasicLstmCellUnit[] {
    return getDefaultBasicLstmCellOrder();
  }
}

/** The `output` of an initial state. */
export const createInitialOutput = linearCreator("createInitialOutput", "state");
/** The `cellState` of an initial state. */
export const createInitialCellState = linearCreator("createInitialCellState", "state");

/** An initial state. Its values are yet to be set. */
export function createInitialState(graph: Graph, params: LstmParams, ...rest: Trailing): LstmState {
  const call = new RecurrentCall("createInitialState", graph, params, rest);
  const debug = call.begin();
  return {
    output: call.createLinear("state", debug.child("output")),
    cellState: call.createLinear("state", debug.child("cellState")),
  };
}

/** Sets both tensors of a state to 0. */
export function zeroInitialState(
  graph: Graph,
  state: LstmState,
  prog: Sequence,
  debugContext?: DebugContextLike,
): void {
  const api = "zeroInitialState";
  const tensors = { output: state?.output, cellState: state?.cellState };
  checkCall(api, graph, tensors, prog);
  for (const [name, t] of Object.entries(tensors)) checkWritable(api, name, t);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, tensors);
  for (const t of Object.values(tensors)) zero(graph, t, prog, debug);
}

/** PopLibs steps the whole batch until its longest sequence ends, with every gate of a finished one shut. */
function zeroFinished(
  graph: Graph,
  states: readonly Tensor[],
  lengths: Tensor,
  steps: number,
  prog: Sequence,
  debug: DebugContextLike,
): void {
  if (lengths.numElements() < 2 || states.length === 0) return;
  const { _1, _2, _3, Cast, Gte, Min, Select } = expr;
  const longest = reduce(graph, lengths, [0], Operation.MAX, prog, debug);
  const ranToTheEnd = Gte(Cast(_2, UNSIGNED_INT), Min(Cast(_3, UNSIGNED_INT), steps));
  for (const state of states)
    mapInPlace(graph, Select(_1, 0, ranToTheEnd), [state, lengths.expand([1]), longest], prog, debug);
}

/**
 * Runs an LSTM over `input`, [steps, batch, inputs]. Returns the output, which is [steps, batch, outputs] with
 * `outputFullSequence` and otherwise [batch, outputs], and the final cell state. A sequence that is shorter than the
 * longest ends with an output of 0, and unless `preserveFinalState` with a cell state of 0.
 */
export function lstmFwd(
  graph: Graph,
  params: LstmParams,
  stateInit: LstmState,
  input: Tensor,
  weights: LstmWeights,
  intermediates: null,
  prog: Sequence,
  ...rest: Trailing
): [output: Tensor, cellState: Tensor] {
  checkCall("lstmFwd", graph, {}, prog);
  const call = new RecurrentCall(
    "lstmFwd",
    graph,
    checkInstance("lstmFwd's params", params, LstmParams),
    rest,
  );
  const states = { output: stateInit?.output, cellState: stateInit?.cellState };
  call.checkForward(states, input, weights, params.varTimeSteps, intermediates);
  const debug = call.begin({ stateInit, input, weights });
  const layer = {
    ...weights,
    input,
    inputBiases: weights.biases,
    initialStates: Object.values(states),
    lengths: params.varTimeSteps?.flatten(),
    fullSequence: params.outputFullSequence,
    planning: call.planning,
  };
  const cell = lstmCell({
    gates: call.gates,
    gateActivation: call.gateActivation,
    candidateActivation: call.activation,
    outputActivation: call.activation,
  });
  const { sequence, finalStates } = addLayer(graph, layer, cell, prog, debug);
  const [output, cellState] = [sequence ?? finalStates[0], finalStates[1]];
  const zeroed = [...(sequence ? [] : [output]), ...(params.preserveFinalState ? [] : [cellState])];
  if (layer.lengths) zeroFinished(graph, zeroed, layer.lengths, params.timeSteps, prog, debug);
  debug.addOutputs({ output, cellState });
  return [output, cellState];
}
