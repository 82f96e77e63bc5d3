/** The `gru` namespace: gated recurrent units. */
import { type Graph, type Sequence, Tensor } from "@emu/poplar";
import { checkInstance } from "@emu/poplar/internal";
import { checkCall } from "@emu/poputil/internal";
import { BackwardCall, type CheckedLayer } from "./backward-call.js";
import { gruCell } from "./cells.js";
import { addLayer } from "./layer.js";
import {
  linearCreator,
  RecurrentCall,
  RecurrentParams,
  type RecurrentWeights,
  type Trailing,
} from "./params.js";
import { BasicGruCellUnit } from "./units.js";

export { createInput, createWeights, createWeightsBiases, createWeightsKernel } from "./params.js";

/** The weights of a GRU, which has three gates. */
export type GruWeights = RecurrentWeights;

/** Reset gate, update gate, candidate. */
export function getDefaultBasicGruCellOrder(): BasicGruCellUnit[] {
  return [BasicGruCellUnit.RESET_GATE, BasicGruCellUnit.UPDATE_GATE, BasicGruCellUnit.CANDIDATE];
}

/** Describes a GRU. */
export class GruParams extends RecurrentParams<BasicGruCellUnit> {
  cellOrder: readonly BasicGruCellUnit[] = getDefaultBasicGruCellOrder();
  /** Applies the reset gate after the product with the output weights, which then has biases of its own. */
  resetAfter = false;

  /** @internal */
  units(): BasicGruCellUnit[] {
    return getDefaultBasicGruCellOrder();
  }

  /** @internal */
  override biasShape(): number[] {
    return this.resetAfter ? super.biasShape().toSpliced(1, 0, 2) : super.biasShape();
  }
}

/** An initial state, [batch, outputs]. Its values are yet to be set. */
export const createInitialState = linearCreator("createInitialState", "state");

function checkLayer(
  api: string,
  graph: Graph,
  params: GruParams,
  prog: Sequence,
  stateInit: Tensor,
  input: Tensor,
  realTimeSteps: Tensor | undefined,
  weights: GruWeights,
  trailing: Trailing,
): CheckedLayer {
  const { resetAfter, varTimeSteps } = checkInstance(`${api}'s params`, params, GruParams);
  checkCall(api, graph, {}, prog);
  const call = new RecurrentCall(api, graph, params, trailing);
  const lengths = realTimeSteps ?? varTimeSteps;
  call.checkLayer({ stateInit }, input, weights, lengths);
  const [inputBiases, outputBiases] = resetAfter
    ? [0, 1].map((i) => weights.biases.dimRoll(1).at(i))
    : [weights.biases];
  const layer = {
    input,
    inputWeights: weights.inputWeights,
    outputWeights: weights.outputWeights,
    inputBiases,
    outputBiases,
    initialStates: [stateInit],
    lengths: lengths?.flatten(),
    fullSequence: params.outputFullSequence,
    planning: call.planning,
  };
  const { gates, gateActivation, activation } = call;
  return {
    call,
    layer,
    cell: gruCell({ gates, gateActivation, candidateActivation: activation, resetAfter }),
  };
}

type ForwardArguments = [weights: GruWeights, intermediates: null, prog: Sequence, ...Trailing];
type TrainingArguments = [weights: GruWeights, intermediates: true, prog: Sequence, ...Trailing];

/**
 * Runs a GRU over `input`, [steps, batch, inputs]. The output is [steps, batch, outputs] with
 * `outputFullSequence`, and otherwise [batch, outputs].
 */
