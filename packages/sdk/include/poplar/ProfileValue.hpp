#pragma once

#include <poplar/StringRef.hpp>
#include <poplar/exceptions.hpp>

namespace poplar {

/// A value of JSON: a profile, or a part of one.
class ProfileValue {
public:
  enum class Type { BOOL_, STRING, NUMBER, VECTOR, MAP };
  using Boolean = bool;
  using Number = double;
  using String = std::string;
  using Vector = std::vector<ProfileValue>;
  using Map = std::map<std::string, ProfileValue>;

  ProfileValue() : ProfileValue(0) {}
  template <typename T, emu::Require<std::is_arithmetic<T>::value> = 0>
  ProfileValue(T value)
      : kind(std::is_same<T, bool>::value ? Type::BOOL_ : Type::NUMBER), number(static_cast<double>(value)) {}
  ProfileValue(String value) : kind(Type::STRING), held(std::make_shared<String>(std::move(value))) {}
  ProfileValue(const char *value) : ProfileValue(String(value)) {}
  ProfileValue(Vector value) : kind(Type::VECTOR), held(std::make_shared<Vector>(std::move(value))) {}
  ProfileValue(Map value) : kind(Type::MAP), held(std::make_shared<Map>(std::move(value))) {}

  Type type() const { return kind; }
  bool asBool() const { return expect(Type::BOOL_, "a bool").number != 0; }
  double asDouble() const { return expect(Type::NUMBER, "a number").number; }
  std::int64_t asInt() const { return static_cast<std::int64_t>(asDouble()); }
  std::uint64_t asUint() const { return static_cast<std::uint64_t>(asDouble()); }
  const String &asString() const { return expect(Type::STRING, "a string").get<String>(); }
  const Vector &asVector() const { return expect(Type::VECTOR, "a vector").get<Vector>(); }
  const Map &asMap() const { return expect(Type::MAP, "a map").get<Map>(); }
  std::size_t size() const { return kind == Type::MAP ? asMap().size() : asVector().size(); }

  const ProfileValue *getOrNull(StringRef key) const {
    const auto found = asMap().find(key);
    return found == asMap().end() ? nullptr : &found->second;
  }
  const ProfileValue &operator[](StringRef key) const {
    if (const ProfileValue *found = getOrNull(key))
      return *found;
    throw index_error("The profile has no key \"" + key +
                      "\" here. docs/profile.md lists the keys. [invalid-index]");
  }
  template <typename T, emu::Require<std::is_integral<T>::value> = 0>
  const ProfileValue &operator[](T i) const {
    return asVector().at(static_cast<std::size_t>(i));
  }

private:
  const ProfileValue &expect(Type wanted, const char *what) const {
    if (kind != wanted)
      throw type_error(String("The profile's value is not ") + what +
                       ". Check its type() first. [type-mismatch]");
    return *this;
  }
  template <typename T> const T &get() const { return *static_cast<const T *>(held.get()); }

  Type kind;
  double number = 0;
  std::shared_ptr<const void> held;
};

void serializeToJSON(std::ostream &out, const ProfileValue &value, bool prettyPrint = false, EMU_CALLER);

} // namespace poplar
