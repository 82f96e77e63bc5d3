/** Devices. Each is the emulator, so Python keeps only a description, and nothing is ever busy. */
import { DeviceManager, type IpuModelOptions } from "@emu/popart";
import { type Device, IPUModel } from "@emu/poplar";
import type { Bindings } from "../../bindings/binding.js";

/** A method of `MAKERS`, and its arguments. */
type Recipe = [maker: keyof typeof MAKERS, ...args: never[]];

const manager = new DeviceManager();

/** With 0 for `tilesPerIPU`, each IPU has all its tiles. */
function modelOf(options: IpuModelOptions): Device {
  if (Number(options.tilesPerIPU) !== 0) return manager.createIpuModelDevice(options);
  return manager.createIpuModelDevice({
    ...options,
    tilesPerIPU: new IPUModel(options.ipuVersion).tilesPerIPU,
  });
}

const MAKERS = {
  Cpu: () => manager.createCpuDevice(),
  IpuModel: modelOf,
  Sim: modelOf,
  Ipu: (numIpus: number, tilesPerIpu: number | undefined) =>
    manager.acquireAvailableDevice(numIpus, tilesPerIpu),
  OfflineIpu: (options: IpuModelOptions) => modelOf({ tilesPerIPU: 0, ...options }),
};

export const DEVICES: Bindings = {
  types: {
    DeviceInfo: ([maker, ...args]: Recipe) => (MAKERS[maker] as (...all: never[]) => Device)(...args),
  },
  calls: {
    "DeviceInfo.describe": (device: Device) => {
      const target = device.getTarget();
      return {
        ipuVersion: target.getTargetArchString(),
        numIpus: target.getNumIPUs(),
        tilesPerIPU: target.getTilesPerIPU(),
        numWorkerContexts: target.getNumWorkerContexts(),
      };
    },
  },
};
