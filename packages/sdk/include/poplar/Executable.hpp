#pragma once

#include <poplar/Graph.hpp>

namespace poplar {

/// Told how far a compilation has come, as `done` of `total`.
using ProgressFunc = std::function<void(int, int)>;

/// A compiled graph, from which engines are made.
class Executable : public emu::Remote {
public:
  using Remote::Remote;
  Executable() = default;

  void serialize(std::ostream &out, EMU_CALLER) const;
  /// Leaves `in` just after the executable.
  static Executable deserialize(std::istream &in, EMU_CALLER);
};

Executable compileGraph(const Graph &graph, ArrayRef<program::Program> programs,
                        const OptionFlags &options = {}, ProgressFunc onProgress = ProgressFunc(),
                        const DebugContext &debugContext = {});

} // namespace poplar
