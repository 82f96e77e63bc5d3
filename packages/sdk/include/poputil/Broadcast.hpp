// Each function replaces its tensors with views of the same shape, or of the same rank.
#pragma once

#include <poplar/Tensor.hpp>

namespace poputil {

void expandToMatchRanks(poplar::Tensor &a, poplar::Tensor &b, EMU_CALLER);
EMU_CALLS(broadcastToShape)
void broadcastToMatch(poplar::Tensor &a, const std::vector<std::size_t> &shape, EMU_CALLER);
void broadcastToMatch(poplar::Tensor &a, poplar::Tensor &b, EMU_CALLER);
void broadcastToMatch(poplar::Tensor &a, poplar::Tensor &b, poplar::Tensor &c, EMU_CALLER);

} // namespace poputil
