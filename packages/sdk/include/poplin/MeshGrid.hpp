#pragma once

#include <poplar/Graph.hpp>

namespace poplin {

/// A constant of `count` values, evenly spaced from `left` to `right`.
poplar::Tensor linspace(poplar::Graph &graph, const poplar::Type &type, float left, float right,
                        std::size_t count, const poplar::DebugContext &debugContext = {});
/// The x and the y of each point of a grid, both [y, x].
std::vector<poplar::Tensor> meshgrid2d(poplar::Graph &graph, poplar::Tensor x, poplar::Tensor y, EMU_CALLER);

} // namespace poplin
