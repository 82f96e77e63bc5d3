// Pieces of graph that are built once and used many times. A body runs once, in the function's constructor.
#pragma once

#include <poplar/Graph.hpp>

namespace poputil {
namespace graphfn {

enum ArgType { InputArg, OutputArg, InOutArg, CreatedArg };

/// The declaration of one argument.
struct ArgSig {
  EMU_RECORD
  ArgSig(ArgType ownType, poplar::Tensor similar, std::string name)
      : type(ownType), similarTensor(std::move(similar)), debugName(std::move(name)) {}

  ArgType type;
  poplar::Tensor similarTensor;
  std::string debugName;
};

inline ArgSig input(poplar::Tensor similar, std::string debugName = "") {
  return {InputArg, similar, debugName};
}
inline ArgSig inout(poplar::Tensor similar, std::string debugName = "") {
  return {InOutArg, similar, debugName};
}
inline ArgSig output(poplar::Tensor similar, std::string debugName = "") {
  return {OutputArg, similar, debugName};
}
inline ArgSig created(std::string debugName = "") { return {CreatedArg, {}, debugName}; }

using Signature = std::vector<ArgSig>;

class VoidFunction : public emu::Remote {
public:
  using Remote::Remote;
  VoidFunction(poplar::Graph &graph, Signature signature,
               std::function<void(std::vector<poplar::Tensor> &, poplar::program::Sequence &)> body,
               bool inlined = false, const poplar::DebugContext &debugContext = {});
  VoidFunction(poplar::Graph &graph, Signature signature,
               std::function<void(std::vector<poplar::Tensor> &, poplar::program::Sequence &,
                                  const poplar::DebugNameAndId &)>
                   body,
               bool inlined = false, const poplar::DebugContext &debugContext = {});

  /// Adds a call to `prog`, and stores each created tensor in `args`.
  EMU_CALLS(call)
  void operator()(std::vector<poplar::Tensor> &args, poplar::program::Sequence &prog,
                  const poplar::DebugContext &debugContext = {});
};

/// A function whose body, and each call, is a program.
class ProgramFunction : public emu::Remote {
public:
  using Remote::Remote;
  ProgramFunction(poplar::Graph &graph, Signature signature,
                  std::function<poplar::program::Program(std::vector<poplar::Tensor> &)> body,
                  bool inlined = false, const poplar::DebugContext &debugContext = {});
  ProgramFunction(
      poplar::Graph &graph, Signature signature,
      std::function<poplar::program::Program(std::vector<poplar::Tensor> &, const poplar::DebugNameAndId &)>
          body,
      bool inlined = false, const poplar::DebugContext &debugContext = {});

  EMU_CALLS(call)
  poplar::program::Program operator()(std::vector<poplar::Tensor> &args,
                                      const poplar::DebugContext &debugContext = {});
};

/// A function that returns a tensor.
class TensorFunction : public emu::Remote {
public:
  using Remote::Remote;
  TensorFunction(
      poplar::Graph &graph, Signature signature,
      std::function<poplar::Tensor(std::vector<poplar::Tensor> &, poplar::program::Sequence &)> body,
      bool inlined = false, const poplar::DebugContext &debugContext = {});
  TensorFunction(poplar::Graph &graph, Signature signature,
                 std::function<poplar::Tensor(std::vector<poplar::Tensor> &, poplar::program::Sequence &,
                                              const poplar::DebugNameAndId &)>
                     body,
                 bool inlined = false, const poplar::DebugContext &debugContext = {});

  EMU_CALLS(call)
  poplar::Tensor operator()(std::vector<poplar::Tensor> &args, poplar::program::Sequence &prog,
                            const poplar::DebugContext &debugContext = {});
};

} // namespace graphfn
} // namespace poputil
