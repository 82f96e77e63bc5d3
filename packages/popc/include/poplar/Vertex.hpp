// The classes that a vertex derives from, and the types of its fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ipudef.h>
#include <poplar/InOutTypes.hpp>
#include <poplar/StackSizeDefs.hpp>
#include <type_traits>

namespace poplar {

using ::half;

// Runs on one worker: `bool compute()` or `void compute()`.
class Vertex {};

// Runs on every worker: `compute(unsigned workerId)`.
class MultiVertex {
public:
  static constexpr unsigned numWorkers() { return 6; }
};

// Has the tile to itself. Launching workers takes assembly, so here it does all its own work.
class SupervisorVertex {};

} // namespace poplar

#include <emu/run.hpp>
