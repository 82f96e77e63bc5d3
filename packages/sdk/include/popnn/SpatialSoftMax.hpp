#pragma once

#include <popnn/NonLinearity.hpp>

namespace popnn {

/// The (y, x) of each of [fields, height, width], weighed by a softmax; and the temperature's variable.
std::pair<poplar::Tensor, poplar::Tensor> spatialSoftMax2D(poplar::Graph &graph,
                                                           poplar::program::Sequence &prog,
                                                           const poplar::Tensor &fields, float temperature,
                                                           bool disableSoftmax = false,
                                                           const poplar::DebugContext &debugContext = {});

} // namespace popnn
