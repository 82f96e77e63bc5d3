/** The `lstm` namespace: long short-term memory. */
import {
  type DebugContextLike,
  type Graph,
  PoplarError,
  type Sequence,
  Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { checkInstance, show } from "@emu/poplar/internal";
import { add, expr, mapInPlace, Operation, reduce, zero } from "@emu/popops";
import { duplicate, PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall, checkWritable } from "@emu/poputil/internal";
import { BackwardCall, type CheckedLayer } from "./backward-call.js";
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

function checkLayer(
  api: string,
  graph: Graph,
  params: LstmParams,
  prog: Sequence,
  stateInit: LstmState,
  input: Tensor,
  weights: LstmWeights,
  trailing: Trailing,
): CheckedLayer {
  checkCall(api, graph, {}, prog);
  const call = new RecurrentCall(api, graph, checkInstance(`${api}'s params`, params, LstmParams), trailing);
  const states = { output: stateInit?.output, cellState: stateInit?.cellState };
  call.checkLayer(states, input, weights, params.varTimeSteps);
  const layer = {
    input,
    inputWeights: weights.inputWeights,
    outputWeights: weights.outputWeights,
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
  return { call, layer, cell };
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
): [output: Tensor, cellState: Tensor];
/** The same, and returns the intermediates that the backward pass needs. */
export function lstmFwd(
  graph: Graph,
  params: LstmParams,
  stateInit: LstmState,
  input: Tensor,
  weights: LstmWeights,
  intermediates: true,
  prog: Sequence,
  ...rest: Trailing
): [output: Tensor, cellState: Tensor, intermediates: Tensor];
export function lstmFwd(
  graph: Graph,
  params: LstmParams,
  stateInit: LstmState,
  input: Tensor,
  weights: LstmWeights,
  wanted: true | null,
  prog: Sequence,
  ...rest: Trailing
): Tensor[] {
  const { call, layer, cell } = checkLayer("lstmFwd", graph, params, prog, stateInit, input, weights, rest);
  const training = call.wantsIntermediates(wanted);
  const debug = call.begin({ stateInit, input, weights });
  const { sequence, finalStates, intermediates } = addLayer(graph, { ...layer, training }, cell, prog, debug);
  const [output, cellState] = [sequence ?? finalStates[0], finalStates[1]];
  const zeroed = [...(sequence ? [] : [output]), ...(params.preserveFinalState ? [] : [cellState])];
  if (layer.lengths) zeroFinished(graph, zeroed, layer.lengths, params.timeSteps, prog, debug);
  debug.addOutputs({ output, cellState, ...(intermediates && { intermediates }) });
  return intermediates ? [output, cellState, intermediates] : [output, cellState];
}

/** The arguments of `lstmBwd` and `lstmBwdWithWU`. */
type LstmBwdArguments = [
  graph: Graph,
  params: LstmParams,
  prog: Sequence,
  stateInit: LstmState,
  fwdIntermediates: Tensor,
  weights: LstmWeights,
  input: Tensor,
  output: Tensor,
  outputGrad: Tensor,
  lastStepStateGrad?: Partial<LstmState> | Tensor | null,
  ...rest: Trailing,
];

/** The gradients of the last output and the last cell state. A tensor alone is the latter. */
function lastGradientsOf(api: string, call: RecurrentCall, given: unknown): (Tensor | undefined)[] {
  if (typeof (given ?? {}) !== "object" || Array.isArray(given))
    throw new PoplarError(
      "invalid-argument",
      `${api}: lastStepStateGrad must be an LstmState, the cell state's gradient or null, but is ${show(given)}.`,
    );
  const state: Partial<LstmState> = given instanceof Tensor ? { cellState: given } : (given ?? {});
  return (["output", "cellState"] as const).map((name) => {
    const gradient = state[name] ?? undefined;
    if (gradient !== undefined) call.checkTensor(`lastStepStateGrad.${name}`, gradient, call.shapes.state);
    return gradient;
  });
}

function addBackward(
  api: string,
  ...[
    graph,
    params,
    prog,
    stateInit,
    fwdIntermediates,
    weights,
    input,
    output,
    outputGrad,
    last,
    ...rest
  ]: LstmBwdArguments
): [call: BackwardCall, stateInitGrad: LstmState, inputGrad: Tensor | undefined, deltas: Tensor] {
  const checked = checkLayer(api, graph, params, prog, stateInit, input, weights, rest);
  const finals = lastGradientsOf(api, checked.call, last);
  const call = new BackwardCall(graph, params, prog, checked, { fwdIntermediates, output, outputGrad });
  const { fullSequence, lengths } = checked.layer;
  const { debug } = call;
  if (!fullSequence) finals[0] = finals[0] ? add(graph, finals[0], outputGrad, prog, debug) : outputGrad;
  if (lengths) {
    // No gradient passes through a final state that the forward pass set to 0.
    const cleared = params.preserveFinalState ? [0] : [0, 1];
    for (const i of cleared) finals[i] &&= duplicate(graph, finals[i], prog, debug);
    const zeroed = cleared.flatMap((i) => finals[i] ?? []);
    zeroFinished(graph, zeroed, lengths, params.timeSteps, prog, debug);
  }
  const found = call.addLoop(fullSequence ? outputGrad : undefined, finals);
  const stateInitGrad = { output: found.initialStates[0], cellState: found.initialStates[1] };
  debug.addOutputs({ stateInitGrad, inputGrad: found.input });
  return [call, stateInitGrad, found.input, found.deltas];
}

/**
 * Goes back through the steps of `lstmFwd`, from the gradients of its output and, if there are any, of its last state.
 * Returns the gradients of the initial state and, with `calcInputGradients`, of the input; then what `lstmWU` needs.
 */
export function lstmBwd(
  ...args: LstmBwdArguments
): [stateInitGrad: LstmState, inputGrad: Tensor | undefined, bwdIntermediates: Tensor] {
  const [call, stateInitGrad, inputGrad, bwdIntermediates] = addBackward("lstmBwd", ...args);
  call.debug.addOutputs({ bwdIntermediates });
  return [stateInitGrad, inputGrad, bwdIntermediates];
}

/** The gradients of the weights, from the intermediates of `lstmFwd` and `lstmBwd`. */
export function lstmWU(
  graph: Graph,
  params: LstmParams,
  prog: Sequence,
  stateInit: LstmState,
  fwdIntermediates: Tensor,
  bwdIntermediates: Tensor,
  weights: LstmWeights,
  input: Tensor,
  output: Tensor,
  ...rest: Trailing
): LstmWeights {
  const checked = checkLayer("lstmWU", graph, params, prog, stateInit, input, weights, rest);
  const call = new BackwardCall(graph, params, prog, checked, { fwdIntermediates, bwdIntermediates, output });
  return call.weights(bwdIntermediates);
}

/** `lstmBwd` and then `lstmWU`. */
export function lstmBwdWithWU(
  ...args: LstmBwdArguments
): [stateInitGrad: LstmState, inputGrad: Tensor | undefined, weightsGrad: LstmWeights] {
  const [call, stateInitGrad, inputGrad, deltas] = addBackward("lstmBwdWithWU", ...args);
  return [stateInitGrad, inputGrad, call.weights(deltas)];
}
