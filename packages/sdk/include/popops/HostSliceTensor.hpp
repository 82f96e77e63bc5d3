// Tensors that are laid out for copies to and from the host. They start after the packets of `offset` bytes.
#pragma once

#include <poplar/Graph.hpp>

namespace popops {

struct IndicesAndTensor {
  EMU_RECORD
  poplar::Tensor indices;
  poplar::Tensor tensor;
};

/// Rows for a copy with a remote buffer, and an index for each.
IndicesAndTensor createHostSliceableTensor(poplar::Graph &graph, const poplar::Type &type,
                                           const std::vector<std::size_t> &shape, bool isRead,
                                           const poplar::DebugContext &debugContext = {});
IndicesAndTensor createHostSliceableTensor(poplar::Graph &graph, const poplar::Type &type,
                                           const std::vector<std::size_t> &shape, bool isRead,
                                           std::size_t offset, const poplar::DebugContext &debugContext = {});

poplar::Tensor createHostTransferableTensor(poplar::Graph &graph, const poplar::Type &type,
                                            const std::vector<std::size_t> &shape, bool isRead,
                                            const poplar::DebugContext &debugContext = {});
poplar::Tensor createHostTransferableTensor(poplar::Graph &graph, const poplar::Type &type,
                                            const std::vector<std::size_t> &shape, bool isRead,
                                            std::size_t offset,
                                            const poplar::DebugContext &debugContext = {});

} // namespace popops
