// The builtins that compute with floats and halves.
#pragma once

#define __EMU_ABS __builtin_elementwise_abs
#define __EMU_MAX __builtin_elementwise_max
#define __EMU_MIN __builtin_elementwise_min
#define __EMU_CONVERT __builtin_convertvector

// A comparison sets all the bits of a lane, or none. C's gives that for vectors, but 1 for scalars.
#define __EMU_COMPARISON(prefix, T, name, test) \
  __EMU_INSTRUCTION(T, prefix##name, name, (T a, T b), __builtin_bit_cast(T, test))

#define __EMU_ARITHMETIC(prefix, T, mask)                                                          \
  __EMU_INSTRUCTION(T, prefix##max, max, (T a, T b), __EMU_MAX(a, b))                              \
  __EMU_INSTRUCTION(T, prefix##min, min, (T a, T b), __EMU_MIN(a, b))                              \
  __EMU_INSTRUCTION(T, prefix##absadd, absadd, (T a, T b), __EMU_ABS(a) + __EMU_ABS(b))            \
  __EMU_INSTRUCTION(T, prefix##absmax, absmax, (T a, T b), __EMU_MAX(__EMU_ABS(a), __EMU_ABS(b)))  \
  __EMU_COMPARISON(prefix, T, cmpeq, mask(a == b)) __EMU_COMPARISON(prefix, T, cmpne, mask(a != b)) \
  __EMU_COMPARISON(prefix, T, cmplt, mask(a < b)) __EMU_COMPARISON(prefix, T, cmple, mask(a <= b)) \
  __EMU_COMPARISON(prefix, T, cmpgt, mask(a > b)) __EMU_COMPARISON(prefix, T, cmpge, mask(a >= b))
__EMU_ARITHMETIC(f32, float, -)
__EMU_ARITHMETIC(f32v2, float2, )
__EMU_ARITHMETIC(f16v2, half2, )
__EMU_ARITHMETIC(f16v4, half4, )
#undef __EMU_ARITHMETIC
#undef __EMU_COMPARISON

#define __EMU_LANES(a, ...) __builtin_shufflevector(a, a, __VA_ARGS__)

// `range` is the least value, then the greatest.
#define __EMU_CLAMP(prefix, T, Range, least, greatest) \
  __EMU_INSTRUCTION(T, prefix##clamp, clamp, (T a, Range range), __EMU_MIN(__EMU_MAX(a, least), greatest))
__EMU_CLAMP(f32, float, float2, range[0], range[1])
__EMU_CLAMP(f32v2, float2, float2, __EMU_LANES(range, 0, 0), __EMU_LANES(range, 1, 1))
__EMU_CLAMP(f16v2, half2, half2, __EMU_LANES(range, 0, 0), __EMU_LANES(range, 1, 1))
__EMU_CLAMP(f16v4, half4, half2, __EMU_LANES(range, 0, 0, 0, 0), __EMU_LANES(range, 1, 1, 1, 1))
#undef __EMU_CLAMP

// These combine neighbouring lanes.
__EMU_INSTRUCTION(half, f16v2maxc, maxc, (half2 a), __EMU_MAX(a[0], a[1]))
__EMU_INSTRUCTION(half2, f16v4maxc, maxc, (half4 a), __EMU_MAX(__EMU_LANES(a, 0, 2), __EMU_LANES(a, 1, 3)))
__EMU_INSTRUCTION(float, f16v2sum, sum, (half2 a), (float)a[0] + (float)a[1])
__EMU_INSTRUCTION(float2, f16v4sum, sum, (half4 a),
                  __EMU_CONVERT(__EMU_LANES(a, 0, 2), float2) + __EMU_CONVERT(__EMU_LANES(a, 1, 3), float2))
#undef __EMU_LANES

#define __EMU_FUNCTION(name, operation)                                                          \
  __EMU_INSTRUCTION(float, f32##name, name, (float a), __builtin_elementwise_##operation(a))     \
  __EMU_INSTRUCTION(half2, f16v2##name, name, (half2 a), __builtin_elementwise_##operation(a))
__EMU_FUNCTION(exp, exp) __EMU_FUNCTION(exp2, exp2) __EMU_FUNCTION(ln, log) __EMU_FUNCTION(log2, log2)
#undef __EMU_FUNCTION

__EMU_INSTRUCTION(float, f32tanh, tanh, (float a), __builtin_tanhf(a))
__EMU_INSTRUCTION(half2, f16v2tanh, tanh, (half2 a), __EMU_CONVERT(((float2){__builtin_tanhf(a[0]), __builtin_tanhf(a[1])}), half2))
__EMU_INSTRUCTION(float, f32sigm, sigm, (float a), 1.0f / (1.0f + __builtin_expf(-a)))
__EMU_INSTRUCTION(half2, f16v2sigm, sigm, (half2 a),
                  __EMU_CONVERT(1.0f / (1.0f + __builtin_elementwise_exp(-__EMU_CONVERT(a, float2))), half2))
__EMU_BUILTIN float __builtin_ipu_f32oox(float a) { return 1.0f / a; }
__EMU_BUILTIN float __builtin_ipu_f32oorx(float a) { return 1.0f / __builtin_sqrtf(a); }

__EMU_BUILTIN float __builtin_ipu_f16tof32(half a) { return a; }
__EMU_BUILTIN half __builtin_ipu_f32tof16(float a) { return a; }
__EMU_BUILTIN float2 __builtin_ipu_f16v2tof32(half2 a) { return __EMU_CONVERT(a, float2); }
__EMU_BUILTIN half2 __builtin_ipu_f32v2tof16(float2 a) { return __EMU_CONVERT(a, half2); }
__EMU_BUILTIN half4 __builtin_ipu_f32v4tof16(float4 a) { return __EMU_CONVERT(a, half4); }
__EMU_BUILTIN float __builtin_ipu_f32fromi32(int a) { return a; }
__EMU_BUILTIN float __builtin_ipu_f32fromui32(unsigned a) { return a; }
// The instructions round to the nearest, where a cast would truncate.
__EMU_BUILTIN int __builtin_ipu_f32toi32(float a) { return __builtin_rintf(a); }
__EMU_BUILTIN unsigned __builtin_ipu_f32toui32(float a) { return __builtin_rintf(a); }

// A vector's lane is all ones for true.
#define __EMU_TESTS(suffix, Result, T, infinity)                                   \
  __EMU_INSTRUCTION(Result, isnan_##suffix, isnan, (T a), a != a)                  \
  __EMU_INSTRUCTION(Result, isinf_##suffix, isinf, (T a), __EMU_ABS(a) == infinity) \
  __EMU_INSTRUCTION(Result, isfinite_##suffix, isfinite, (T a), __EMU_ABS(a) < infinity)
__EMU_TESTS(f32, int, float, __builtin_inff())
__EMU_TESTS(v2f32, int2, float2, __builtin_inff())
__EMU_TESTS(v2f16, short2, half2, (half2)0x7c007c00)
__EMU_TESTS(v4f16, short4, half4, (half4)0x7c007c007c007c00)
#undef __EMU_TESTS

// The classes of IEEE 754, in its order from 1: signalling and quiet NaN, then from -infinity to +infinity.
__EMU_BUILTIN short __emu_classify(int isNegative, unsigned magnitude, unsigned leastNormal, unsigned infinity) {
  if (magnitude > infinity) return magnitude & leastNormal / 2 ? 2 : 1;
  const int rank = (magnitude > 0) + (magnitude >= leastNormal) + (magnitude == infinity);
  return isNegative ? 6 - rank : 7 + rank;
}
__EMU_BUILTIN short __emu_classify(int bits) { return __emu_classify(bits < 0, bits & 0x7fffffff, 0x800000, 0x7f800000); }
__EMU_BUILTIN short __emu_classify(short bits) { return __emu_classify(bits < 0, bits & 0x7fff, 0x400, 0x7c00); }

#define __EMU_CLASS(Bits, lane) __emu_classify(((Bits)a)[lane])
__EMU_INSTRUCTION(int, f32class, class, (float a), __emu_classify(__builtin_bit_cast(int, a)))
__EMU_INSTRUCTION(short2, f32v2class, class, (float2 a), (short2){__EMU_CLASS(int2, 0), __EMU_CLASS(int2, 1)})
__EMU_INSTRUCTION(short2, f16v2class, class, (half2 a), (short2){__EMU_CLASS(short2, 0), __EMU_CLASS(short2, 1)})
__EMU_INSTRUCTION(short4, f16v4class, class, (half4 a),
                  (short4){__EMU_CLASS(short4, 0), __EMU_CLASS(short4, 1), __EMU_CLASS(short4, 2), __EMU_CLASS(short4, 3)})
#undef __EMU_CLASS

#undef __EMU_ABS
#undef __EMU_MAX
#undef __EMU_MIN
#undef __EMU_CONVERT

#ifdef __cplusplus
#include <emu/lanes.hpp>

// These four also take the types that have no instruction.
#define __EMU_OTHERS template <class T, class = char[!__is_class(T) ? 1 : -1]> T
__EMU_OTHERS __builtin_ipu_min(T a, T b) { return __emu::math::fmin(a, b); }
__EMU_OTHERS __builtin_ipu_max(T a, T b) { return __emu::math::fmax(a, b); }
__EMU_OTHERS __builtin_ipu_exp(T a) { return __emu::math::exp(a); }
__EMU_OTHERS __builtin_ipu_ln(T a) { return __emu::math::log(a); }
#undef __EMU_OTHERS
#endif
