// A value that the server sent.
#pragma once

#include "protocol.hpp"

#include <emu/remote.hpp>

namespace emu {

struct Value {
  Tag tag = Tag::Undefined;
  /// Each number is held in both forms, so that either kind of C++ number can be read.
  double real = 0;
  std::uint64_t bits = 0;
  /// A string, or bytes.
  std::string text;
  std::vector<Value> items;
  /// For a record, the key of each item.
  std::vector<std::string> keys;
  Remote handle;

  /// Reads one value, and moves `at` past the value.
  static Value parse(const char *&at);

  bool isAbsent() const { return tag == Tag::Undefined || tag == Tag::Null; }
  /// Returns the value, which must be of the kind that a header declares.
  const Value &expect(Tag wanted) const;
  /// A field of a record, or a property of an object in the server.
  Value field(const char *key) const;
};

/// Throws an exception of the class that the server chose.
[[noreturn]] void raise(const std::string &className, const std::string &message);

/// For a header that disagrees with the server.
[[noreturn]] void failBinding(const std::string &problem);

/// A copy of the text that lasts as long as the process.
const std::string &intern(const std::string &text);

} // namespace emu
