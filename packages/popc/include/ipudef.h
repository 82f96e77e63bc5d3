// The IPU's scalar and vector types.
#pragma once

typedef __fp16 half;
typedef unsigned short rptsize_t;

// The IPU's widest load needs 8 bytes of alignment, so no vector asks for more.
#define __EMU_VECTOR(name, T, lanes) \
  typedef T name##lanes __attribute__((vector_size(lanes * sizeof(T)), aligned(lanes * sizeof(T) < 8 ? lanes * sizeof(T) : 8)));
#define __EMU_VECTORS(name, T) __EMU_VECTOR(name, T, 2) __EMU_VECTOR(name, T, 4)

__EMU_VECTORS(half, half)
__EMU_VECTOR(half, half, 8)
__EMU_VECTORS(float, float)
__EMU_VECTORS(char, char)
__EMU_VECTORS(uchar, unsigned char)
__EMU_VECTORS(short, short)
__EMU_VECTORS(ushort, unsigned short)
__EMU_VECTORS(int, int)
__EMU_VECTORS(uint, unsigned)
__EMU_VECTORS(long, long)
__EMU_VECTORS(longlong, long long)

#undef __EMU_VECTORS
#undef __EMU_VECTOR

// Eight bits, which stand for a number only together with a format and a scale. See poplar/QuarterFloat.hpp.
typedef struct quarter {
  unsigned char value;
} quarter;

#ifdef __cplusplus
#include <limits>

struct quarter_metadata {
  enum format { f152, f143 } fmt;
  signed char scale;
};

constexpr half operator""_h(long double value) { return static_cast<double>(value); }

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
#endif
