#pragma once

#include <poplar/Graph.hpp>

namespace popnn {

void addCodelets(poplar::Graph &graph, EMU_CALLER);

} // namespace popnn
