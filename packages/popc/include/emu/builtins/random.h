// The builtins that draw from the tile's generator. They have the IPU's distributions, but not its sequence.
#pragma once

__EMU_BUILTIN unsigned __builtin_ipu_urand32(void) { return __emu_random(); }

__EMU_BUILTIN unsigned long long __builtin_ipu_urand64(void) {
  const unsigned long long high = __emu_random();
  return high << 32 | __emu_random();
}

// Uniform between -0.5 and 0.5.
__EMU_BUILTIN float __builtin_ipu_urand_f32(void) { return (float)(__emu_random() >> 8) * 0x1p-24f - 0.5f; }
__EMU_BUILTIN half __builtin_ipu_urand_f16(void) { return ((float)(__emu_random() >> 16) + 0.5f) * 0x1p-16f - 0.5f; }

// Nearly normal: the sum of twelve numbers of 5 bits, centred and scaled. It is within ±5.8125.
__EMU_BUILTIN float __emu_gaussian(void) {
  const unsigned long long bits = __builtin_ipu_urand64();
  int sum = 0;
  for (int shift = 0; shift < 60; shift += 5) sum += bits >> shift & 31;
  return (float)(sum - 186) * 0x1p-5f;
}

__EMU_BUILTIN float2 __builtin_ipu_f32v2grand(void) { return (float2){__emu_gaussian(), __emu_gaussian()}; }
__EMU_BUILTIN half2 __builtin_ipu_f16v2grand(void) { return __builtin_convertvector(__builtin_ipu_f32v2grand(), half2); }

// Each lane is kept, or else made zero. The low 17 bits of `chance` are how many times in 65,536 it is kept.
#define __EMU_KEPT(Draws, Lanes, draws) (__builtin_convertvector((Draws)draws, Lanes) < (__builtin_bit_cast(int, chance) & 0x1ffff))
__EMU_INSTRUCTION(float2, f32v2rmask, rmask, (float2 a, float chance),
                  (float2)((int2)a & __EMU_KEPT(ushort2, int2, __builtin_ipu_urand32())))
__EMU_INSTRUCTION(half4, f16v4rmask, rmask, (half4 a, float chance),
                  (half4)((short4)a & __builtin_convertvector(__EMU_KEPT(ushort4, int4, __builtin_ipu_urand64()), short4)))
#undef __EMU_KEPT
