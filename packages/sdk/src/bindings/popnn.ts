import type { DebugContext, Graph, Sequence, Tensor, Type } from "@emu/poplar";
import {
  gru,
  lstm,
  type NonLinearityType,
  nonLinearity,
  nonLinearityInPlace,
  PoolParams,
  SOFTMAX_SCALING,
  topK,
} from "@emu/popnn";
import type { Cell } from "../bridge/peer.js";
import type { Bindings } from "../common/bindings.js";
import { RECURRENT_CALLS } from "./recurrent.js";

type Context = [prog: Sequence, debugContext?: DebugContext];

function withScaling<Result>(
  apply: (graph: Graph, kind: NonLinearityType, t: Tensor, ...rest: Context) => Result,
) {
  return (
    graph: Graph,
    kind: NonLinearityType,
    t: Tensor,
    scaling: Cell<number>,
    ...rest: Context
  ): Result => {
    scaling.value = kind === "SOFTMAX_SCALED" ? SOFTMAX_SCALING : 1;
    return apply(graph, kind, t, ...rest);
  };
}

interface RecurrentFields {
  readonly rnn: {
    readonly dataType: Type;
    readonly batchSize: number;
    readonly maxTimeSteps: number;
    readonly varTimeSteps: Tensor | undefined;
    readonly layerSizes: readonly number[];
  };
}

/** As in PopLibs, the sizes in `rnn` count, and their copies beside it do not. */
function recurrent(Params: typeof lstm.LstmParams | typeof gru.GruParams) {
  return ({ rnn, ...settings }: RecurrentFields): object => {
    const { dataType, batchSize, maxTimeSteps, varTimeSteps, layerSizes } = rnn;
    const params = new Params(dataType, batchSize, maxTimeSteps, layerSizes);
    return Object.assign(params, settings, {
      dataType,
      batchSize,
      timeSteps: maxTimeSteps,
      varTimeSteps,
      layerSizes,
    });
  };
}

const LSTM_UNIT = "BASIC_LSTM_CELL_";
const GRU_UNIT = "BASIC_GRU_CELL_";

export const POPNN: Bindings = {
  types: {
    BasicLstmCellUnit: (name: string | number) => String(name).replace(LSTM_UNIT, ""),
    BasicGruCellUnit: (name: string | number) => String(name).replace(GRU_UNIT, ""),
    "popnn::lstm::LstmParams": recurrent(lstm.LstmParams),
    "popnn::lstm::detail::LastStateGrad": ({ state }: { state: Partial<lstm.LstmState> }) => state,
    "popnn::gru::GruParams": recurrent(gru.GruParams),
    "popnn::pooling::PoolParams": (fields: PoolParams) =>
      new PoolParams(
        fields.poolingType,
        fields.inputFieldShape,
        fields.kernelShape,
        fields.stride,
        fields.inputTruncationOrPaddingLower,
        fields.inputTruncationOrPaddingUpper,
        fields.numChannels,
        fields.batchSize,
        fields.dType,
      ),
  },
  calls: {
    "popnn::nonLinearityWithScaling": withScaling(nonLinearity),
    "popnn::nonLinearityInPlaceWithScaling": withScaling(nonLinearityInPlace),
    "popnn::lstm::getDefaultBasicLstmCellOrder": () =>
      lstm.getDefaultBasicLstmCellOrder().map((unit) => LSTM_UNIT + unit),
    "popnn::gru::getDefaultBasicGruCellOrder": () =>
      gru.getDefaultBasicGruCellOrder().map((unit) => GRU_UNIT + unit),
    ...RECURRENT_CALLS,
    "popnn::topK"(
      graph: Graph,
      input: Tensor,
      indices: Cell<Tensor>,
      k: number,
      sort: boolean,
      ...rest: Context
    ) {
      const [values, found] = topK(graph, input, k, sort, ...rest);
      indices.value = found;
      return values;
    },
  },
};
