// `half` with the standard library. A function of halves computes in float, and rounds once.
#pragma once

#include <cmath>
#include <ipudef.h>
#include <limits>
#include <type_traits>

namespace poplar {
using ::half;
}

namespace __emu {

// Templates, so that no other type converts to reach them.
template <class T, class Result = half> using IfHalf = std::enable_if_t<std::is_same_v<T, half>, Result>;
template <class A, class B>
using Mixed = std::enable_if_t<std::is_same_v<A, half> || std::is_same_v<B, half>, decltype(A() + B())>;

#define __EMU_UNARY(name) \
  template <class T> IfHalf<T> name(T x) { return std::name(float(x)); }
#define __EMU_BINARY(name) \
  template <class A, class B> Mixed<A, B> name(A x, B y) { return std::name(float(x), float(y)); }
#include <emu/math-functions.def>

template <class T> IfHalf<T> abs(T x) { return std::fabs(float(x)); }
inline bool isnan(half x) { return std::isnan(float(x)); }
inline bool isinf(half x) { return std::isinf(float(x)); }
inline bool isfinite(half x) { return std::isfinite(float(x)); }

} // namespace __emu

#define __EMU_UNARY(name) \
  using __emu::name;      \
  namespace std {         \
  using __emu::name;      \
  }
#define __EMU_BINARY __EMU_UNARY
__EMU_UNARY(abs) __EMU_UNARY(isnan) __EMU_UNARY(isinf) __EMU_UNARY(isfinite)
#include <emu/math-functions.def>

template <> class std::numeric_limits<half> : public std::numeric_limits<float> {
public:
  static constexpr int digits = 11, digits10 = 3, max_digits10 = 5;
  static constexpr int min_exponent = -13, min_exponent10 = -4, max_exponent = 16, max_exponent10 = 4;
  static constexpr half min() noexcept { return 0x1p-14f; }
  static constexpr half max() noexcept { return 65504.0f; }
  static constexpr half lowest() noexcept { return -65504.0f; }
  static constexpr half epsilon() noexcept { return 0x1p-10f; }
  static constexpr half round_error() noexcept { return 0.5f; }
  static constexpr half denorm_min() noexcept { return 0x1p-24f; }
  static constexpr half infinity() noexcept { return __builtin_inff(); }
  static constexpr half quiet_NaN() noexcept { return __builtin_nanf(""); }
};
