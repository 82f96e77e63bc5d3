#pragma once

#include <poplar/DataStream.hpp>
#include <poplar/GraphElements.hpp>
#include <poplar/OptionFlags.hpp>
#include <poplar/Tensor.hpp>

namespace poplar {

enum class SyncType { INTERNAL, EXTERNAL, GLOBAL };

/// How PrintTensor lays a tensor out. A threshold or a width of 0 means no limit.
class PrintTensorFmt : public emu::Remote {
public:
  using Remote::Remote;
  enum class FloatFormat { Auto, Fixed, Scientific, None };

  explicit PrintTensorFmt(unsigned summariseThreshold = 1000, unsigned edgeItems = 3,
                          unsigned maxLineWidth = 75, unsigned digits = 8,
                          FloatFormat floatFormat = FloatFormat::Auto, char separator = ' ',
                          char openBracket = '[', char closeBracket = ']', EMU_CALLER);
};

namespace program {

/// Something that an engine can run. Programs are values: a change to one leaves its copies alone.
class Program : public emu::Remote {
public:
  using Remote::Remote;
  /// A program that does nothing.
  Program() = default;

  bool isEmpty() const;
};

/// Runs programs in order.
class Sequence : public Program {
public:
  using Program::Program;
  EMU_DEFERRED Sequence(const DebugContext &debugContext = {});
  EMU_DEFERRED Sequence(std::initializer_list<Program> programs, const DebugContext &debugContext = {});
  /// The form of Poplar's earlier releases, with no braces.
  template <typename... Rest,
            typename = decltype(std::initializer_list<Program>{std::declval<const Rest &>()...})>
  Sequence(const Program &first, const Rest &...rest)
      : Sequence(std::initializer_list<Program>{first, rest...}, SourceLocation()) {}

  EMU_DEFERRED void add(const Program &program, EMU_CALLER);
};

/// Runs a compute set.
class Execute : public Program {
public:
  using Program::Program;
  EMU_DEFERRED explicit Execute(ComputeSet computeSet, const DebugContext &debugContext = {});
};

/// Copies elements in row-major order. The two ends must agree in type and count, but not in shape.
class Copy : public Program {
public:
  using Program::Program;
  EMU_DEFERRED Copy(Tensor src, Tensor dst, bool /* dontOutline */ = false,
                    const DebugContext &debugContext = {});
  EMU_DEFERRED Copy(const DataStream &src, Tensor dst, bool /* optimiseMemory */ = false,
                    const DebugContext &debugContext = {});
  EMU_DEFERRED Copy(Tensor src, const DataStream &dst, bool /* optimiseMemory */ = false,
                    const DebugContext &debugContext = {});
  Copy(const RemoteBuffer &src, Tensor dst, const DebugContext &debugContext = {});
  Copy(Tensor src, const RemoteBuffer &dst, const DebugContext &debugContext = {});
  Copy(const RemoteBuffer &src, Tensor dst, Tensor offset, const DebugContext &debugContext = {});
  Copy(Tensor src, const RemoteBuffer &dst, Tensor offset, const DebugContext &debugContext = {});
};

/// Copies `src` on each replica of the map to `dst` on the replica that it maps to.
class CrossReplicaCopy : public Program {
public:
  using Program::Program;
  CrossReplicaCopy(Tensor src, Tensor dst, const std::map<unsigned, unsigned> &replicaMap,
                   const DebugContext &debugContext = {});
};

/// A hint that a tensor is the same on every replica, which changes nothing here.
class AssumeEqualAcrossReplicas : public Program {
public:
  using Program::Program;
  AssumeEqualAcrossReplicas(Tensor tensor, const DebugContext &debugContext = {});
};

/// Declares that a tensor's contents are no longer needed.
class WriteUndef : public Program {
public:
  using Program::Program;
  WriteUndef(Tensor tensor, const DebugContext &debugContext = {});
};

/// Runs a program as a named scope of the profile.
class Block : public Program {
public:
  using Program::Program;
  Block(const Program &body, const DebugContext &debugContext = {});
};

class Repeat : public Program {
public:
  using Program::Program;
  Repeat(unsigned count, const Program &body, const DebugContext &debugContext = {});
};

/// Runs `condition`, and then `body` if `predicate` is not 0, over and over.
class RepeatWhileTrue : public Program {
public:
  using Program::Program;
  RepeatWhileTrue(const Program &condition, Tensor predicate, const Program &body,
                  const DebugContext &debugContext = {});
};

class RepeatWhileFalse : public Program {
public:
  using Program::Program;
  RepeatWhileFalse(const Program &condition, Tensor predicate, const Program &body,
                   const DebugContext &debugContext = {});
};

/// Runs a program for ever.
class Loop : public Program {
public:
  using Program::Program;
  Loop(const Program &body, const DebugContext &debugContext = {});
};

class If : public Program {
public:
  using Program::Program;
  If(Tensor predicate, const Program &trueBody, const Program &falseBody,
     const DebugContext &debugContext = {});
};

/// Runs the case whose value the control tensor holds.
class Switch : public Program {
public:
  using Program::Program;
  using Cases = std::vector<std::pair<std::int32_t, Program>>;

