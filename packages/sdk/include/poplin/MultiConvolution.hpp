#pragma once

#include <poplin/Convolution.hpp>

namespace poplin {
namespace multiconv {

struct CreateTensorArgs {
  EMU_RECORD
  ConvParams params;
  poplar::OptionFlags options;
  std::string name;
};

struct ConvolutionArgs {
  EMU_RECORD
  poplar::Tensor inputs;
  poplar::Tensor weights;
  ConvParams params;
  poplar::OptionFlags options;
};

poplar::Tensor createInput(poplar::Graph &graph, const std::vector<CreateTensorArgs> &args, unsigned index,
                           const poplar::OptionFlags &options = {}, PlanningCache *cache = nullptr,
                           EMU_CALLER);
poplar::Tensor createWeights(poplar::Graph &graph, const std::vector<CreateTensorArgs> &args, unsigned index,
                             const poplar::OptionFlags &options = {}, PlanningCache *cache = nullptr,
                             EMU_CALLER);

/// Runs the convolutions one after another, whatever the options say.
std::vector<poplar::Tensor> convolution(poplar::Graph &graph, const std::vector<ConvolutionArgs> &args,
                                        bool transposeAndFlipWeights, poplar::program::Sequence &prog,
                                        const poplar::DebugContext &debugContext = {},
                                        const poplar::OptionFlags &options = {},
                                        PlanningCache *cache = nullptr);

} // namespace multiconv
} // namespace poplin
