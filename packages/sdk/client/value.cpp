#include "value.hpp"

#include "call.hpp"
#include "slot.hpp"

#include <mutex>

namespace emu {
namespace {

template <typename T> T take(const char *&at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  at += sizeof value;
  return value;
}

} // namespace

Value Value::parse(const char *&at) {
  Value value;
  value.tag = take<Tag>(at);
  const auto setNumber = [&value](double real, std::uint64_t bits) {
    value.tag = Tag::Double;
    value.real = real;
    value.bits = bits;
  };
  switch (value.tag) {
  case Tag::True:
    value.real = value.bits = 1;
    break;
  case Tag::Double: {
    const auto real = take<double>(at);
    setNumber(real, std::fabs(real) < 0x1p63 ? static_cast<std::int64_t>(real) : UINT64_MAX);
    break;
  }
  case Tag::Signed: {
    const auto integer = take<std::int64_t>(at);
    setNumber(integer, integer);
    break;
  }
  case Tag::Unsigned: {
    const auto integer = take<std::uint64_t>(at);
    setNumber(integer, integer);
    break;
  }
  case Tag::String:
  case Tag::Bytes: {
    const auto length = take<std::uint32_t>(at);
    value.text.assign(at, length);
    at += length;
    break;
  }
  case Tag::List:
  case Tag::Record:
    value.items.resize(take<std::uint32_t>(at));
    for (Value &item : value.items) {
      if (value.tag == Tag::Record)
        value.keys.push_back(parse(at).text);
      item = parse(at);
    }
    break;
  case Tag::Handle:
    value.handle = Remote(*new Slot(take<std::uint32_t>(at)));
    break;
  default:
    break;
  }
  return value;
}

const Value &Value::expect(Tag wanted) const {
  if (tag != wanted)
    failBinding("the server sent a value of kind " + std::to_string(int(tag)) + " for one of kind " +
                std::to_string(int(wanted)));
  return *this;
}

Value Value::field(const char *key) const {
  if (tag == Tag::Handle)
    return call<Value>("emu::getProperty", Caller::unknown(), {in(handle), in(poplar::StringRef(key))});
  const auto found = std::find(keys.begin(), keys.end(), key);
  return found == expect(Tag::Record).keys.end() ? Value() : items[found - keys.begin()];
}

void failBinding(const std::string &problem) {
  throw poplar::poplar_error("This is a bug in emu: " + problem + ". [internal-error]");
}

const std::string &intern(const std::string &text) {
  static std::mutex mutex;
  static auto &texts = *new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return *texts.insert(text).first;
}

} // namespace emu
