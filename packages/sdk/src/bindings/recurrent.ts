/** The passes of an LSTM and a GRU, whose results C++ takes through pointers and references. */
import { type Graph, PoplarError, Tensor } from "@emu/poplar";
import { gru, lstm } from "@emu/popnn";
import { Cell } from "../bridge/peer.js";
import type { Bindings } from "../common/bindings.js";

type Pointer = Cell<unknown> | null;
type Params = lstm.LstmParams | gru.GruParams;

/** `pointerAt` finds the pointer to the intermediates, which come last among the results. */
function forward(run: (...args: never[]) => unknown, pointerAt: (args: unknown[]) => number) {
  return (...args: unknown[]): unknown => {
    const index = pointerAt(args);
    const pointer = args[index] as Pointer;
    if (!pointer) return run(...(args as never[]));
    const results = run(...(args.with(index, true) as never[])) as Tensor[];
    pointer.value = results.pop();
    return results.length === 1 ? results[0] : results;
  };
}

/** The two arguments before the debug context, the options and the cache take the second and third results. */
function backward<Args extends unknown[]>(run: (...args: Args) => unknown[]) {
  return (graph: Graph, params: Params, ...args: unknown[]): unknown => {
    const [inputGrad, last] = args.splice(-5, 2) as [Pointer, Pointer | lstm.LstmWeights];
    if (inputGrad && !params.calcInputGradients)
      throw new PoplarError(
        "invalid-argument",
        `${run.name}: inputGrad must be null, since params.calcInputGradients is false.`,
      );
    params.calcInputGradients = inputGrad !== null;
    const results = run(...([graph, params, ...args] as Args));
    if (inputGrad) inputGrad.value = results[1];
    if (last instanceof Cell) last.value = results[2];
    else if (last) Object.assign(last, results[2]);
    return results[0];
  };
}

export const RECURRENT_CALLS: Bindings["calls"] = {
  "popnn::lstm::lstmFwd": forward(lstm.lstmFwd, () => 5),
  "popnn::lstm::lstmBwd": backward(lstm.lstmBwd),
  "popnn::lstm::lstmBwdWithWU": backward(lstm.lstmBwdWithWU),
  "popnn::gru::gruFwd": forward(gru.gruFwd, (args) => (args[4] instanceof Tensor ? 6 : 5)),
  "popnn::gru::gruBwd": backward(gru.gruBwd),
  "popnn::gru::gruBwdWithWU": backward(gru.gruBwdWithWU),
};
