#pragma once

#include <poplar/Graph.hpp>
#include <poplar/Program.hpp>
#include <popops/Operation.hpp>
#include <poputil/exceptions.hpp>

namespace popops {

/// With `update`, the result is added to what the output holds.
struct ReduceParams {
  EMU_RECORD
  ReduceParams() = default;
  ReduceParams(Operation operation, bool updates = false) : op(operation), update(updates) {}
  ReduceParams(Operation operation, bool updates, poplar::Tensor factor)
      : op(operation), update(updates), useScale(true), scale(std::move(factor)) {}
  /// A scale is a tensor. Without this, a number would be taken for `update`.
  ReduceParams(Operation, float, bool = false) = delete;

  Operation op = Operation::ADD;
  bool update = false;
  bool useScale = false;
  poplar::Tensor scale;
};

poplar::Tensor reduce(poplar::Graph &graph, const poplar::Tensor &in, const std::vector<std::size_t> &dims,
                      ReduceParams params, poplar::program::Sequence &prog,
                      const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {});
poplar::Tensor reduce(poplar::Graph &graph, const poplar::Tensor &in, const poplar::Type &outType,
                      const std::vector<std::size_t> &dims, ReduceParams params,
                      poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {},
                      const poplar::OptionFlags &options = {});
void reduceWithOutput(poplar::Graph &graph, const poplar::Tensor &in, const poplar::Tensor &out,
                      const std::vector<std::size_t> &dims, ReduceParams params,
                      poplar::program::Sequence &prog, const poplar::DebugContext &debugContext = {},
                      const poplar::OptionFlags &options = {});

// These add their vertices to `css`, which grows as needed. The caller executes each set in turn.
poplar::Tensor reduce(poplar::Graph &graph, const poplar::Tensor &in, const std::vector<std::size_t> &dims,
                      ReduceParams params, std::vector<poplar::ComputeSet> &css,
                      const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {});
poplar::Tensor reduce(poplar::Graph &graph, const poplar::Tensor &in, const poplar::Type &outType,
                      const std::vector<std::size_t> &dims, ReduceParams params,
                      std::vector<poplar::ComputeSet> &css, const poplar::DebugContext &debugContext = {},
                      const poplar::OptionFlags &options = {});
void reduceWithOutput(poplar::Graph &graph, const poplar::Tensor &in, const poplar::Tensor &out,
                      const std::vector<std::size_t> &dims, ReduceParams params,
                      std::vector<poplar::ComputeSet> &css, const poplar::DebugContext &debugContext = {},
                      const poplar::OptionFlags &options = {});

/// One of `reduceMany`'s reductions.
struct SingleReduceOp {
  EMU_RECORD
  SingleReduceOp(poplar::Tensor input, std::vector<std::size_t> reduced, ReduceParams how,
                 std::string name = "")
      : in(std::move(input)), dims(std::move(reduced)), params(std::move(how)), debugName(std::move(name)) {}
  SingleReduceOp(poplar::Tensor input, std::vector<std::size_t> reduced, ReduceParams how, poplar::Type type,
                 std::string name = "")
      : SingleReduceOp(std::move(input), std::move(reduced), std::move(how), std::move(name)) {
    useOutType = true;
    outType = type;
  }

  poplar::Tensor in;
  std::vector<std::size_t> dims;
  ReduceParams params;
  bool useOutType = false;
  poplar::Type outType = poplar::BOOL;
  std::string debugName;
};

/// Writes to `outputs`, or, if that is empty, fills it with new tensors.
void reduceMany(poplar::Graph &graph, const std::vector<SingleReduceOp> &reductions,
                std::vector<poplar::Tensor> &outputs, poplar::program::Sequence &prog,
                const poplar::DebugContext &debugContext = {}, const poplar::OptionFlags &options = {});

} // namespace popops
