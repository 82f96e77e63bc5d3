#pragma once

#include <poplar/Type.hpp>

namespace poplar {

/// Describes one of the host's types of number.
struct TypeTraits {
  std::size_t size;
  std::size_t align;
  bool isFloat;
  bool isSigned;

  template <typename T> static constexpr bool isSimpleType() {
    return std::is_arithmetic<T>::value || std::is_same<T, IeeeHalf>::value;
  }
  template <typename T> static TypeTraits make() {
    static_assert(isSimpleType<T>(), "TypeTraits describes only numbers");
    return {sizeof(T), alignof(T), !std::is_integral<T>::value, !std::is_unsigned<T>::value};
  }
};

} // namespace poplar
