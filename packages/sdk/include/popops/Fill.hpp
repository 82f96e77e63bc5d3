#pragma once

#include <emu/numbers.hpp>
#include <poplar/Graph.hpp>
#include <poplar/Program.hpp>
#include <poplar/TypeTraits.hpp>

namespace popops {

namespace detail {
void fill(poplar::Graph &graph, const poplar::Tensor &t, poplar::program::Sequence &prog,
          emu::Number fillValue, const poplar::DebugContext &debugContext);
void fill(poplar::Graph &graph, const poplar::Tensor &t, unsigned tile, poplar::ComputeSet fillCS,
          emu::Number fillValue, EMU_CALLER);
void fill(poplar::Graph &graph, const poplar::Tensor &t, const std::vector<poplar::Interval> &tileRegions,
          unsigned tile, poplar::ComputeSet fillCS, emu::Number fillValue, EMU_CALLER);
void fill(poplar::Graph &graph, const poplar::Tensor &t,
          const std::vector<std::vector<poplar::Interval>> &mapping, poplar::ComputeSet fillCS,
          emu::Number fillValue, EMU_CALLER);
} // namespace detail

template <typename T>
void fill(poplar::Graph &graph, const poplar::Tensor &t, poplar::program::Sequence &prog, T fillValue,
          const poplar::DebugContext &debugContext = {}) {
  detail::fill(graph, t, prog, fillValue, debugContext);
}

template <typename T>
void fill(poplar::Graph &graph, const poplar::Tensor &t, unsigned tile, poplar::ComputeSet fillCS,
          T fillValue, EMU_CALLER) {
  detail::fill(graph, t, tile, fillCS, fillValue, caller);
}

template <typename T>
void fill(poplar::Graph &graph, const poplar::Tensor &t, const std::vector<poplar::Interval> &tileRegions,
          unsigned tile, poplar::ComputeSet fillCS, T fillValue, EMU_CALLER) {
  detail::fill(graph, t, tileRegions, tile, fillCS, fillValue, caller);
}

template <typename T>
void fill(poplar::Graph &graph, const poplar::Tensor &t,
          const std::vector<std::vector<poplar::Interval>> &mapping, poplar::ComputeSet fillCS, T fillValue,
          EMU_CALLER) {
  detail::fill(graph, t, mapping, fillCS, fillValue, caller);
}

} // namespace popops
