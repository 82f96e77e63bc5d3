// Numbers of any of the host's types, on their way to the server, which converts them.
#pragma once

#include <emu/remote.hpp>

namespace emu {

template <typename T>
struct IsNumber : std::integral_constant<bool, std::is_arithmetic<T>::value || std::is_enum<T>::value> {};

enum class NumberKind { Bool, Signed, Unsigned, Float };

template <typename T, bool = std::is_enum<T>::value> struct KindOf {
  static constexpr NumberKind value = std::is_same<T, bool>::value       ? NumberKind::Bool
                                      : std::is_floating_point<T>::value ? NumberKind::Float
                                      : std::is_signed<T>::value         ? NumberKind::Signed
                                                                         : NumberKind::Unsigned;
};
template <typename T> struct KindOf<T, true> : KindOf<typename std::underlying_type<T>::type> {};

/// One number, which arrives exactly: as a boolean, a number or a bigint.
struct Number {
  template <typename T, Require<IsNumber<T>::value> = 0> Number(T value) : kind(KindOf<T>::value) {
    if (kind == NumberKind::Float)
      real = static_cast<double>(value);
    else
      bits = static_cast<std::uint64_t>(value);
  }

  NumberKind kind;
  double real = 0;
  std::uint64_t bits = 0;
};

/// An array of numbers, which arrives as a typed array.
class Numbers {
public:
  template <typename T, Require<IsNumber<T>::value> = 0>
  Numbers(const T *first, std::size_t length)
      : kind(KindOf<T>::value), size(sizeof(T)), count(length), data(first) {
    static_assert(sizeof(T) <= 8,
                  "Convert long doubles and 128-bit integers to double or a 64-bit integer first.");
  }
  Numbers(NumberKind ownKind, std::size_t ownSize, const void *first, std::size_t length)
      : kind(ownKind), size(ownSize), count(length), data(first) {}

  /// Takes any container whose elements are contiguous.
  template <typename C, Require<IsNumber<typename C::value_type>::value> = 0,
            typename = decltype(std::declval<const C &>().data())>
  explicit Numbers(const C &values) : Numbers(values.data(), values.size()) {}
  template <typename T, Require<IsNumber<T>::value> = 0>
  explicit Numbers(const std::initializer_list<T> &values) : Numbers(values.begin(), values.size()) {}
  template <typename T, std::size_t N, Require<IsNumber<T>::value> = 0>
  explicit Numbers(const T (&values)[N]) : Numbers(values, N) {}
  explicit Numbers(const std::vector<bool> &values)
      : kind(NumberKind::Bool), size(1), count(values.size()),
        unpacked(std::make_shared<std::vector<char>>(values.begin(), values.end())), data(unpacked->data()) {}

  NumberKind kind;
  std::size_t size;
  std::size_t count;
  std::shared_ptr<std::vector<char>> unpacked;
  const void *data;
};

template <typename C> using RequireNumbers = Require<std::is_constructible<Numbers, const C &>::value>;

} // namespace emu
