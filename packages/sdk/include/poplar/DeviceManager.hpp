#pragma once

#include <poplar/Device.hpp>

namespace poplar {

/// Finds devices. The manager offers an emulated system of whatever size is asked for.
class DeviceManager : public emu::Remote {
public:
  using Remote::Remote;
  DeviceManager(EMU_CALLER);

  static DeviceManager createDeviceManager(EMU_CALLER);
  std::size_t getNumDevices(EMU_CALLER) const;
  std::vector<Device> getDevices(const OptionFlags & = {}, EMU_CALLER) const;
  std::vector<Device> getDevices(TargetType type, unsigned requiredNumIPUs, const OptionFlags & = {},
                                 EMU_CALLER) const;
  Device getDevice(unsigned id, const OptionFlags & = {}, EMU_CALLER) const;
};

} // namespace poplar
