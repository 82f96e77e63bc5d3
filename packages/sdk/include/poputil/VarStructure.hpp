#pragma once

#include <poplar/Graph.hpp>

namespace poputil {

/// A dimension, and how many of its elements lie together in memory.
using GroupingInfo = std::pair<unsigned, unsigned>;

unsigned detectInnermostGrouping(const poplar::Graph &graph, const poplar::Tensor &t, EMU_CALLER);
std::vector<GroupingInfo> detectDimGroupings(const poplar::Graph &graph, const poplar::Tensor &t, EMU_CALLER);

poplar::Tensor createPartitionableTensor(poplar::Graph &graph, const poplar::Type &type,
                                         const std::vector<std::size_t> &shape,
                                         const std::vector<std::size_t> &nPartitions,
                                         const poplar::DebugContext &debugContext = {});
void iterateTensorPartitions(
    const poplar::Tensor &t, const std::vector<std::size_t> &nPartitions,
    const std::function<void(const std::vector<std::size_t> &, const poplar::Tensor &)> &visit, EMU_CALLER);

} // namespace poputil
