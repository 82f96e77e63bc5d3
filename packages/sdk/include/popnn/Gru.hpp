#pragma once

#include <poplin/MatMul.hpp>
#include <popnn/GruDef.hpp>
#include <popnn/NonLinearityDef.hpp>
#include <popnn/Rnn.hpp>

namespace popnn {
namespace gru {

EMU_CACHED std::vector<BasicGruCellUnit> getDefaultBasicGruCellOrder();

struct GruParams {
  EMU_RECORD
  rnn::RnnParams rnn;
  // Copies of the sizes in `rnn`, which no call reads.
  poplar::Type dataType;
  std::size_t batchSize;
  std::size_t timeSteps;
  std::vector<std::size_t> layerSizes;

  /// Whether the output is that of every step, or only of the last.
  bool outputFullSequence = true;
  bool calcInputGradients = true;
  bool resetAfter = false;
  /// The order of the gates in the weights.
  std::vector<BasicGruCellUnit> cellOrder = getDefaultBasicGruCellOrder();
  NonLinearityType activation;
  NonLinearityType recurrentActivation;

  GruParams(poplar::Type type, std::size_t batch, std::size_t steps, std::vector<std::size_t> sizes,
            NonLinearityType ofCell = NonLinearityType::TANH,
            NonLinearityType ofGates = NonLinearityType::SIGMOID)
      : GruParams(type, batch, steps, poplar::Tensor(), std::move(sizes), ofCell, ofGates) {}
  GruParams(poplar::Type type, std::size_t batch, std::size_t maxSteps, const poplar::Tensor &steps,
            std::vector<std::size_t> sizes, NonLinearityType ofCell = NonLinearityType::TANH,
            NonLinearityType ofGates = NonLinearityType::SIGMOID)
      : rnn(type, batch, maxSteps, steps, sizes), dataType(type), batchSize(batch), timeSteps(maxSteps),
        layerSizes(sizes), activation(ofCell), recurrentActivation(ofGates) {}
};

/// The first dimension of each is the gates.
struct GruWeights {
  EMU_RECORD
  poplar::Tensor inputWeights;
  poplar::Tensor outputWeights;
  poplar::Tensor biases;
};

/// [steps, batch, inputs]
poplar::Tensor createInput(poplar::Graph &graph, const GruParams &params,
                           const poplar::DebugContext &debugContext, const poplar::OptionFlags &options = {},
                           poplin::PlanningCache *cache = nullptr);
GruWeights createWeights(poplar::Graph &graph, const GruParams &params,
                         const poplar::DebugContext &debugContext, const poplar::OptionFlags &options = {},
                         poplin::PlanningCache *cache = nullptr);
/// The input weights and the output weights.
std::pair<poplar::Tensor, poplar::Tensor> createWeightsKernel(poplar::Graph &graph, const GruParams &params,
                                                              const poplar::DebugContext &debugContext,
                                                              const poplar::OptionFlags &options = {},
                                                              poplin::PlanningCache *cache = nullptr);
poplar::Tensor createWeightsBiases(poplar::Graph &graph, const GruParams &params,
                                   const poplar::DebugContext &debugContext,
                                   const poplar::OptionFlags &options = {},
                                   poplin::PlanningCache *cache = nullptr);
poplar::Tensor createInitialState(poplar::Graph &graph, const GruParams &params,
                                  const poplar::DebugContext &debugContext,
                                  const poplar::OptionFlags &options = {},
                                  poplin::PlanningCache *cache = nullptr);

/// The backward pass needs the intermediates; for inference, pass null.
poplar::Tensor gruFwd(poplar::Graph &graph, const GruParams &params, const poplar::Tensor &stateInit,
                      const poplar::Tensor &in, const GruWeights &weights, poplar::Tensor *intermediates,
                      poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {},
                      const poplar::OptionFlags &options = {}, poplin::PlanningCache *cache = nullptr);
poplar::Tensor gruFwd(poplar::Graph &graph, const GruParams &params, const poplar::Tensor &stateInit,
                      const poplar::Tensor &in, const poplar::Tensor &realTimeSteps,
                      const GruWeights &weights, poplar::Tensor *intermediates,
                      poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {},
                      const poplar::OptionFlags &options = {}, poplin::PlanningCache *cache = nullptr);

/// The gradient of the initial state. Either of the pointers may be null.
poplar::Tensor gruBwd(poplar::Graph &graph, const GruParams &params, poplar::program::Sequence &prog,
                      const poplar::Tensor &fwdStateInit, const poplar::Tensor &fwdIntermediates,
                      const GruWeights &weights, const poplar::Tensor &input, const poplar::Tensor &output,
                      const poplar::Tensor &outputGrad, poplar::Tensor *inputGrad,
                      poplar::Tensor *bwdIntermediates, const poplar::DebugContext &debugContext = {},
                      const poplar::OptionFlags &options = {}, poplin::PlanningCache *cache = nullptr);
poplar::Tensor gruBwd(poplar::Graph &graph, const GruParams &params, poplar::program::Sequence &prog,
                      const poplar::Tensor &fwdStateInit, const poplar::Tensor &fwdIntermediates,
                      const GruWeights &weights, const poplar::Tensor &input,
                      const poplar::Tensor &realTimeSteps, const poplar::Tensor &output,
                      const poplar::Tensor &outputGrad, poplar::Tensor *inputGrad,
                      poplar::Tensor *bwdIntermediates, const poplar::DebugContext &debugContext = {},
                      const poplar::OptionFlags &options = {}, poplin::PlanningCache *cache = nullptr);
/// The gradients of the weights.
GruWeights gruWU(poplar::Graph &graph, const GruParams &params, poplar::program::Sequence &prog,
                 const poplar::Tensor &fwdStateInit, const poplar::Tensor &fwdIntermediates,
                 const poplar::Tensor &bwdIntermediates, const GruWeights &weights,
                 const poplar::Tensor &input, const poplar::Tensor &output,
                 const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {},
                 poplin::PlanningCache *cache = nullptr);
poplar::Tensor gruBwdWithWU(poplar::Graph &graph, const GruParams &params, poplar::program::Sequence &prog,
                            const poplar::Tensor &fwdStateInit, const poplar::Tensor &fwdIntermediates,
                            const GruWeights &weights, const poplar::Tensor &input,
                            const poplar::Tensor &output, const poplar::Tensor &outputGrad,
                            poplar::Tensor *inputGrad, GruWeights &weightsGrad,
                            const poplar::DebugContext &debugContext = {},
                            const poplar::OptionFlags &options = {}, poplin::PlanningCache *cache = nullptr);
poplar::Tensor gruBwdWithWU(poplar::Graph &graph, const GruParams &params, poplar::program::Sequence &prog,
                            const poplar::Tensor &fwdStateInit, const poplar::Tensor &fwdIntermediates,
                            const GruWeights &weights, const poplar::Tensor &input,
                            const poplar::Tensor &realTimeSteps, const poplar::Tensor &output,
                            const poplar::Tensor &outputGrad, poplar::Tensor *inputGrad,
                            GruWeights &weightsGrad, const poplar::DebugContext &debugContext = {},
                            const poplar::OptionFlags &options = {}, poplin::PlanningCache *cache = nullptr);

} // namespace gru
} // namespace popnn
