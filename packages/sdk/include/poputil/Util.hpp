#pragma once

#include <poplar/Graph.hpp>

namespace poputil {

std::vector<std::vector<poplar::Interval>> splitRegions(const std::vector<poplar::Interval> &regions,
                                                        unsigned grainSize, unsigned maxPartitions,
                                                        unsigned minElementsPerPartition = 0,
                                                        unsigned maxElementsPerPartition = UINT_MAX,
                                                        unsigned maxElementsPerRegion = UINT_MAX, EMU_CALLER);
std::vector<std::vector<std::vector<poplar::Interval>>>
splitRegions(const std::vector<std::vector<poplar::Interval>> &regions, unsigned grainSize,
             unsigned maxPartitions, unsigned minElementsPerPartition = 0,
             unsigned maxElementsPerPartition = UINT_MAX, unsigned maxElementsPerRegion = UINT_MAX,
             EMU_CALLER);
std::vector<std::vector<poplar::Interval>>
splitRegionsBetweenWorkers(const poplar::Target &target, const std::vector<poplar::Interval> &regions,
                           unsigned grainSize, unsigned minElementsPerPartition = 0,
                           unsigned maxElementsPerPartition = UINT_MAX,
                           unsigned maxElementsPerRegion = UINT_MAX, EMU_CALLER);
std::vector<std::vector<std::vector<poplar::Interval>>>
splitRegionsBetweenWorkers(const poplar::Target &target,
                           const std::vector<std::vector<poplar::Interval>> &regions, unsigned grainSize,
                           unsigned minElementsPerPartition = 0, unsigned maxElementsPerPartition = UINT_MAX,
                           unsigned maxElementsPerRegion = UINT_MAX, EMU_CALLER);
std::vector<poplar::Interval> calculateUnshufflingIntervals(const std::vector<poplar::Interval> &intervals,
                                                            EMU_CALLER);

poplar::Tensor
duplicate(poplar::Graph &graph, const poplar::Tensor &t, poplar::program::Sequence &prog,
          const poplar::DebugContext &debugContext = {},
          poplar::TensorCloneMethod method = poplar::TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES);
inline poplar::Tensor
cloneN(poplar::Graph &graph, const poplar::Tensor &t, unsigned n,
       const poplar::DebugContext &debugContext = {},
       poplar::TensorCloneMethod method = poplar::TensorCloneMethod::PRESERVE_ORDER_UNLESS_ALIASES) {
  return graph.cloneN(t, n, debugContext, method);
}

poplar::Tensor createConstantMetadataTensor(poplar::Graph &graph, poplar::QuarterMetadata::Format format,
                                            int scale, EMU_CALLER);
poplar::Tensor createVariableMetadataTensor(poplar::Graph &graph, poplar::QuarterMetadata::Format format,
                                            int scale, EMU_CALLER);

// The rest is arithmetic on the host's own vectors.

inline std::vector<poplar::Interval>
flattenIntervals(const std::vector<std::vector<poplar::Interval>> &lists) {
  std::vector<poplar::Interval> all;
  for (const auto &list : lists)
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

inline std::size_t intervalSequenceNumElements(const std::vector<std::vector<poplar::Interval>> &lists) {
  std::size_t count = 0;
  for (const poplar::Interval &interval : flattenIntervals(lists))
    count += interval.size();
  return count;
}

/// The place of an element in row-major order.
template <typename T> std::size_t flattenIndex(const std::vector<T> &shape, const std::vector<T> &indices) {
  std::size_t place = 0;
  auto size = shape.begin();
  for (const T &index : indices)
    place = place * *size++ + index;
  return place;
}

template <typename T> std::vector<T> unflattenIndex(const std::vector<T> &shape, std::size_t place) {
  std::vector<T> indices = shape;
  for (auto index = indices.rbegin(); index != indices.rend(); ++index) {
    const std::size_t size = *index;
    *index = static_cast<T>(place % size);
    place /= size;
  }
  return indices;
}

} // namespace poputil
