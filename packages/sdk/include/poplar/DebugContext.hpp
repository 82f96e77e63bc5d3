#pragma once

#include <poplar/ProfileValue.hpp>

namespace poplar {

/// A line of the user's program.
class SourceLocation {
public:
  constexpr SourceLocation() noexcept : caller(emu::Caller::unknown()) {}
  constexpr SourceLocation(const char *functionName, const char *fileName, unsigned lineNumber) noexcept
      : caller(emu::Caller::here(functionName, fileName, lineNumber)) {}
  static constexpr SourceLocation Current(const char *functionName = __builtin_FUNCTION(),
                                          const char *fileName = __builtin_FILE(),
                                          unsigned lineNumber = __builtin_LINE()) noexcept {
    return SourceLocation(functionName, fileName, lineNumber);
  }

  constexpr const char *getFunctionName() const noexcept { return caller.function; }
  constexpr const char *getFileName() const noexcept { return caller.file; }
  constexpr unsigned getLineNumber() const noexcept { return caller.line; }
  constexpr bool isValid() const noexcept { return caller.line != 0; }

  emu::Caller caller;
};

enum class DebugSerializationFormat { JSON, CBOR };

using DebugId = std::uint64_t;
class DebugContext;

/// The record of one call, in one layer of the stack. The profile holds the record with all that the call
/// made.
class DebugInfo : public emu::Remote {
public:
  using Remote::Remote;
  DebugInfo(const DebugContext &debugContext, std::string layer);
  DebugInfo(const DebugInfo &) = delete;
  DebugInfo &operator=(const DebugInfo &) = delete;
  virtual ~DebugInfo() = default;

  static void initializeStreamer(const std::string &fileName, EMU_CALLER);
  static void initializeStreamer(const std::string &fileName, DebugSerializationFormat format, EMU_CALLER);
  static void closeStreamer(EMU_CALLER);

  EMU_CACHED DebugId getId() const;
  EMU_CACHED std::string getPathName() const;
  bool setValue(std::string name, ProfileValue value, EMU_CALLER);
};

/// A name, and the operation that the named thing is part of.
class DebugNameAndId {
  EMU_RECORD
public:
  DebugNameAndId(std::string ownName = "") : name(std::move(ownName)) {}
  DebugNameAndId(const char *ownName) : name(ownName) {}
  DebugNameAndId(const DebugInfo &info, std::string ownName = "") : name(std::move(ownName)), parent(info) {}
  DebugNameAndId(const DebugNameAndId &outer, const std::string &ownName)
      : name(outer.name + (outer.name.empty() || ownName.empty() ? "" : "/") + ownName),
        parent(outer.parent) {}

  std::string getPathName() const;
  bool empty() const { return name.empty() && parent.isNull(); }

private:
  std::string name;
  emu::Remote parent;
};

/// Says what a call is for, and records the line at which the context was made.
class DebugContext {
public:
  DebugContext(SourceLocation where = SourceLocation::Current()) : location(where) {}
  DebugContext(const char *name, SourceLocation where = SourceLocation::Current())
      : nameAndId(name), location(where) {}
  DebugContext(std::string name, SourceLocation where = SourceLocation::Current())
      : nameAndId(std::move(name)), location(where) {}
  DebugContext(StringRef name, SourceLocation where = SourceLocation::Current())
      : nameAndId(name.cloneAsString()), location(where) {}
  DebugContext(const DebugInfo &parent, std::string name = "",
               SourceLocation where = SourceLocation::Current())
      : nameAndId(parent, std::move(name)), location(where) {}
  DebugContext(const DebugNameAndId &parent, const std::string &name = "",
               SourceLocation where = SourceLocation::Current())
      : nameAndId(parent, name), location(where) {}
  DebugContext(const DebugContext &parent, const std::string &name,
               SourceLocation where = SourceLocation::Current())
      : nameAndId(parent.nameAndId, name), location(where) {}

  std::string getPathName() const { return nameAndId.getPathName(); }

  DebugNameAndId nameAndId;
  SourceLocation location;
};

} // namespace poplar
