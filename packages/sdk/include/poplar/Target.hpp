#pragma once

#include <poplar/ArrayRef.hpp>
#include <poplar/OptionFlags.hpp>
#include <poplar/Type.hpp>

namespace poplar {

enum class TargetType { IPU, IPU_MODEL, CPU };

EMU_CACHED EMU_CALLS(enumeratorName) std::string toString(TargetType type);

/// The machine that a graph is built for.
class Target : public emu::Remote {
public:
  using Remote::Remote;
  Target() = default;

  static Target createCPUTarget(bool /* accurateHalf */ = false, unsigned numIPUs = 1, EMU_CALLER);
  static Target createIPUTarget(unsigned numIPUs, StringRef systemType, const OptionFlags & = {}, EMU_CALLER);
  EMU_CALLS(createIPUTargetOfTiles)
  static Target createIPUTarget(unsigned numIPUs, unsigned tilesPerIPU, StringRef systemType,
                                const OptionFlags & = {}, EMU_CALLER);
  Target createVirtualTarget(unsigned numIPUs, unsigned tilesPerIPU, EMU_CALLER) const;

  EMU_CACHED TargetType getTargetType() const;
  EMU_CACHED StringRef getTargetArchString() const;
  /// A system is known by its chips alone.
  StringRef getTargetSystemString() const { return getTargetArchString(); }
  EMU_CACHED unsigned getNumIPUs() const;
  EMU_CACHED unsigned getTilesPerIPU() const;
  EMU_CACHED unsigned getNumTiles() const;
  EMU_CACHED unsigned getNumWorkerContexts() const;
  EMU_CACHED unsigned getBytesPerTile() const;
  EMU_CACHED std::uint64_t getMemoryBytes() const;
  EMU_CACHED double getTileClockFrequency() const;
  EMU_CACHED unsigned getExchangeBytesPerCycle() const;
  EMU_CACHED unsigned getMemcpyBytesPerCycle() const;
  EMU_CACHED unsigned getMinIPUSyncDelay() const;
  EMU_CACHED unsigned getMaxIPUSyncDelay() const;
  EMU_CACHED unsigned getGlobalSyncCycles() const;
  EMU_CACHED unsigned getTilesPerSharedExchangeBus() const;
  bool supportsExchangeBusSharing() const { return getTilesPerSharedExchangeBus() > 1; }
  EMU_CACHED unsigned getDataPathWidth() const;
  EMU_CACHED std::size_t getAtomicStoreGranularity() const;
  EMU_CACHED std::size_t getTypeSize(const Type &type, EMU_CALLER) const;
  EMU_CACHED unsigned getVectorWidth(const Type &type, EMU_CALLER) const;
  EMU_CACHED unsigned getFloatVectorWidth() const;
  EMU_CACHED unsigned getHalfVectorWidth() const;
  EMU_CACHED unsigned getQuarterVectorWidth() const;
  EMU_CACHED const std::vector<unsigned> &getMemoryElementOffsets() const;
  EMU_CACHED unsigned getInterleavedMemoryElementIndex() const;
  EMU_CACHED unsigned getNumConvUnits(const Type &input, const Type &partials, EMU_CALLER) const;
  unsigned getFp16InFp16OutConvUnitsPerTile() const { return getNumConvUnits(HALF, HALF); }
  unsigned getFp16InFp32OutConvUnitsPerTile() const { return getNumConvUnits(HALF, FLOAT); }
  unsigned getFp32InFp32OutConvUnitsPerTile() const { return getNumConvUnits(FLOAT, FLOAT); }
  EMU_CACHED unsigned getWeightsPerConvUnit(const Type &type, EMU_CALLER) const;
  EMU_CACHED unsigned getConvUnitCoeffLoadBytesPerCycle() const;
  EMU_CACHED unsigned getRptCountMax() const;
  EMU_CACHED unsigned getNumStrideBits() const;

  EMU_CALLS(equals) bool operator==(const Target &other) const;
  bool operator!=(const Target &other) const { return !(*this == other); }
};

} // namespace poplar