export function gruFwd(
  graph: Graph,
  params: GruParams,
  stateInit: Tensor,
  input: Tensor,
  ...rest: ForwardArguments
): Tensor;
/** The same, for `realTimeSteps[i]` steps of sequence i. */
export function gruFwd(
  graph: Graph,
  params: GruParams,
  stateInit: Tensor,
  input: Tensor,
  realTimeSteps: Tensor,
  ...rest: ForwardArguments
): Tensor;
/** Either of those, and returns the intermediates that the backward pass needs. */
export function gruFwd(
  graph: Graph,
  params: GruParams,
  stateInit: Tensor,
  input: Tensor,
  ...rest: TrainingArguments | [realTimeSteps: Tensor, ...TrainingArguments]
): [output: Tensor, intermediates: Tensor];
export function gruFwd(
  graph: Graph,
  params: GruParams,
  stateInit: Tensor,
  input: Tensor,
  ...rest: unknown[]
): Tensor | Tensor[] {
  const lengths = rest[0] instanceof Tensor ? (rest.shift() as Tensor) : undefined;
  const [weights, wanted, prog, ...trailing] = rest as ForwardArguments;
  const { call, layer, cell } = checkLayer(
    "gruFwd",
    graph,
    params,
    prog,
    stateInit,
    input,
    lengths,
    weights,
    trailing,
  );
  const training = call.wantsIntermediates(wanted);
  const debug = call.begin({ stateInit, input, weights });
  const { sequence, finalStates, intermediates } = addLayer(graph, { ...layer, training }, cell, prog, debug);
  const output = debug.addOutput(sequence ?? finalStates[0]);
  if (!intermediates) return output;
  debug.addOutputs({ intermediates });
  return [output, intermediates];
}

type OutputArguments = [output: Tensor, outputGrad: Tensor, ...Trailing];

/** The arguments of `gruBwd` and `gruBwdWithWU`. */
type GruBwdArguments = [
  graph: Graph,
  params: GruParams,
  prog: Sequence,
  stateInit: Tensor,
  fwdIntermediates: Tensor,
  weights: GruWeights,
  input: Tensor,
  ...rest: OutputArguments | [realTimeSteps: Tensor, ...OutputArguments],
];

function addBackward(
  api: string,
  ...[graph, params, prog, stateInit, fwdIntermediates, weights, input, ...rest]: GruBwdArguments
): [call: BackwardCall, stateInitGrad: Tensor, inputGrad: Tensor | undefined, deltas: Tensor] {
  const lengths = rest[2] instanceof Tensor ? (rest.shift() as Tensor) : undefined;
  const [output, outputGrad, ...trailing] = rest as OutputArguments;
  const checked = checkLayer(api, graph, params, prog, stateInit, input, lengths, weights, trailing);
  const call = new BackwardCall(graph, params, prog, checked, { fwdIntermediates, output, outputGrad });
  const found = params.outputFullSequence
    ? call.addLoop(outputGrad, [])
    : call.addLoop(undefined, [outputGrad]);
  const [stateInitGrad] = found.initialStates;
  call.debug.addOutputs({ stateInitGrad, inputGrad: found.input });
  return [call, stateInitGrad, found.input, found.deltas];
}

/**
 * Goes back through the steps of `gruFwd`, from the gradient of its output. Returns the gradients of the initial state
 * and, with `calcInputGradients`, of the input; then what `gruWU` needs.
 */
export function gruBwd(
  ...args: GruBwdArguments
): [stateInitGrad: Tensor, inputGrad: Tensor | undefined, bwdIntermediates: Tensor] {
  const [call, stateInitGrad, inputGrad, bwdIntermediates] = addBackward("gruBwd", ...args);
  call.debug.addOutputs({ bwdIntermediates });
  return [stateInitGrad, inputGrad, bwdIntermediates];
}

/** The gradients of the weights, from the intermediates of `gruFwd` and `gruBwd`. */
export function gruWU(
  graph: Graph,
  params: GruParams,
  prog: Sequence,
  stateInit: Tensor,
  fwdIntermediates: Tensor,
  bwdIntermediates: Tensor,
  weights: GruWeights,
  input: Tensor,
  output: Tensor,
  ...rest: Trailing
): GruWeights {
  const checked = checkLayer("gruWU", graph, params, prog, stateInit, input, undefined, weights, rest);
  const call = new BackwardCall(graph, params, prog, checked, { fwdIntermediates, bwdIntermediates, output });
  return call.weights(bwdIntermediates);
}

/** `gruBwd` and then `gruWU`. */
export function gruBwdWithWU(
  ...args: GruBwdArguments
): [stateInitGrad: Tensor, inputGrad: Tensor | undefined, weightsGrad: GruWeights] {
  const [call, stateInitGrad, inputGrad, deltas] = addBackward("gruBwdWithWU", ...args);
  return [stateInitGrad, inputGrad, call.weights(deltas)];
}
