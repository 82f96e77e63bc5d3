// A half that is held as its bits, and is a float in expressions.
#pragma once

#include <cstdint>
#include <ipudef.h>

namespace poplar {

class IeeeHalf {
  half value;

public:
  IeeeHalf() = default;
  IeeeHalf(float wide) : value(wide) {}

  static IeeeHalf fromBits(std::uint16_t bits) { return __builtin_bit_cast(IeeeHalf, bits); }
  std::uint16_t bit16() const { return __builtin_bit_cast(std::uint16_t, value); }
  operator float() const { return value; }

  IeeeHalf &operator+=(float other) { return *this = *this + other; }
  IeeeHalf &operator-=(float other) { return *this = *this - other; }
  IeeeHalf &operator*=(float other) { return *this = *this * other; }
  IeeeHalf &operator/=(float other) { return *this = *this / other; }

  bool isZero() const { return (bit16() & 0x7fff) == 0; }
  bool isInf() const { return (bit16() & 0x7fff) == 0x7c00; }
  bool isNaN() const { return (bit16() & 0x7fff) > 0x7c00; }
};

} // namespace poplar
