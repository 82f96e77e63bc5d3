// Encodes values for the server. src/bridge/protocol.ts describes the bytes.
#pragma once

#include "value.hpp"

namespace emu {

struct Argument;

/// Takes a callback's result, and then what each of its parameters now holds.
using Respond = std::function<void(std::initializer_list<Argument>)>;
/// Calls the callback at `target`.
using Invoker = void (*)(const void *target, const Value &arguments, const Respond &respond);

/// Appends a value's bytes as the host holds them. The server is on the same machine.
template <typename T> void append(std::string &bytes, T value) {
  bytes.append(reinterpret_cast<const char *>(&value), sizeof value);
}

/// Starts a message whose contents take `length` bytes.
void appendHeader(std::string &bytes, Request request, std::size_t length);

/// Builds one message apart from the batch, so that an exception leaves the batch whole.
class Writer {
public:
  /// The first use of a short string adds its definition to `batch`.
  explicit Writer(std::string &ownBatch) : batch(ownBatch) {}

  void tag(Tag kind) { append(bytes, kind); }
  void boolean(bool value) { tag(value ? Tag::True : Tag::False); }
  void real(double value);
  void integer(std::uint64_t bits, bool isSigned);
  void string(std::string_view text);
  void raw(const void *data, std::size_t length);
  /// Comes before `count` values.
  void list(std::size_t count);
  /// Comes before `count` pairs of a string and a value.
  void record(std::size_t count);
  /// Comes before a value that the server may convert, by the name of its C++ type.
  void named(std::string_view type);
  void handle(const Remote &remote);
  void address(const void *pointer);
  void callback(Invoker invoker, const void *target);

  std::string bytes;

private:
  void counted(Tag kind, std::size_t count);

  std::string &batch;
  std::unordered_map<std::string_view, std::uint32_t> known;
};

} // namespace emu
