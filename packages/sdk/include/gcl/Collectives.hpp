#pragma once

#include <poplar/Graph.hpp>
#include <poputil/exceptions.hpp>

namespace gcl {

enum class CommGroupType { ALL, CONSECUTIVE, ORTHOGONAL };

enum class CollectiveOperator { ADD, MEAN, MUL, MIN, MAX, LOGICAL_AND, LOGICAL_OR, SQUARE_ADD, LOCAL };

/// A division of the replicas into groups of one size. By default, they are all one group.
struct CommGroup {
  EMU_RECORD
  CommGroup() = default;
  CommGroup(CommGroupType groupType, unsigned groupSize, unsigned replicaStride = 1)
      : replicaGroupType(groupType), replicaGroupSize(groupSize), replicaGroupStride(replicaStride) {}

  CommGroupType type() const { return replicaGroupType; }
  unsigned size() const { return replicaGroupSize; }
  unsigned stride() const { return replicaGroupStride; }

  CommGroupType replicaGroupType = CommGroupType::ALL;
  unsigned replicaGroupSize = 0;
  unsigned replicaGroupStride = 1;
};

namespace detail {
std::string describe(CommGroupType type);
std::string describe(CollectiveOperator op);
std::string describe(const CommGroup &group);
CollectiveOperator operatorNamed(const std::string &name);
} // namespace detail

inline std::ostream &operator<<(std::ostream &out, const CommGroupType &type) {
  return out << detail::describe(type);
}
inline std::ostream &operator<<(std::ostream &out, const CommGroup &group) {
  return out << detail::describe(group);
}
inline std::ostream &operator<<(std::ostream &out, const CollectiveOperator &op) {
  return out << detail::describe(op);
}
inline std::istream &operator>>(std::istream &in, CollectiveOperator &op) {
  std::string name;
  if (in >> name)
    op = detail::operatorNamed(name);
  return in;
}

/// Declares a collective with a group and without. `operands` is a macro for the parameters after `graph`.
#define EMU_GROUPED(Result, name, operands, Data)                                                            \
  Result name(poplar::Graph &graph, operands(Data), poplar::program::Sequence &prog, const CommGroup &group, \
              const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {});       \
  Result name(poplar::Graph &graph, operands(Data), poplar::program::Sequence &prog,                         \
              const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {})
#define EMU_MOVED(Data) const Data &data
#define EMU_MOVED_TO(Data) const Data &data, const Data &destination
#define EMU_REDUCED(Data) const Data &data, CollectiveOperator op
#define EMU_REDUCED_TO(Data) const Data &data, const Data &destination, CollectiveOperator op

// Given a vector of tensors, each of these makes one collective for each tensor.

EMU_GROUPED(poplar::Tensor, allReduceCrossReplica, EMU_REDUCED, poplar::Tensor);
EMU_GROUPED(std::vector<poplar::Tensor>, allReduceCrossReplica, EMU_REDUCED, std::vector<poplar::Tensor>);
EMU_GROUPED(void, allReduceInPlaceCrossReplica, EMU_REDUCED, poplar::Tensor);
EMU_GROUPED(void, allReduceInPlaceCrossReplica, EMU_REDUCED, std::vector<poplar::Tensor>);
EMU_GROUPED(void, allReduceToDestinationCrossReplica, EMU_REDUCED_TO, poplar::Tensor);
EMU_GROUPED(void, allReduceToDestinationCrossReplica, EMU_REDUCED_TO, std::vector<poplar::Tensor>);

/// Member i gets the i-th run of the reduction. Zeros pad the last.
EMU_GROUPED(poplar::Tensor, reduceScatterCrossReplica, EMU_REDUCED, poplar::Tensor);
EMU_GROUPED(std::vector<poplar::Tensor>, reduceScatterCrossReplica, EMU_REDUCED, std::vector<poplar::Tensor>);
EMU_GROUPED(void, reduceScatterToDestinationCrossReplica, EMU_REDUCED_TO, poplar::Tensor);
EMU_GROUPED(void, reduceScatterToDestinationCrossReplica, EMU_REDUCED_TO, std::vector<poplar::Tensor>);

/// The result has a new first dimension, with each member's data.
EMU_GROUPED(poplar::Tensor, allGatherCrossReplica, EMU_MOVED, poplar::Tensor);
EMU_GROUPED(std::vector<poplar::Tensor>, allGatherCrossReplica, EMU_MOVED, std::vector<poplar::Tensor>);
EMU_GROUPED(void, allGatherToDestinationCrossReplica, EMU_MOVED_TO, poplar::Tensor);
EMU_GROUPED(void, allGatherToDestinationCrossReplica, EMU_MOVED_TO, std::vector<poplar::Tensor>);

/// Member i's row j of the result is member j's row i of `data`.
EMU_GROUPED(poplar::Tensor, allToAllCrossReplica, EMU_MOVED, poplar::Tensor);

#undef EMU_GROUPED
#undef EMU_MOVED
#undef EMU_MOVED_TO
#undef EMU_REDUCED
#undef EMU_REDUCED_TO

poplar::Tensor broadcastCrossReplica(poplar::Graph &graph, const poplar::Tensor &data,
                                     poplar::program::Sequence &prog, const CommGroup &group = {},
                                     unsigned rootReplica = 0, const poplar::DebugContext &debugContext = {},
                                     const poplar::OptionFlags &options = {});

/// `data` has a row for each IPU of the graph, and every row of the result is their reduction.
poplar::Tensor allReduceWithinReplica(poplar::Graph &graph, const poplar::Tensor &data, CollectiveOperator op,
                                      poplar::program::Sequence &prog,
                                      const poplar::DebugContext &debugContext = {},
                                      const poplar::OptionFlags &options = {});

} // namespace gcl
