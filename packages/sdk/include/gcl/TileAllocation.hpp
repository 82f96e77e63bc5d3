#pragma once

#include <poplar/Graph.hpp>
#include <poputil/exceptions.hpp>

namespace gcl {

/// The fewest tiles that a program should set aside for I/O.
unsigned getMinIoTiles(const poplar::Graph &graph, EMU_CALLER);

/// `count` of an IPU's tiles, after the first `offset`. Every emulated tile is as good for I/O as another.
std::vector<unsigned> perIPUTiles(const poplar::Graph &graph, unsigned offset, unsigned count,
                                  bool /* sorted */ = true, bool /* tilePairs */ = true, EMU_CALLER);

} // namespace gcl
