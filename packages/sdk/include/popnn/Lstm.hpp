#pragma once

#include <poplin/MatMul.hpp>
#include <popnn/LstmDef.hpp>
#include <popnn/NonLinearityDef.hpp>
#include <popnn/Rnn.hpp>

namespace popnn {
namespace lstm {

EMU_CACHED std::vector<BasicLstmCellUnit> getDefaultBasicLstmCellOrder();

struct LstmParams {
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
  bool preserveFinalState = false;
  /// The order of the gates in the weights.
  std::vector<BasicLstmCellUnit> cellOrder = getDefaultBasicLstmCellOrder();
  NonLinearityType activation;
  NonLinearityType recurrentActivation;

  LstmParams(poplar::Type type, std::size_t batch, std::size_t steps, std::vector<std::size_t> sizes,
             NonLinearityType ofCell = NonLinearityType::TANH,
             NonLinearityType ofGates = NonLinearityType::SIGMOID)
      : LstmParams(type, batch, steps, poplar::Tensor(), std::move(sizes), ofCell, ofGates) {}
  LstmParams(poplar::Type type, std::size_t batch, std::size_t maxSteps, const poplar::Tensor &steps,
             std::vector<std::size_t> sizes, NonLinearityType ofCell = NonLinearityType::TANH,
             NonLinearityType ofGates = NonLinearityType::SIGMOID)
      : rnn(type, batch, maxSteps, steps, sizes), dataType(type), batchSize(batch), timeSteps(maxSteps),
        layerSizes(sizes), activation(ofCell), recurrentActivation(ofGates) {}
};

/// The first dimension of each is the gates.
struct LstmWeights {
  EMU_RECORD
  poplar::Tensor inputWeights;
  poplar::Tensor outputWeights;
  poplar::Tensor biases;
};

struct LstmState {
  EMU_RECORD
  poplar::Tensor output;
  poplar::Tensor cellState;

  poplar::Tensor getAsTensor() const { return poplar::concat(output.expand({0}), cellState.expand({0})); }
};

/// [steps, batch, inputs]
poplar::Tensor createInput(poplar::Graph &graph, const LstmParams &params,
                           const poplar::DebugContext &debugContext, const poplar::OptionFlags &options = {},
                           poplin::PlanningCache *cache = nullptr);
LstmWeights createWeights(poplar::Graph &graph, const LstmParams &params,
                          const poplar::DebugContext &debugContext, const poplar::OptionFlags &options = {},
                          poplin::PlanningCache *cache = nullptr);
/// The input weights and the output weights.
std::pair<poplar::Tensor, poplar::Tensor> createWeightsKernel(poplar::Graph &graph, const LstmParams &params,
                                                              const poplar::DebugContext &debugContext,
                                                              const poplar::OptionFlags &options = {},
                                                              poplin::PlanningCache *cache = nullptr);
poplar::Tensor createWeightsBiases(poplar::Graph &graph, const LstmParams &params,
                                   const poplar::DebugContext &debugContext,
                                   const poplar::OptionFlags &options = {},
                                   poplin::PlanningCache *cache = nullptr);
LstmState createInitialState(poplar::Graph &graph, const LstmParams &params,
                             const poplar::DebugContext &debugContext,
                             const poplar::OptionFlags &options = {}, poplin::PlanningCache *cache = nullptr);
poplar::Tensor createInitialOutput(poplar::Graph &graph, const LstmParams &params,
                                   const poplar::DebugContext &debugContext,
                                   const poplar::OptionFlags &options = {},
                                   poplin::PlanningCache *cache = nullptr);
poplar::Tensor createInitialCellState(poplar::Graph &graph, const LstmParams &params,
                                      const poplar::DebugContext &debugContext,
                                      const poplar::OptionFlags &options = {},
                                      poplin::PlanningCache *cache = nullptr);
void zeroInitialState(poplar::Graph &graph, const LstmState &state, poplar::program::Sequence &prog,
                      const poplar::DebugContext &debugContext = {});

/// The output, and the last cell state. The backward pass needs the intermediates; for inference, pass null.
std::pair<poplar::Tensor, poplar::Tensor>
lstmFwd(poplar::Graph &graph, const LstmParams &params, const LstmState &stateInit, const poplar::Tensor &in,
        const LstmWeights &weights, poplar::Tensor *intermediates, poplar::program::Sequence &prog,
        const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {},
        poplin::PlanningCache *cache = nullptr);

namespace detail {

/// Stands for PopLibs' two overloads: a pointer to the last state's gradient, or to the last cell state's
/// alone.
struct LastStateGrad {
  EMU_RECORD
  LstmState state;

  LastStateGrad() = default;
  LastStateGrad(std::nullptr_t) {}
  LastStateGrad(const LstmState *grad) : state(grad ? *grad : LstmState()) {}
  LastStateGrad(const poplar::Tensor *grad) : state() {
    if (grad)
      state.cellState = *grad;
  }
};

} // namespace detail

/// The gradient of the initial state. Any of the pointers may be null.
LstmState lstmBwd(poplar::Graph &graph, const LstmParams &params, poplar::program::Sequence &prog,
                  const LstmState &fwdStateInit, const poplar::Tensor &fwdIntermediates,
                  const LstmWeights &weights, const poplar::Tensor &input, const poplar::Tensor &output,
                  const poplar::Tensor &outputGrad, const detail::LastStateGrad &lastStepStateGrad,
                  poplar::Tensor *inputGrad, poplar::Tensor *bwdIntermediates,
                  const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {},
                  poplin::PlanningCache *cache = nullptr);
/// The gradients of the weights.
LstmWeights lstmWU(poplar::Graph &graph, const LstmParams &params, poplar::program::Sequence &prog,
                   const LstmState &fwdStateInit, const poplar::Tensor &fwdIntermediates,
                   const poplar::Tensor &bwdIntermediates, const LstmWeights &weights,
                   const poplar::Tensor &input, const poplar::Tensor &output,
                   const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {},
                   poplin::PlanningCache *cache = nullptr);
LstmState lstmBwdWithWU(poplar::Graph &graph, const LstmParams &params, poplar::program::Sequence &prog,
                        const LstmState &fwdStateInit, const poplar::Tensor &fwdIntermediates,
                        const LstmWeights &weights, const poplar::Tensor &input, const poplar::Tensor &output,
                        const poplar::Tensor &outputGrad, const detail::LastStateGrad &lastStepStateGrad,
                        poplar::Tensor *inputGrad, LstmWeights &weightsGrad,
                        const poplar::DebugContext &debugContext = {},
                        const poplar::OptionFlags &options = {}, poplin::PlanningCache *cache = nullptr);

} // namespace lstm
} // namespace popnn
