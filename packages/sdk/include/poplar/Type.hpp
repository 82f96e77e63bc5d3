#pragma once

#include <poplar/StringRef.hpp>

namespace poplar {

class IeeeHalf;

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

// As in Poplar, these are not const, so a program may pass one as a `Type &`.
extern Type BOOL;
extern Type CHAR;
extern Type SIGNED_CHAR;
extern Type UNSIGNED_CHAR;
extern Type SHORT;
extern Type UNSIGNED_SHORT;
extern Type INT;
extern Type UNSIGNED_INT;
extern Type LONG;
extern Type UNSIGNED_LONG;
extern Type LONGLONG;
extern Type UNSIGNED_LONGLONG;
extern Type QUARTER;
extern Type QUARTER_METADATA;
extern Type HALF;
extern Type FLOAT;

namespace detail {
inline Type deviceTypeOf(const bool *) { return BOOL; }
inline Type deviceTypeOf(const char *) { return CHAR; }
inline Type deviceTypeOf(const signed char *) { return SIGNED_CHAR; }
inline Type deviceTypeOf(const unsigned char *) { return UNSIGNED_CHAR; }
inline Type deviceTypeOf(const short *) { return SHORT; }
inline Type deviceTypeOf(const unsigned short *) { return UNSIGNED_SHORT; }
inline Type deviceTypeOf(const int *) { return INT; }
inline Type deviceTypeOf(const unsigned *) { return UNSIGNED_INT; }
inline Type deviceTypeOf(const long *) { return LONG; }
inline Type deviceTypeOf(const unsigned long *) { return UNSIGNED_LONG; }
inline Type deviceTypeOf(const long long *) { return LONGLONG; }
inline Type deviceTypeOf(const unsigned long long *) { return UNSIGNED_LONGLONG; }
inline Type deviceTypeOf(const IeeeHalf *) { return HALF; }
inline Type deviceTypeOf(const float *) { return FLOAT; }
inline Type deviceTypeOf(const double *) { return FLOAT; }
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
