#pragma once

#include <poplar/Graph.hpp>

namespace poprand {

void addCodelets(poplar::Graph &graph, EMU_CALLER);

} // namespace poprand
