#pragma once

#include <poplar/Graph.hpp>

namespace poplin {

void addCodelets(poplar::Graph &graph, EMU_CALLER);

} // namespace poplin
