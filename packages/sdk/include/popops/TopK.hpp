#pragma once

#include <poplar/Graph.hpp>
#include <poplar/Program.hpp>
#include <popops/SortOrder.hpp>

namespace popops {

struct TopKParams {
  EMU_RECORD
  TopKParams(unsigned count, bool wantsLargest, SortOrder order, bool isStable = false) noexcept
      : k(count), largest(wantsLargest), sortOrder(order), stableSort(isStable) {}

  unsigned k;
  bool largest;
  SortOrder sortOrder;
  bool stableSort;
};

namespace detail {
std::string describe(const TopKParams &params);
}

inline std::ostream &operator<<(std::ostream &out, const TopKParams &params) {
  return out << detail::describe(params);
}

poplar::Tensor topK(poplar::Graph &graph, poplar::program::Sequence &prog, const poplar::Tensor &t,
                    const TopKParams &params, const poplar::DebugContext &debugContext = {});
std::pair<poplar::Tensor, poplar::Tensor> topKKeyValue(poplar::Graph &graph, poplar::program::Sequence &prog,
                                                       const poplar::Tensor &keys,
                                                       const poplar::Tensor &values, const TopKParams &params,
                                                       const poplar::DebugContext &debugContext = {});
/// Returns the values, and the index that each had.
std::pair<poplar::Tensor, poplar::Tensor>
topKWithPermutation(poplar::Graph &graph, poplar::program::Sequence &prog, const poplar::Tensor &t,
                    const TopKParams &params, const poplar::DebugContext &debugContext = {});

} // namespace popops
