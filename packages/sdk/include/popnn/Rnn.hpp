#pragma once

#include <poplar/Graph.hpp>
#include <poputil/DebugInfo.hpp>

namespace popnn {
namespace rnn {

/// The sizes of a recurrent layer.
struct RnnParams {
  EMU_RECORD
  poplar::Type dataType;
  std::size_t batchSize;
  std::size_t maxTimeSteps;
  /// A copy of maxTimeSteps, which no call reads.
  std::size_t timeSteps;
  /// The number of steps to run: one for all, or one for each sequence.
  poplar::Tensor varTimeSteps;
  /// The size of the input, then of the output.
  std::vector<std::size_t> layerSizes;

  RnnParams(poplar::Type type, std::size_t batch, std::size_t steps, std::vector<std::size_t> sizes)
      : RnnParams(type, batch, steps, poplar::Tensor(), std::move(sizes)) {}
  RnnParams(poplar::Type type, std::size_t batch, std::size_t maxSteps, const poplar::Tensor &steps,
            std::vector<std::size_t> sizes)
      : dataType(type), batchSize(batch), maxTimeSteps(maxSteps), timeSteps(maxSteps), varTimeSteps(steps),
        layerSizes(std::move(sizes)) {}

  bool variableTimeSteps() const { return varTimeSteps.valid(); }
  bool batchVariableTimeSteps() const { return variableTimeSteps() && varTimeSteps.numElements() > 1; }
};

} // namespace rnn
} // namespace popnn
