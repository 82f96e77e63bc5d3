#pragma once

#include <poplar/TypeConversion.hpp>

namespace poplar {

/// Something to run on. Every device is the emulator, so attaching always succeeds.
class Device : public emu::Remote {
public:
  using Remote::Remote;
  Device() = default;

  static Device createCPUDevice(unsigned numIPUs = 1, EMU_CALLER);
  static Device createSimulatorDevice(const Target &target, const OptionFlags & = {}, EMU_CALLER);
  Device createVirtualDevice(unsigned tilesPerIPU, EMU_CALLER) const;

  EMU_CACHED const Target &getTarget() const;
  EMU_CACHED unsigned getId() const;
  EMU_CACHED std::vector<unsigned> getDriverIDs() const;
  EMU_CACHED bool supportsRemoteBuffers() const;
  bool attach() const;
  void detach() const;
  /// The keys are the emulator's own.
  std::map<std::string, std::string> getAttributes() const {
    const OptionFlags all = attributes();
    return {all.begin(), all.end()};
  }

private:
  EMU_CALLS(getAttributes) OptionFlags attributes() const;
};

} // namespace poplar
