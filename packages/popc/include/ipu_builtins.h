// The builtins that have a meaning here. Every file gets them, as it would from Graphcore's compiler.
#pragma once

#ifdef __cplusplus
extern "C" {
#endif
unsigned __emu_tile(void);
unsigned long long __emu_clock(void);
unsigned __emu_random(void);
#ifdef __cplusplus
}
#endif

static inline unsigned __builtin_ipu_get_tile_id(void) { return __emu_tile(); }
static inline unsigned __builtin_ipu_get_scount_l(void) { return (unsigned)__emu_clock(); }
static inline unsigned __builtin_ipu_get_scount_u(void) { return (unsigned)(__emu_clock() >> 32); }
static inline unsigned __builtin_ipu_urand32(void) { return __emu_random(); }

static inline unsigned long long __builtin_ipu_urand64(void) {
  const unsigned long long high = __emu_random();
  return high << 32 | __emu_random();
}

// Uniform between -0.5 and 0.5.
static inline float __builtin_ipu_urand_f32(void) { return (float)(__emu_random() >> 8) * 0x1p-24f - 0.5f; }

#ifdef __cplusplus
namespace __emu {

template <class T> constexpr bool isVector = !__is_arithmetic(T);

// Applies a function to scalars, or to each lane of vectors.
template <class F, class T, class... Rest> T lanewise(F f, T first, Rest... rest) {
  if constexpr (isVector<T>) {
    for (unsigned i = 0; i < sizeof(T) / sizeof(first[0]); ++i) first[i] = f(first[i], rest[i]...);
    return first;
  } else {
    return f(first, rest...);
  }
}

} // namespace __emu

template <class T> T __builtin_ipu_min(T a, T b) {
  return __emu::lanewise([](float x, float y) { return __builtin_fminf(x, y); }, a, b);
}
template <class T> T __builtin_ipu_max(T a, T b) {
  return __emu::lanewise([](float x, float y) { return __builtin_fmaxf(x, y); }, a, b);
}
template <class T> T __builtin_ipu_exp(T a) {
  return __emu::lanewise([](float x) { return __builtin_expf(x); }, a);
}
template <class T> T __builtin_ipu_ln(T a) {
  return __emu::lanewise([](float x) { return __builtin_logf(x); }, a);
}
#endif
