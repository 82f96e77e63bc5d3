// Mathematics on a scalar, or on each lane of a vector. A function of halves computes in float, and rounds once.
#pragma once

#include <ipudef.h>

namespace __emu {

template <class T> constexpr bool isVector = !__is_arithmetic(T) && !__is_class(T) && !__is_enum(T);

template <class T> auto firstLane(T value) {
  if constexpr (isVector<T>) return value[0];
  else return value;
}

template <class T> using Lane = decltype(firstLane(T()));
template <class T> constexpr unsigned numLanes = sizeof(T) / sizeof(Lane<T>);
template <class T> constexpr bool isNarrow = __is_same(Lane<T>, half) || __is_same(Lane<T>, float);

// The type that is shaped as `T`, with lanes of `Element`.
template <class Element, class T, bool = isVector<T>> struct Reshaped {
  using type = Element;
};
template <class Element, class T> struct Reshaped<Element, T, true> {
  typedef Element type __attribute__((vector_size(numLanes<T> * sizeof(Element))));
};

template <class Element, class T> typename Reshaped<Element, T>::type convert(T value) {
  if constexpr (isVector<T>) return __builtin_convertvector(value, typename Reshaped<Element, T>::type);
  else return value;
}

template <class F, class T, class... Rest> auto lanewise(F function, T first, Rest... rest) {
  if constexpr (isVector<T>) {
    typename Reshaped<decltype(function(first[0], rest[0]...)), T>::type result = {};
#pragma unroll
    for (unsigned i = 0; i < numLanes<T>; ++i) result[i] = function(first[i], rest[i]...);
    return result;
  } else {
    return function(first, rest...);
  }
}

namespace math {

#define __EMU_LIBRARY(name, ...)                                                                      \
  if constexpr (isNarrow<T>)                                                                          \
    return convert<Lane<T>>(lanewise([](auto... x) { return __builtin_##name##f(x...); }, __VA_ARGS__)); \
  else return convert<Lane<T>>(lanewise([](auto... x) { return __builtin_##name(x...); }, __VA_ARGS__));

// An IPU does these to a whole vector at once, so they stay whole for the count of cycles.
#define __EMU_OPERATION(name, operation, ...)                                       \
  if constexpr (isNarrow<T>) return __builtin_elementwise_##operation(__VA_ARGS__); \
  else __EMU_LIBRARY(name, __VA_ARGS__)

#define __EMU_UNARY(name) \
  template <class T> T name(T a) { __EMU_LIBRARY(name, a) }
#define __EMU_BINARY(name) \
  template <class T> T name(T a, T b) { __EMU_LIBRARY(name, a, b) }
#define __EMU_UNARY_OPERATION(name, operation) \
  template <class T> T name(T a) { __EMU_OPERATION(name, operation, a) }
#define __EMU_BINARY_OPERATION(name, operation) \
  template <class T> T name(T a, T b) { __EMU_OPERATION(name, operation, a, b) }
#include <emu/math-functions.def>

template <class T> T fma(T a, T b, T c) { __EMU_OPERATION(fma, fma, a, b, c) }

#undef __EMU_LIBRARY
#undef __EMU_OPERATION

template <class T> T rsqrt(T a) { return convert<Lane<T>>(1.0f / math::sqrt(convert<float>(a))); }
template <class T> T sigmoid(T a) { return convert<Lane<T>>(1.0f / (1.0f + math::exp(-convert<float>(a)))); }

} // namespace math
} // namespace __emu
