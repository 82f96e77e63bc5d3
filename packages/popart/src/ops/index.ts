/** The operator families. Each is an object of declarations by operator type; the Builder's methods follow from it. */

import { primitiveOps } from "../padding/primitives.js";
import { attentionOps } from "./attention/index.js";
import { boundedOps } from "./bounded/index.js";
import { Release } from "./bounded/release.js";
import { constantOps } from "./constant.js";
import { containerOps } from "./containers.js";
import { controlOps, graphcoreControlOps } from "./control/index.js";
import { activationOps, graphcoreElementwiseOps } from "./elementwise/activations.js";
import { arithmeticOps } from "./elementwise/arithmetic.js";
import { BitCast } from "./elementwise/bit-cast.js";
import { conversionOps } from "./elementwise/conversions.js";
import { NonLinearityGrad } from "./elementwise/gradients.js";
import { logicOps } from "./elementwise/logic.js";
import { graphcoreArithmeticOps } from "./graphcore/arithmetic.js";
import { AllReduceGradients, collectiveOps } from "./graphcore/collectives.js";
import { groupedOps } from "./graphcore/grouped.js";
import { graphcoreLayerOps } from "./graphcore/layers.js";
import { Print, PrintGradient, printOps } from "./graphcore/print.js";
import { rankOps } from "./graphcore/ranks.js";
import { splineOps } from "./graphcore/splines.js";
import { graphcoreTensorOps } from "./graphcore/tensors.js";
import { dynamicSliceOps, indexingGradientOps, indexingOps } from "./indexing/index.js";

import { convGradientOps } from "./linear/conv.js";
import { fusedLinearOps, linearOps } from "./linear/index.js";
import { BeamSearchStep, CtcBeamSearchDecoder } from "./losses/beam-search.js";
import { graphcoreLossOps, lossPartOps } from "./losses/graphcore.js";
import {
  graphcoreNormalizationOps,
  normalizationOps,
  normalizationTrainingOps,
} from "./normalization/index.js";
import { onnxruntimeFusedOps } from "./onnxruntime/index.js";
import { qLinearOps } from "./onnxruntime/qlinear.js";
import { quantizedWeightOps } from "./onnxruntime/quantized-weights.js";
import { poolingGradientOps, poolingOps } from "./pooling.js";
import { graphcoreRandomOps, randomOps } from "./random.js";
import { quantizedRecurrentOps, recurrentOps, recurrentTrainingOps } from "./recurrent/index.js";
import { reductionOps } from "./reductions.js";
import { samplingGradientOps, samplingOps } from "./sampling/index.js";
import { sequenceSliceOps } from "./sequence-slice.js";
import { shapeOps } from "./shape.js";
import { signalOps } from "./signal/index.js";
import { softmaxOps } from "./softmax.js";
import { variableOps } from "./variables.js";

/** The domain ai.onnx, by the manual's name for each family. */
export const onnxFamilies = {
  Constants: constantOps,
  Shapes: shapeOps,
  Indexing: indexingOps,
  "Sizes that follow the data": boundedOps,
  "Sequences and optionals": containerOps,
  Resampling: samplingOps,
  "Control flow": controlOps,
  Arithmetic: arithmeticOps,
  "Comparison and logic": logicOps,
  Activations: activationOps,
  "Casts and quantisation": { ...conversionOps, BitCast },
  "Linear algebra": linearOps,
  Reductions: reductionOps,
  Pooling: poolingOps,
  Normalization: normalizationOps,
  "Softmax and losses": softmaxOps,
  "Recurrent layers": recurrentOps,
  Transformers: attentionOps,
  Signals: signalOps,
  "Random numbers": randomOps,
};

/** The domain ai.graphcore. */
export const graphcoreFamilies = {
  Indexing: { ...dynamicSliceOps, ...groupedOps },
  Layers: { ...graphcoreLayerOps, ...splineOps },
  Normalization: graphcoreNormalizationOps,
  "Element-wise": { ...graphcoreElementwiseOps, ...graphcoreArithmeticOps },
  Tensors: { ...graphcoreTensorOps, ...rankOps },
  "Random numbers": graphcoreRandomOps,
  Losses: graphcoreLossOps,
  Collectives: collectiveOps,
  Debugging: printOps,
  Sequences: { ...sequenceSliceOps, CtcBeamSearchDecoder },
  "Control flow": graphcoreControlOps,
};

/** The domain com.microsoft. */
export const microsoftFamilies = {
  "Fused operators": onnxruntimeFusedOps,
  "Quantised operators": { ...qLinearOps, ...quantizedWeightOps },
};

/** The domain ai.emu. */
export const emuFamilies = {
  "Made by the transforms": fusedLinearOps,
  "Made by expansions": { ...quantizedRecurrentOps, Print, BeamSearchStep },
  "Made for bounded tensors": { ...primitiveOps, Release },
  "Made for the gradients of indexing and resampling": { ...indexingGradientOps, ...samplingGradientOps },
  "Made for losses": lossPartOps,
  "Made for element-wise gradients": { NonLinearityGrad, PrintGradient },
  "Made for training": { ...variableOps, AllReduceGradients },
  "Made for the gradients of layers": {
    ...convGradientOps,
    ...poolingGradientOps,
    ...normalizationTrainingOps,
    ...recurrentTrainingOps,
  },
};
