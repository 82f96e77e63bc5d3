// The C library's header. As on an IPU, its functions also take halves in C++, here and through <cmath>.
#pragma once

#include_next <math.h>

#ifdef __cplusplus
extern "C++" {
#include <emu/lanes.hpp>
#include <type_traits>

namespace __emu::halves {

// Templates, so that no other type converts to reach them. `Value` sees through an Input<half>.
template <class T, class = void> struct ValueOf {
  using type = T;
};
template <class T> struct ValueOf<T, std::void_t<typename T::__emu_scalar>> {
  using type = typename T::__emu_scalar;
};
template <class T> using Value = typename ValueOf<T>::type;
template <class... T> constexpr bool anyHalf = (std::is_same_v<Value<T>, half> || ...);
template <class T, class Result = half> using IfHalf = std::enable_if_t<anyHalf<T>, Result>;
template <class... T> using Mixed = std::enable_if_t<anyHalf<T...>, decltype((Value<T>() + ...))>;
template <class A, class B> using Working = std::conditional_t<anyHalf<A> && anyHalf<B>, half, float>;

#define __EMU_UNARY(name) \
  template <class T> IfHalf<T> name(T x) { return math::name<half>(x); }
#define __EMU_BINARY(name) \
  template <class A, class B> Mixed<A, B> name(A x, B y) { return math::name<Working<A, B>>(x, y); }
#include <emu/math-functions.def>

template <class T> IfHalf<T> abs(T x) { return math::fabs<half>(x); }
template <class T> IfHalf<T> fma(T x, T y, T z) { return math::fma<half>(x, y, z); }
template <class T> IfHalf<T, bool> isnan(T x) { return __builtin_isnan(float(x)); }
template <class T> IfHalf<T, bool> isinf(T x) { return __builtin_isinf(float(x)); }
template <class T> IfHalf<T, bool> isfinite(T x) { return __builtin_isfinite(float(x)); }
template <class T> IfHalf<T, bool> signbit(T x) { return __builtin_signbit(float(x)); }

} // namespace __emu::halves

#define __EMU_UNARY(name) using __emu::halves::name;
#define __EMU_BINARY __EMU_UNARY
__EMU_UNARY(abs) __EMU_UNARY(fma) __EMU_UNARY(isnan) __EMU_UNARY(isinf) __EMU_UNARY(isfinite) __EMU_UNARY(signbit)
#include <emu/math-functions.def>
}
#endif
