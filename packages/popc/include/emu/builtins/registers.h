// The builtins that reach the tile's own registers.
#pragma once

__EMU_BUILTIN unsigned __builtin_ipu_get_tile_id(void) { return __emu_tile(); }
__EMU_BUILTIN unsigned __builtin_ipu_get_worker_id(void) { return __emu_worker(); }
__EMU_BUILTIN unsigned __builtin_ipu_get_scount_l(void) { return (unsigned)__emu_clock(); }
__EMU_BUILTIN unsigned __builtin_ipu_get_scount_u(void) { return (unsigned)(__emu_clock() >> 32); }

// By their indices in arch/gc_tile_defines.h: $WSR, whose low bits are the worker's id, then $COUNT_L and $COUNT_U.
#define __EMU_REGISTER(number, value) \
  __EMU_BUILTIN unsigned __builtin_ipu_get(unsigned index) __attribute__((enable_if(index == number, ""))) { return value; }
__EMU_REGISTER(0x01, __builtin_ipu_get_worker_id())
__EMU_REGISTER(0x60, __builtin_ipu_get_scount_l())
__EMU_REGISTER(0x61, __builtin_ipu_get_scount_u())
#undef __EMU_REGISTER

// The other registers, the accumulators and the weights are not emulated. Nothing defines these, so a file that has
// them compiles, and a vertex that reaches one is refused.
#define __EMU_ABSENT(Result, name, ...) \
  __attribute__((overloadable)) Result __builtin_ipu_##name(__VA_ARGS__) __asm__("__builtin_ipu_" #name);
#define __EMU_ABSENT_OVERLOAD(Result, name, overload, ...) \
  __EMU_ABSENT(Result, name, __VA_ARGS__)                  \
  __attribute__((overloadable)) Result __builtin_ipu_##overload(__VA_ARGS__) __asm__("__builtin_ipu_" #name);
__EMU_ABSENT(unsigned, get, unsigned)
__EMU_ABSENT(void, put, unsigned, unsigned)
__EMU_ABSENT(unsigned, uget, unsigned)
__EMU_ABSENT(float, ugetf, unsigned)
__EMU_ABSENT(void, uput, unsigned, int)
__EMU_ABSENT(void, uput, int, int)
__EMU_ABSENT_OVERLOAD(void, uputf, uput, float, int)
__EMU_ABSENT(void *, get_vertex_base, void)
__EMU_ABSENT(int, is_worker_mode, void)
__EMU_ABSENT(uint2, tapack, const void *, const void *, const void *)
__EMU_ABSENT(void, ld64putcs, unsigned)
__EMU_ABSENT(void, ld128putcs, unsigned)
__EMU_ABSENT(void, f32v2aop, float2, float2, unsigned)
__EMU_ABSENT(float2, f32v2axpy, float2, float2)
__EMU_ABSENT_OVERLOAD(void, f16v2cmac, cmac, half2, half2)
__EMU_ABSENT_OVERLOAD(void, f16v4cmac, cmac, half4, half4)
__EMU_ABSENT_OVERLOAD(half2, f16v2gina, gina, half2, unsigned)
__EMU_ABSENT_OVERLOAD(float2, f32v2gina, gina, float2, unsigned)
#undef __EMU_ABSENT_OVERLOAD
#undef __EMU_ABSENT

#ifdef __cplusplus
// What a builtin that these headers have never heard of returns. src/text/repairs.ts declares any such at the end.
struct __emu_unknown {
  template <class T> operator T() const { return T(); }
  float operator[](unsigned) const { return 0; }
};
using __emu_unknown_builtin = __emu_unknown(...);
#endif
