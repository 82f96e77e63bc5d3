#pragma once

#include <poplar/Graph.hpp>
#include <popnn/PoolingDef.hpp>

namespace popnn {
namespace pooling {

/// A pooling of [batchSize, numChannels, inputFieldShape...]. Negative padding truncates the input.
struct PoolParams {
  EMU_RECORD
  PoolingType poolingType;
  std::vector<std::size_t> inputFieldShape;
  std::vector<std::size_t> kernelShape;
  std::vector<unsigned> stride;
  std::vector<int> inputTruncationOrPaddingLower;
  std::vector<int> inputTruncationOrPaddingUpper;
  std::size_t numChannels;
  std::size_t batchSize;
  poplar::Type dType;

  PoolParams(PoolingType kind, std::vector<std::size_t> field, std::vector<std::size_t> kernel,
             std::vector<unsigned> steps, std::vector<int> lower, std::vector<int> upper,
             std::size_t channels, std::size_t batch, poplar::Type type)
      : poolingType(kind), inputFieldShape(std::move(field)), kernelShape(std::move(kernel)),
        stride(std::move(steps)), inputTruncationOrPaddingLower(std::move(lower)),
        inputTruncationOrPaddingUpper(std::move(upper)), numChannels(channels), batchSize(batch),
        dType(type) {}

  std::size_t getNumFieldDims() const { return inputFieldShape.size(); }
  std::vector<std::size_t> getOutputFieldShape(EMU_CALLER) const;
};

inline std::vector<std::size_t> getOutputFieldShape(const PoolParams &params, EMU_CALLER) {
  return params.getOutputFieldShape(caller);
}

poplar::Tensor pool(poplar::Graph &graph, const PoolParams &params, const poplar::Tensor &in,
                    poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {},
                    const poplar::OptionFlags &options = {});

/// Each tie in a maximum gets the whole gradient, or with `useScaledGradient` a share.
poplar::Tensor poolInputGradient(poplar::Graph &graph, const PoolParams &params, const poplar::Tensor &in,
                                 const poplar::Tensor &pooled, const poplar::Tensor &pooledGradient,
                                 bool useScaledGradient, poplar::program::Sequence &prog,
                                 const poplar::DebugContext &debugContext = {},
                                 const poplar::OptionFlags &options = {});
/// For AVG and SUM.
poplar::Tensor poolInputGradient(poplar::Graph &graph, const PoolParams &params, unsigned fwdChansPerGroup,
                                 const poplar::Tensor &pooledGradient, poplar::program::Sequence &prog,
                                 const poplar::DebugContext &debugContext = {},
                                 const poplar::OptionFlags &options = {});

} // namespace pooling
} // namespace popnn
