#pragma once

#include <emu/remote.hpp>

namespace poplar {

/// A quarter tensor's format and scale.
class QuarterMetadata {
  EMU_RECORD
public:
  enum class Format { F152, F143 };

  QuarterMetadata() {}
  QuarterMetadata(Format ownFormat, int ownScale) : format(ownFormat), scale(ownScale) {}
  explicit QuarterMetadata(unsigned char binary) : QuarterMetadata(fromBinary(binary)) {}

  Format getFormat() const { return format; }
  signed char getScale() const { return static_cast<signed char>(scale); }
  EMU_CACHED unsigned char getBinary() const;

  friend bool operator==(QuarterMetadata a, QuarterMetadata b) {
    return a.format == b.format && a.scale == b.scale;
  }
  friend bool operator!=(QuarterMetadata a, QuarterMetadata b) { return !(a == b); }
  friend std::ostream &operator<<(std::ostream &out, QuarterMetadata metadata) {
    return out << (metadata.format == Format::F143 ? "F143" : "F152") << " with scale " << metadata.scale;
  }

private:
  EMU_CACHED static QuarterMetadata fromBinary(unsigned char binary);

  Format format = Format::F143;
  int scale = 0;
};

} // namespace poplar
