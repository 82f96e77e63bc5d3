/** What the backward calls of PopLibs' LSTM and GRU have in common. */
import { concat, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import type { PoplibsOpDebugInfo } from "@emu/poputil";
import { BackwardPass, type LoopGradients } from "./backward.js";
import type { Layer } from "./layer.js";
import type { RecurrentCall, RecurrentParams, RecurrentWeights } from "./params.js";
import type { Cell } from "./trace.js";

/** A call whose states, input and weights have been checked, with the layer that they make. */
export interface CheckedLayer {
  readonly call: RecurrentCall;
  readonly layer: Layer;
  readonly cell: Cell;
}

/** The tensors that a backward call takes besides the forward call's. */
export type BackwardTensors = { readonly fwdIntermediates: Tensor; readonly output: Tensor } & (
  | { readonly outputGrad: Tensor }
  | { readonly bwdIntermediates: Tensor }
);

/** A backward call whose arguments have been checked, and that has been recorded. */
export class BackwardCall {
  readonly debug: PoplibsOpDebugInfo;
  readonly #pass: BackwardPass;
  readonly #intermediates: Tensor;

  constructor(
    graph: Graph,
    private readonly params: RecurrentParams,
    private readonly prog: Sequence,
    { call, layer, cell }: CheckedLayer,
    tensors: BackwardTensors,
  ) {
    this.#pass = new BackwardPass(graph, layer, cell);
    this.#intermediates = tensors.fwdIntermediates;
    const shapes: Record<string, number[]> = {
      fwdIntermediates: this.#pass.intermediatesShape(),
      bwdIntermediates: this.#pass.deltasShape(),
    };
    for (const [name, tensor] of Object.entries(tensors))
      call.checkTensor(name, tensor, shapes[name] ?? call.shapes.output);
    const { initialStates, input, inputWeights, outputWeights } = layer;
    this.debug = call.begin({ initialStates, input, inputWeights, outputWeights, ...tensors });
  }

  /** The gradients of the initial states, of the gates and, with `calcInputGradients`, of the input. */
  addLoop(
    sequence: Tensor | undefined,
    finalStates: readonly (Tensor | undefined)[],
  ): LoopGradients & { readonly input: Tensor | undefined } {
    const { prog, debug } = this;
    const found = this.#pass.addLoop(this.#intermediates, { sequence, finalStates }, prog, debug);
    const input = this.params.calcInputGradients ? this.#pass.input(found.deltas, prog, debug) : undefined;
    return { ...found, input };
  }

  weights(deltas: Tensor): RecurrentWeights {
    const { prog, debug } = this;
    const { inputBiases, outputBiases } = this.#pass.biasesAndPeepholes(deltas, prog, debug);
    const weightsGrad = {
      inputWeights: this.#pass.inputWeights(deltas, prog, debug),
      outputWeights: this.#pass.outputWeights(this.#intermediates, deltas, prog, debug),
      biases: outputBiases ? concat(inputBiases.expand([1]), outputBiases.expand([1]), 1) : inputBiases,
    };
    debug.addOutputs({ weightsGrad });
    return weightsGrad;
  }
}
