#pragma once

#include <poplar/Graph.hpp>

namespace poplar {

/// Times the steps that `prog` has now. The estimated cycles land on `tile`, as the two halves of a 64-bit
/// count.
Tensor cycleCount(Graph &graph, program::Sequence &prog, unsigned tile, SyncType syncType,
                  const DebugContext &debugContext = {});
/// Appends a step that reads the cycle counter, in the form that cycleCount gives.
Tensor cycleStamp(Graph &graph, program::Sequence &prog, unsigned tile, SyncType syncType,
                  const DebugContext &debugContext = {});

// The forms of Poplar's earlier releases, whose sync is internal.
inline Tensor cycleCount(Graph &graph, program::Sequence &prog, unsigned tile,
                         const DebugContext &debugContext = {}) {
  return cycleCount(graph, prog, tile, SyncType::INTERNAL, debugContext);
}
inline Tensor cycleStamp(Graph &graph, program::Sequence &prog, unsigned tile,
                         const DebugContext &debugContext = {}) {
  return cycleStamp(graph, prog, tile, SyncType::INTERNAL, debugContext);
}

} // namespace poplar
