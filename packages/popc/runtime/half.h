// Every operation that gives a half ends here, which rounds as the engine's options say.

enum { HALF_INFINITY = 0x7c00, HALF_NAN = 0x7e00, HALF_SIGN = 0x8000 };

uint32_t __emu_round_half(double value) {
  const int isStochastic = WORD(scratch(), BINARY_SCRATCH_stochasticRounding);
  const double noise = isStochastic ? __emu_random() * 0x1p-32 : 0;
  if (value != value) return HALF_NAN;
  const double magnitude = __builtin_fabs(value);
  uint32_t bits = HALF_INFINITY;
  if (magnitude < 65536) {
    // Subnormals have the spacing of the lowest exponent.
    const int exponent = magnitude < 0x1p-14 ? -14 : (int)(__builtin_bit_cast(uint64_t, magnitude) >> 52) - 1023;
    const double steps = magnitude * __builtin_bit_cast(double, (uint64_t)(1023 + 10 - exponent) << 52);
    bits = ((exponent + 14) << 10) + (uint32_t)(isStochastic ? __builtin_floor(steps + noise) : __builtin_rint(steps));
  }
  if (bits >= HALF_INFINITY) {
    noteHalfOverflow(value);
    const uint32_t overflow = WORD(scratch(), BINARY_SCRATCH_halfOverflow);
    if (overflow == HALF_OVERFLOW_nan) return HALF_NAN;
    if (overflow == HALF_OVERFLOW_saturate) bits = HALF_INFINITY - 1;
  }
  return (__builtin_signbit(value) ? HALF_SIGN : 0) | bits;
}
