#pragma once

#include <poplar/StringRef.hpp>

namespace poplar {

/// An element type, such as FLOAT.
class Type {
public:
  constexpr Type() noexcept : name("") {}
  /// Makes the type whose C++ spelling is `spelling`, which must outlive the type.
  static constexpr Type named(const char *spelling) noexcept { return Type(spelling, 0, 0); }

  StringRef toString() const { return name; }
  EMU_CACHED bool isFloatingPoint() const;
  EMU_CACHED bool requiresMetadata() const;

  friend bool operator==(Type a, Type b) { return std::strcmp(a.name, b.name) == 0; }
  friend bool operator!=(Type a, Type b) { return !(a == b); }
  friend bool operator<(Type a, Type b) { return std::strcmp(a.name, b.name) < 0; }
  friend std::ostream &operator<<(std::ostream &out, Type type) { return out << type.name; }

private:
  // The unused parameters keep {"name"} and {"name", 1} from looking like a Type to overload resolution.
  constexpr Type(const char *spelling, int, int) noexcept : name(spelling) {}
  const char *name;
};

constexpr Type BOOL = Type::named("bool");
constexpr Type CHAR = Type::named("char");
constexpr Type SIGNED_CHAR = Type::named("signed char");
constexpr Type UNSIGNED_CHAR = Type::named("unsigned char");
constexpr Type SHORT = Type::named("short");
constexpr Type UNSIGNED_SHORT = Type::named("unsigned short");
constexpr Type INT = Type::named("int");
constexpr Type UNSIGNED_INT = Type::named("unsigned int");
constexpr Type LONG = Type::named("long");
constexpr Type UNSIGNED_LONG = Type::named("unsigned long");
constexpr Type LONGLONG = Type::named("long long");
constexpr Type UNSIGNED_LONGLONG = Type::named("unsigned long long");
constexpr Type QUARTER = Type::named("quarter");
constexpr Type QUARTER_METADATA = Type::named("quarter_metadata");
constexpr Type HALF = Type::named("half");
constexpr Type FLOAT = Type::named("float");

namespace detail {
constexpr Type deviceTypeOf(const bool *) { return BOOL; }
constexpr Type deviceTypeOf(const char *) { return CHAR; }
constexpr Type deviceTypeOf(const signed char *) { return SIGNED_CHAR; }
constexpr Type deviceTypeOf(const unsigned char *) { return UNSIGNED_CHAR; }
constexpr Type deviceTypeOf(const short *) { return SHORT; }
constexpr Type deviceTypeOf(const unsigned short *) { return UNSIGNED_SHORT; }
constexpr Type deviceTypeOf(const int *) { return INT; }
constexpr Type deviceTypeOf(const unsigned *) { return UNSIGNED_INT; }
constexpr Type deviceTypeOf(const long *) { return LONG; }
constexpr Type deviceTypeOf(const unsigned long *) { return UNSIGNED_LONG; }
constexpr Type deviceTypeOf(const long long *) { return LONGLONG; }
constexpr Type deviceTypeOf(const unsigned long long *) { return UNSIGNED_LONGLONG; }
constexpr Type deviceTypeOf(const float *) { return FLOAT; }
constexpr Type deviceTypeOf(const double *) { return FLOAT; }
} // namespace detail

/// `equivalent_device_type<float>().value` is FLOAT.
template <typename T> struct equivalent_device_type {
  const Type value = detail::deviceTypeOf(static_cast<const T *>(nullptr));
};

} // namespace poplar

namespace std {
template <> struct hash<poplar::Type> {
  size_t operator()(poplar::Type type) const { return hash<string>()(type.toString()); }
};
} // namespace std
