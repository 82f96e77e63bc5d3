#pragma once

#include <poplar/DeviceManager.hpp>

namespace poplar {

/// Describes a machine field by field. Set the fields, then call createDevice.
struct IPUModel {
  EMU_RECORD
  enum class RelativeSyncDelayType { AUTO, NO_DELAY };

  explicit IPUModel(const char *version = "ipu2", EMU_CALLER);
  Device createDevice(const OptionFlags & = {}, bool /* accurateHalf */ = false, unsigned /* id */ = 0,
                      EMU_CALLER) const;

  std::string IPUVersion;
  unsigned numIPUs;
  unsigned tilesPerIPU;
  unsigned numWorkerContexts;
  unsigned memoryBytesPerTile;
  double tileClockFrequency;
  unsigned exchangeBytesPerCycle;
  unsigned memcpyBytesPerCycle;
  unsigned minIPUSyncDelay;
  unsigned globalSyncCycles;
  RelativeSyncDelayType relativeSyncDelay;
  bool compileIPUCode;
};

} // namespace poplar
