#pragma once

#include <poplar/ArrayRef.hpp>
#include <poplar/Type.hpp>

namespace poplar {

/// Vertices that run together, in one step.
class ComputeSet : public emu::Remote {
public:
  using Remote::Remote;
  ComputeSet() = default;

  EMU_CACHED unsigned getId() const;
};

/// One field of one vertex, or one row of the field.
class FieldRef : public emu::Remote {
public:
  using Remote::Remote;
  FieldRef() = default;

  EMU_DEFERRED EMU_CALLS(at) FieldRef operator[](emu::Located<std::size_t> index) const;
};

/// One vertex in a compute set.
class VertexRef : public emu::Remote {
public:
  using Remote::Remote;
  VertexRef() = default;

  EMU_DEFERRED EMU_CALLS(field) FieldRef operator[](emu::Located<std::string> name) const;
};

/// A program that is compiled once, however many Calls run the program.
class Function : public emu::Remote {
public:
  using Remote::Remote;
  Function() = default;
};

/// A callback on the host that a Call runs.
class HostFunction : public emu::Remote {
public:
  using Remote::Remote;
  HostFunction() = default;

  EMU_CACHED std::string handle() const;
};

/// The cycles and floating-point operations of one vertex.
struct VertexPerfEstimate {
  VertexPerfEstimate(std::uint64_t ownCycles = 0, std::uint64_t ownFlops = 0)
      : cycles(ownCycles), flops(ownFlops) {}

  std::uint64_t cycles;
  std::uint64_t flops;
};

} // namespace poplar
