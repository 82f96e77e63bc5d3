/** The backward pass of a recurrent node. */

import type { Sequence, Tensor } from "@emu/poplar";
import { range, sameShape, showShape } from "@emu/poplar/internal";
import { BackwardPass } from "@emu/popnn/internal";
import { add } from "@emu/popops";
import { mismatch } from "../inputs.js";
import {
  B,
  batchSecond,
  INITIAL_C,
  INITIAL_H,
  type Kind,
  layersOf,
  P,
  R,
  type RecurrentOpx,
  SEQUENCE_LENS,
  stack,
  W,
  X,
} from "./layers.js";

/** A gradient node's inputs are an LSTM's, then the intermediates, then the gradients of Y, Y_h and Y_c. */
export const INTERMEDIATES = P + 1;
const [Y_GRAD, STATE_GRADS] = [INTERMEDIATES + 1, INTERMEDIATES + 2];

/** The inputs that have a gradient. A gradient node has an output for each. */
export function differentiableInputs(opx: RecurrentOpx): number[] {
  return range(INTERMEDIATES).filter((index) => index !== SEQUENCE_LENS && opx.hasInput(index));
}

function shapedInput(opx: RecurrentOpx, index: number, shape: readonly number[]): Tensor {
  if (sameShape(opx.inShape(index), shape) && opx.inType(index) === opx.inType(X))
    return opx.getInTensor(index);
  throw mismatch(
    `Input ${index} must be ${opx.inType(X)} ${showShape(shape)}, but is ${opx.inType(index)} ${showShape(opx.inShape(index))}.`,
  );
}

export function growRecurrentGradient(opx: RecurrentOpx, prog: Sequence, kind: Kind): (Tensor | undefined)[] {
  const { layers, cells, debug } = layersOf(opx, kind, "recurrentLayerGradient");
  const [graph, { layout }, directions] = [opx.graph(), opx.attrs, layers.length];
  const passes = layers.map((layer, d) => new BackwardPass(graph, layer, cells[d]));
  const kept = shapedInput(opx, INTERMEDIATES, [directions, ...passes[0].intermediatesShape()]);
  const [, steps, , batch, hidden] = kept.shape();
  // The layout only moves the batch to the front.
  const gradientAt = (index: number, outer: number[]): Tensor | undefined => {
    if (!opx.hasInput(index)) return undefined;
    const t = shapedInput(opx, index, layout ? [batch, ...outer, hidden] : [...outer, batch, hidden]);
    return layout ? t.dimRoll(0, outer.length) : t;
  };
  const sequences = gradientAt(Y_GRAD, [steps, directions])?.dimRoll(1);
  const finals = range(kind.states).map((i) => gradientAt(STATE_GRADS + i, [directions]));
  const loops = passes.map((pass, d) => {
    const given = { sequence: sequences?.at(d), finalStates: finals.map((t) => t?.at(d)) };
    return pass.addLoop(kept.at(d), given, prog, debug);
  });

  const inputs = differentiableInputs(opx);
  const isWanted = (index: number): boolean => opx.hasOutput(inputs.indexOf(index));
  const sums = [B, P].some(isWanted)
    ? passes.map((pass, d) => pass.biasesAndPeepholes(loops[d].deltas, prog, debug))
    : [];
  const asStored = (weights: Tensor[]): Tensor => stack(weights).dimShuffle([0, 1, 3, 2]);
  const initial = (i: number): Tensor =>
    batchSecond(opx, stack(loops.map(({ initialStates }) => initialStates[i])));
  const gradients: Record<number, () => Tensor> = {
    [X]() {
      const parts = passes.map((pass, d) => pass.input(loops[d].deltas, prog, debug));
      return batchSecond(
        opx,
        parts.reduce((a, b) => add(graph, a, b, prog, debug)),
      );
    },
    [W]: () => asStored(passes.map((pass, d) => pass.inputWeights(loops[d].deltas, prog, debug))),
    [R]: () =>
      asStored(passes.map((pass, d) => pass.outputWeights(kept.at(d), loops[d].deltas, prog, debug))),
    [B]: () => stack(sums.flatMap(({ inputBiases, outputBiases }) => [inputBiases, outputBiases as Tensor])),
    [INITIAL_H]: () => initial(0),
    [INITIAL_C]: () => initial(1),
    [P]: () => stack(sums.map(({ peepholes }) => peepholes as Tensor)),
  };
  return inputs.map((index) =>
    isWanted(index) ? gradients[index]().reshape(opx.inShape(index)) : undefined,
  );
}
