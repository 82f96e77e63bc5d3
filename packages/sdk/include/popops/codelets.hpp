#pragma once

#include <poplar/Graph.hpp>

namespace popops {

void addCodelets(poplar::Graph &graph, EMU_CALLER);

} // namespace popops