  Switch(Tensor control, const Cases &cases, const DebugContext &debugContext = {});
  Switch(Tensor control, const Cases &cases, const Program &defaultCase,
         const DebugContext &debugContext = {});
  Switch(Tensor control, const DebugContext &debugContext = {});
  Switch(Tensor control, const Program &defaultCase, const DebugContext &debugContext = {});
  static Switch switchWithBoundsChecking(Tensor control, const Cases &cases,
                                         const DebugContext &debugContext = {});
  static Switch switchWithUnreachableDefault(Tensor control, const Cases &cases,
                                             const DebugContext &debugContext = {});
  static Switch switchWithUnreachableDefault(Tensor control, const DebugContext &debugContext = {}) {
    return switchWithUnreachableDefault(control, Cases(), debugContext);
  }

  Switch &add(std::int32_t value, const Program &body, EMU_CALLER) {
    addCase(value, body, caller);
    return *this;
  }

private:
  EMU_CALLS(add) void addCase(std::int32_t value, const Program &body, emu::Caller caller);
};

class Call : public Program {
public:
  using Program::Program;
  EMU_DEFERRED explicit Call(Function function, const DebugContext &debugContext = {});
  Call(HostFunction function, ArrayRef<Tensor> inputs, ArrayRef<Tensor> outputs,
       const DebugContext &debugContext = {});
};

class Sync : public Program {
public:
  using Program::Program;
  Sync(SyncType type, const DebugContext &debugContext = {});
};

/// Prints a tensor on the host: to std::cerr, or where Engine::setPrintTensorStream says.
class PrintTensor : public Program {
public:
  using Program::Program;
  PrintTensor(Tensor tensor, const DebugContext &debugContext = {});
  PrintTensor(StringRef title, Tensor tensor, const DebugContext &debugContext = {});
  PrintTensor(StringRef title, Tensor tensor, const PrintTensorFmt &format,
              const DebugContext &debugContext = {});
};

/// Stops the run with an exception.
class Abort : public Program {
public:
  using Program::Program;
  Abort(const DebugContext &debugContext = {}) : Abort(std::string(), debugContext) {}
  Abort(const char *message, const DebugContext &debugContext = {})
      : Abort(std::string(message), debugContext) {}
  Abort(const std::string &message, const DebugContext &debugContext = {});
};

/// Stops the run with an exception if `predicate` is not 0.
class AbortOnCondition : public Program {
public:
  using Program::Program;
  AbortOnCondition(Tensor predicate, const DebugContext &debugContext = {})
      : AbortOnCondition(predicate, std::string(), debugContext) {}
  AbortOnCondition(Tensor predicate, const char *message, const DebugContext &debugContext = {})
      : AbortOnCondition(predicate, std::string(message), debugContext) {}
  AbortOnCondition(Tensor predicate, const std::string &message, const DebugContext &debugContext = {});
};

/// Prints a tensor, then stops the run with an exception.
class ErrorProgram : public Program {
public:
  using Program::Program;
  ErrorProgram(StringRef message, Tensor tensor, const DebugContext &debugContext = {});
};

} // namespace program
} // namespace poplar
