#pragma once

#include <poplar/Type.hpp>

namespace poplar {

enum class DataStreamType { HostToDeviceFIFO, DeviceToHostFIFO };

/// Whether each replica has data of its own, or all receive the same.
enum class ReplicatedStreamMode { REPLICATE, BROADCAST };

/// A FIFO between the host and the device.
class DataStream : public emu::Remote {
public:
  using Remote::Remote;
  DataStream() = default;

  EMU_CACHED std::string handle() const;
  EMU_CACHED Type elementType() const;
  EMU_CACHED std::size_t numElements() const;
  EMU_CACHED DataStreamType type() const;
  EMU_CACHED ReplicatedStreamMode replicatedMode() const;
};

/// Memory outside the tiles that holds `getRepeats()` rows of `numElements()` elements.
class RemoteBuffer : public emu::Remote {
public:
  using Remote::Remote;
  RemoteBuffer() = default;

  EMU_CACHED std::string handle() const;
  EMU_CACHED Type elementType() const;
  EMU_CACHED std::size_t numElements() const;
  EMU_CACHED std::size_t getRepeats() const;
};

} // namespace poplar
