#include "writer.hpp"

#include "slot.hpp"

#include <poplar/exceptions.hpp>

namespace emu {
namespace {

// Names repeat, and are sent once. The limits keep one-off strings from growing either process.
constexpr std::size_t maxKnownLength = 128;
constexpr std::size_t maxKnownStrings = 4096;

std::uint32_t checkedLength(std::size_t length) {
  if (length > INT32_MAX)
    throw poplar::poplar_error(
        "A call's arguments take 2 GiB or more. Send large data by a stream or a host write. "
        "[limit-exceeded]");
  return length;
}

} // namespace

void appendHeader(std::string &bytes, Request request, std::size_t length) {
  append(bytes, checkedLength(length + sizeof request));
  append(bytes, request);
}

void Writer::real(double value) {
  tag(Tag::Double);
  append(bytes, value);
}

void Writer::integer(std::uint64_t bits, bool isSigned) {
  const auto value = static_cast<std::int64_t>(bits);
  if (bits <= INT32_MAX) {
    tag(Tag::Integer);
    append(bytes, static_cast<std::int32_t>(bits));
  } else if (isSigned ? -(1ll << 53) < value && value < 1ll << 53 : bits < 1ull << 53)
    real(value);
  else {
    tag(isSigned ? Tag::Signed : Tag::Unsigned);
    append(bytes, bits);
  }
}

void Writer::string(std::string_view text) {
  auto found = known.find(text);
  if (found == known.end() && text.size() <= maxKnownLength && known.size() < maxKnownStrings) {
    appendHeader(batch, Request::DefineString, text.size());
    batch.append(text);
    found = known.emplace(intern(std::string(text)), known.size()).first;
  }
  if (found != known.end())
    return counted(Tag::KnownString, found->second);
  counted(Tag::String, text.size());
  bytes.append(text);
}

void Writer::raw(const void *data, std::size_t length) {
  counted(Tag::Bytes, length);
  if (length > 0)
    bytes.append(static_cast<const char *>(data), length);
}

void Writer::list(std::size_t count) { counted(Tag::List, count); }

void Writer::record(std::size_t count) { counted(Tag::Record, count); }

void Writer::named(std::string_view type) {
  tag(Tag::Named);
  string(type);
}

void Writer::handle(const Remote &remote) {
  const Slot *slot = Slot::of(remote);
  if (slot)
    counted(Tag::Handle, slot->id);
  else
    tag(Tag::Undefined);
}

void Writer::address(const void *pointer) {
  tag(Tag::Address);
  append<std::uint64_t>(bytes, reinterpret_cast<std::uintptr_t>(pointer));
}

void Writer::callback(Invoker invoker, const void *target) {
  tag(Tag::Callback);
  append<std::uint64_t>(bytes, reinterpret_cast<std::uintptr_t>(invoker));
  append<std::uint64_t>(bytes, reinterpret_cast<std::uintptr_t>(target));
}

void Writer::counted(Tag kind, std::size_t count) {
  tag(kind);
  append(bytes, checkedLength(count));
}

} // namespace emu
