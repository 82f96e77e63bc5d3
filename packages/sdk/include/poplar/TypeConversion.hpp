// Converts between the host's floats and the device's halves and quarters.
#pragma once

#include <emu/numbers.hpp>
#include <poplar/Quarter.hpp>
#include <poplar/Target.hpp>
#include <poplar/TypeTraits.hpp>

namespace poplar {

namespace detail {

void toDeviceType(const Type &type, const QuarterMetadata *metadata, const emu::Numbers &source,
                  void *destination, bool nanOnOverflow, emu::Caller caller);
/// `like` has no elements, and gives the type of the destination's.
void fromDeviceType(const Type &type, const QuarterMetadata *metadata, const void *source,
                    const emu::Numbers &like, void *destination, std::size_t count, emu::Caller caller);

template <typename T>
void fromDeviceType(const Type &type, const QuarterMetadata *metadata, const void *source,
                    const T *destination, std::size_t count, emu::Caller caller) {
  fromDeviceType(type, metadata, source, emu::Numbers(destination, 0), const_cast<T *>(destination), count,
                 caller);
}

} // namespace detail

template <typename C>
void convertToDeviceType(const Type &type, const C &source, void *destination, EMU_CALLER) {
  detail::toDeviceType(type, nullptr, emu::Numbers(source.data(), source.size()), destination, true, caller);
}
template <typename C>
void convertToDeviceType(const Type &type, QuarterMetadata metadata, const C &source, void *destination,
                         bool nanOnOverflow = true, EMU_CALLER) {
  detail::toDeviceType(type, &metadata, emu::Numbers(source.data(), source.size()), destination,
                       nanOnOverflow, caller);
}
template <typename C>
void convertFromDeviceType(const Type &type, const void *source, C &&destination, EMU_CALLER) {
  detail::fromDeviceType(type, nullptr, source, destination.data(), destination.size(), caller);
}
template <typename C>
void convertFromDeviceType(const Type &type, QuarterMetadata metadata, const void *source, C &&destination,
                           EMU_CALLER) {
  detail::fromDeviceType(type, &metadata, source, destination.data(), destination.size(), caller);
}

inline void copyFloatToDeviceHalf(const Target &, const float *source, void *destination, std::size_t count,
                                  EMU_CALLER) {
  detail::toDeviceType(HALF, nullptr, emu::Numbers(source, count), destination, true, caller);
}
inline void copyDoubleToDeviceHalf(const Target &, const double *source, void *destination, std::size_t count,
                                   EMU_CALLER) {
  detail::toDeviceType(HALF, nullptr, emu::Numbers(source, count), destination, true, caller);
}
inline void copyDeviceHalfToFloat(const Target &, const void *source, float *destination, std::size_t count,
                                  EMU_CALLER) {
  detail::fromDeviceType(HALF, nullptr, source, destination, count, caller);
}
inline void copyDeviceHalfToDouble(const Target &, const void *source, double *destination, std::size_t count,
                                   EMU_CALLER) {
  detail::fromDeviceType(HALF, nullptr, source, destination, count, caller);
}

/// A half on the host. Each conversion is a call to the server, so convert arrays with the functions above.
class IeeeHalf {
public:
  IeeeHalf() = default;
  IeeeHalf(float value) { copyFloatToDeviceHalf(Target(), &value, &bits, 1); }

  static IeeeHalf fromBits(std::uint16_t given) {
    IeeeHalf half;
    half.bits = given;
    return half;
  }
  std::uint16_t bit16() const { return bits; }

  operator float() const {
    float value = 0;
    copyDeviceHalfToFloat(Target(), &bits, &value, 1);
    return value;
  }

private:
  std::uint16_t bits = 0;
};

} // namespace poplar
