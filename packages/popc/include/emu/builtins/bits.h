// The builtins that combine and move bits. Byte 0 and lane 0 are the least significant.
#pragma once

#define __EMU_BITWISE(suffix, T, Bits)                                                                                   \
  __EMU_INSTRUCTION(T, and_##suffix, and, (T a, T b), __builtin_bit_cast(T, __EMU_BITS(Bits, a) & __EMU_BITS(Bits, b)))    \
  __EMU_INSTRUCTION(T, andc_##suffix, andc, (T a, T b), __builtin_bit_cast(T, __EMU_BITS(Bits, a) & ~__EMU_BITS(Bits, b))) \
  __EMU_INSTRUCTION(T, or_##suffix, or, (T a, T b), __builtin_bit_cast(T, __EMU_BITS(Bits, a) | __EMU_BITS(Bits, b)))
#define __EMU_BITS __builtin_bit_cast
__EMU_BITWISE(i32, int, int)
__EMU_BITWISE(f32, float, int)
__EMU_BITWISE(v2f32, float2, int2)
__EMU_INSTRUCTION(float, not_f32, not, (float a), __builtin_bit_cast(float, ~__EMU_BITS(int, a)))
__EMU_INSTRUCTION(float2, not_v2f32, not, (float2 a), (float2)~(int2)a)
#undef __EMU_BITS
#undef __EMU_BITWISE

__EMU_BUILTIN int __builtin_ipu_and(unsigned a, int b) { return a & b; }
__EMU_BUILTIN int __builtin_ipu_andc(unsigned a, int b) { return a & ~b; }
__EMU_BUILTIN int __builtin_ipu_or(unsigned a, int b) { return a | b; }

// Reverses the bits within each byte.
__EMU_BUILTIN unsigned __builtin_ipu_bitrev8(unsigned a) { return (unsigned)__builtin_elementwise_bitreverse((uchar4)a); }
// How many of the bits below the sign are the same as it.
__EMU_BUILTIN unsigned __builtin_ipu_cms(int a) { return __builtin_clrsb(a); }
__EMU_BUILTIN unsigned __builtin_ipu_popc(int a) { return __builtin_popcount(a); }

// The numbers pick from the lanes of `a`, and then those of `b`.
#define __EMU_PERMUTATION(name, T, Lanes, ...) \
  __EMU_BUILTIN T __builtin_ipu_##name(T a, T b) { return (T)__builtin_shufflevector((Lanes)a, (Lanes)b, __VA_ARGS__); }
__EMU_PERMUTATION(roll8l, unsigned, uchar4, 3, 4, 5, 6)
__EMU_PERMUTATION(roll8r, unsigned, uchar4, 1, 2, 3, 4)
__EMU_PERMUTATION(shuf8x8lo, unsigned, uchar4, 0, 4, 1, 5)
__EMU_PERMUTATION(shuf8x8hi, unsigned, uchar4, 2, 6, 3, 7)
__EMU_PERMUTATION(sort8x8lo, unsigned, uchar4, 0, 2, 4, 6)
__EMU_PERMUTATION(sort8x8hi, unsigned, uchar4, 1, 3, 5, 7)
__EMU_PERMUTATION(roll32, float2, float2, 1, 2)
__EMU_PERMUTATION(sort4x32lo, float2, float2, 0, 2)
__EMU_PERMUTATION(sort4x32hi, float2, float2, 1, 3)
#undef __EMU_PERMUTATION

__EMU_BUILTIN unsigned __builtin_ipu_sort8(unsigned a) { return (unsigned)__builtin_shufflevector((uchar4)a, (uchar4)a, 0, 2, 1, 3); }
__EMU_BUILTIN unsigned __builtin_ipu_swap8(unsigned a) { return (unsigned)__builtin_shufflevector((uchar4)a, (uchar4)a, 1, 0, 3, 2); }
