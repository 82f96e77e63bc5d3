// The classes that a vertex derives from, and the types of its fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ipudef.h>
#include <poplar/FieldTypes.hpp>
#include <poplar/StackSizeDefs.hpp>
#include <type_traits>

#ifdef __IPU__
#include <poplar/TileConstants.hpp>
#endif

// Codelets call these without their headers, whose many other names could clash with their own.
extern "C" {
__attribute__((nothrow)) void *memcpy(void *__restrict, const void *__restrict, std::size_t);
__attribute__((nothrow)) void *memmove(void *, const void *, std::size_t);
__attribute__((nothrow)) void *memset(void *, int, std::size_t);
__attribute__((noreturn)) void exit(int);
__attribute__((noreturn)) void abort();
}

namespace std {
using ::memcpy;
using ::memmove;
using ::memset;
} // namespace std

namespace poplar {

using ::half;
// Graphcore's headers let this name out, and PopLibs relies on it.
using std::is_integral_v;

// Runs on one worker: `bool compute()` or `void compute()`.
class Vertex {};

// Runs on every worker: `compute(unsigned workerId)`.
class MultiVertex {
public:
  static constexpr unsigned numWorkers() { return 6; }
};

// Has the tile to itself. Launching workers takes assembly, so here it does all its own work.
class SupervisorVertex {};

template <bool isSupervisor> using SupervisorVertexIf = std::conditional_t<isSupervisor, SupervisorVertex, Vertex>;

} // namespace poplar

#include <emu/run.hpp>
