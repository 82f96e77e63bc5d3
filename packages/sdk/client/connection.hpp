// The calls that reach the server. One connection serves the process, and starts with its first call.
#pragma once

#include "writer.hpp"

namespace emu {

/// One argument of a call, with the functions that know its type.
struct Argument {
  const void *value;
  void (*write)(Writer &, const void *);
  /// Set for an argument that the call may change.
  void (*update)(const Value &, void *) = nullptr;
};

/// A call by name, as in `popops::add`, or `poplar::Graph.connect`, whose first argument is the object.
struct Call {
  const char *name;
  const Caller &caller;
  std::initializer_list<Argument> arguments;
};

/// Makes a call, and waits for its result.
Value callAndWait(const Call &call);

/// Makes a call, without waiting if its line has made many that succeeded. Any result is an object.
Remote callOrDefer(const Call &call, bool hasResult);

/// The answer to a query, which is asked once. The answer lasts as long as `owner`'s object, or with none,
/// for good.
void *callOnce(const Call &call, const Remote &owner, std::shared_ptr<void> (*read)(const Value &));

} // namespace emu
