#pragma once

#include <poplar/ArrayRef.hpp>
#include <poplar/DebugContext.hpp>
#include <poplar/Interval.hpp>
#include <poplar/Quarter.hpp>
#include <poplar/Type.hpp>

namespace poplar {

class Graph;

enum class UpsampleMethod { REPEAT };

/// Identifies a variable of a graph.
struct VariableRef {
  EMU_RECORD
  std::size_t id = 0;

  friend bool operator==(VariableRef a, VariableRef b) { return a.id == b.id; }
  friend bool operator!=(VariableRef a, VariableRef b) { return a.id != b.id; }
  friend bool operator<(VariableRef a, VariableRef b) { return a.id < b.id; }
};

/// Some consecutive elements of a variable.
struct VariableInterval {
  EMU_RECORD
  VariableRef var;
  Interval interval;

  friend bool operator==(const VariableInterval &a, const VariableInterval &b) {
    return a.var == b.var && a.interval == b.interval;
  }
  friend bool operator!=(const VariableInterval &a, const VariableInterval &b) { return !(a == b); }
  friend bool operator<(const VariableInterval &a, const VariableInterval &b) {
    return std::tie(a.var, a.interval) < std::tie(b.var, b.interval);
  }
};

/// A view of the elements of a graph's variables and constants.
class Tensor : public emu::Remote {
public:
  using Remote::Remote;
  Tensor() = default;

  bool valid() const { return !isNull(); }
  EMU_CACHED Type elementType() const;
  EMU_CACHED std::vector<std::size_t> shape() const;
  EMU_CACHED unsigned rank() const;
  EMU_CACHED std::size_t dim(unsigned dimension, EMU_CALLER) const;
  EMU_CACHED std::size_t numElements() const;
  std::string shapeToString() const;

  EMU_DEFERRED EMU_CALLS(at) Tensor operator[](emu::Located<std::size_t> index) const;
  EMU_DEFERRED Tensor index(ArrayRef<std::size_t> indices, EMU_CALLER) const;
  EMU_DEFERRED Tensor slice(std::size_t begin, std::size_t end, EMU_CALLER) const;
  EMU_DEFERRED Tensor slice(std::size_t begin, std::size_t end, unsigned dimension, EMU_CALLER) const;
  EMU_DEFERRED Tensor slice(ArrayRef<std::size_t> begin, ArrayRef<std::size_t> end, EMU_CALLER) const;
  EMU_DEFERRED Tensor slice(const Interval &region, unsigned dimension = 0, EMU_CALLER) const;
  std::vector<Tensor> slices(ArrayRef<Interval> intervals, unsigned dimension = 0, EMU_CALLER) const;
  /// For each list of intervals, its slices joined.
  template <typename Allocator>
  std::vector<Tensor> slices(const std::vector<std::vector<Interval>, Allocator> &lists,
                             unsigned dimension = 0, EMU_CALLER) const {
    return joinedSlices(lists, dimension, caller);
  }
  EMU_DEFERRED Tensor reshape(ArrayRef<std::size_t> shape, EMU_CALLER) const;
  EMU_DEFERRED Tensor reshapePartial(unsigned beginDim, unsigned endDim, ArrayRef<std::size_t> shape,
                                     EMU_CALLER) const;
  EMU_DEFERRED Tensor flatten(EMU_CALLER) const;
  EMU_DEFERRED Tensor flatten(unsigned beginDim, unsigned endDim, EMU_CALLER) const;
  EMU_DEFERRED Tensor expand(ArrayRef<std::size_t> indices, EMU_CALLER) const;
  EMU_DEFERRED Tensor squeeze(ArrayRef<std::size_t> indices, EMU_CALLER) const;
  EMU_DEFERRED Tensor dimShuffle(ArrayRef<unsigned> permutation, EMU_CALLER) const;
  EMU_DEFERRED Tensor dimShufflePartial(ArrayRef<unsigned> source, ArrayRef<unsigned> destination,
                                        EMU_CALLER) const;
  EMU_DEFERRED Tensor dimRoll(unsigned dimension, unsigned newIndex = 0, EMU_CALLER) const;
  EMU_DEFERRED Tensor transpose(EMU_CALLER) const;
  EMU_DEFERRED Tensor reverse(unsigned dimension, EMU_CALLER) const;
  EMU_DEFERRED Tensor subSample(unsigned stride, unsigned dimension, EMU_CALLER) const;
  EMU_DEFERRED Tensor broadcast(unsigned n, unsigned dimension, EMU_CALLER) const;
  EMU_DEFERRED Tensor upsample(unsigned scale, unsigned dimension, UpsampleMethod method, EMU_CALLER) const;
  EMU_DEFERRED Tensor reinterpret(const Type &type, EMU_CALLER) const;

  EMU_CACHED bool hasMetadata() const;
  Tensor getMetadata(EMU_CALLER) const;
  bool isContiguous() const;
  bool containsAliases() const;
  bool containsConstant() const;
  bool isParallelWriteable() const;
  bool intersectsWith(const Tensor &other, EMU_CALLER) const;
  std::vector<Interval> getContiguousRegions() const;
  std::vector<VariableInterval> getVarRegions() const;
  std::string getDebugStr() const;

  /// Whether the two have the same shape, type and elements.
  bool operator==(const Tensor &other) const {
    return valid() && other.valid() ? equals(other) : valid() == other.valid();
  }
  bool operator!=(const Tensor &other) const { return !(*this == other); }
  void output(std::ostream &out) const { out << toString(); }
  friend std::ostream &operator<<(std::ostream &out, const Tensor &tensor) {
    return out << tensor.toString();
  }

private:
  EMU_CALLS(slices)
  std::vector<Tensor> joinedSlices(ArrayRef<std::vector<Interval>> lists, unsigned dimension,
                                   emu::Caller caller) const;
  bool equals(const Tensor &other) const;
  std::string toString() const;
};

EMU_DEFERRED Tensor concat(ArrayRef<Tensor> tensors, unsigned dimension = 0, EMU_CALLER);
EMU_DEFERRED Tensor concat(const Tensor &first, const Tensor &second, unsigned dimension = 0, EMU_CALLER);
EMU_DEFERRED Tensor append(const Tensor &first, const Tensor &second, unsigned dimension = 0, EMU_CALLER);

} // namespace poplar

namespace std {
template <> struct hash<poplar::VariableRef> {
  size_t operator()(poplar::VariableRef variable) const { return variable.id; }
};
} // namespace std
