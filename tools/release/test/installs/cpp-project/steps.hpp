// A shared library of the project's own, which must reach the same emulator as the program.
#pragma once

#include <poplar/Graph.hpp>

poplar::Tensor doubled(poplar::Graph &graph, const poplar::Tensor &t, poplar::program::Sequence &prog);
