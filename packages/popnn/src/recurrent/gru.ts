/** The `gru` namespace: gated recurrent units, forward. */
import { type Graph, type Sequence, Tensor } from "@emu/poplar";
import { checkInstance } from "@emu/poplar/internal";
import { checkCall } from "@emu/poputil/internal";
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

type ForwardArguments = [weights: GruWeights, intermediates: null, prog: Sequence, ...Trailing];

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
export function gruFwd(
  graph: Graph,
  params: GruParams,
  stateInit: Tensor,
  input: Tensor,
  ...rest: unknown[]
): Tensor {
  const { resetAfter, varTimeSteps } = checkInstance("gruFwd's params", params, GruParams);
  const lengths = rest[0] instanceof Tensor ? (rest.shift() as Tensor) : varTimeSteps;
  const [weights, intermediates, prog, ...trailing] = rest as ForwardArguments;
  checkCall("gruFwd", graph, {}, prog);
  const call = new RecurrentCall("gruFwd", graph, params, trailing);
  call.checkForward({ stateInit }, input, weights, lengths, intermediates);
  const debug = call.begin({ stateInit, input, weights });
  const [inputBiases, outputBiases] = resetAfter
    ? [0, 1].map((i) => weights.biases.dimRoll(1).at(i))
    : [weights.biases];
  const layer = {
    ...weights,
    input,
    inputBiases,
    outputBiases,
    initialStates: [stateInit],
    lengths: lengths?.flatten(),
    fullSequence: params.outputFullSequence,
    planning: call.planning,
  };
  const { gates, gateActivation, activation } = call;
  const cell = gruCell({ gates, gateActivation, candidateActivation: activation, resetAfter });
  const { sequence, finalStates } = addLayer(graph, layer, cell, prog, debug);
  return debug.addOutput(sequence ?? finalStates[0]);
}
