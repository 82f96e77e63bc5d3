// Conversions of quarters. Neither format has infinities or -0, and 0x80 is NaN.
#pragma once

#include <ipudef.h>

namespace __emu {

struct QuarterFormat {
  static constexpr int signBit = 0x80, notANumber = 0x80, largest = 0x7f;
  int fractionBits, bias;

  constexpr QuarterFormat(quarter_metadata metadata)
      : fractionBits(metadata.fmt == quarter_metadata::f143 ? 3 : 2),
        bias((metadata.fmt == quarter_metadata::f143 ? 8 : 16) - metadata.scale) {}

  // The distance between the quarters that have this exponent field.
  float spacing(int exponent) const { return __builtin_bit_cast(float, (exponent - bias - fractionBits + 127) << 23); }
};

} // namespace __emu

namespace poplar {

using ::quarter;
using ::quarter_metadata;

// A tensor's metadata as it is stored: the format in bit 7, and a signed scale in bits 0 to 5.
using MetadataType = unsigned char;

inline quarter_metadata unpackMetadata(const MetadataType *packed) {
  const int scale = (*packed & 0x1f) - (*packed & 0x20);
  return {*packed & 0x80 ? quarter_metadata::f143 : quarter_metadata::f152, static_cast<signed char>(scale)};
}

inline MetadataType packMetadata(quarter_metadata metadata) {
  return (metadata.fmt == quarter_metadata::f143 ? 0x80 : 0) | (metadata.scale & 0x3f);
}

inline float toFloat(quarter bits, quarter_metadata metadata) {
  const __emu::QuarterFormat format = metadata;
  if (bits.value == format.notANumber) return __builtin_nanf("");
  const int magnitude = bits.value & format.largest, field = magnitude >> format.fractionBits;
  // Subnormals have the spacing of the lowest exponent.
  const int exponent = field > 0 ? field : 1;
  const float value = (magnitude - ((exponent - 1) << format.fractionBits)) * format.spacing(exponent);
  return bits.value & format.signBit ? -value : value;
}

inline half toHalf(quarter bits, quarter_metadata metadata) { return toFloat(bits, metadata); }

// The nearest, ties to even. A value that is too large becomes NaN, or else the largest.
inline quarter toQuarter(float value, quarter_metadata metadata, bool nanOnOverflow = true) {
  const __emu::QuarterFormat format = metadata;
  if (!__builtin_isfinite(value)) return {format.notANumber};
  const float magnitude = __builtin_fabsf(value);
  const int field = (__builtin_bit_cast(int, magnitude) >> 23) - 127 + format.bias, exponent = field > 0 ? field : 1;
  int bits = ((exponent - 1) << format.fractionBits) + int(__builtin_rintf(magnitude / format.spacing(exponent)));
  if (bits > format.largest) {
    if (nanOnOverflow) return {format.notANumber};
    bits = format.largest;
  }
  return {static_cast<unsigned char>(value < 0 && bits > 0 ? bits | format.signBit : bits)};
}

} // namespace poplar

inline half quarterToHalf(const quarter *from, quarter_metadata metadata) { return poplar::toHalf(*from, metadata); }
inline quarter halfToQuarter(const half *from, quarter_metadata metadata) { return poplar::toQuarter(*from, metadata); }
inline quarter quarterToQuarter(const quarter *from, quarter_metadata before, quarter_metadata after) {
  return poplar::toQuarter(poplar::toFloat(*from, before), after);
}
