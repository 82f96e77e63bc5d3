/** Devices. Each is the emulator, so Python keeps only a description, and nothing is ever busy. */
import { DeviceManager, type IpuModelOptions } from "@emu/popart";
import { type Arch, Device, IPUModel, Target } from "@emu/poplar";
import type { Bindings } from "../../common/bindings.js";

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

/** Unlike a model, such a device refuses a graph that does not fit. */
function asHardware(model: Device): Device {
  const target = model.getTarget();
  const tilesPerIPU = target.getTilesPerIPU();
  return new Device(
    Target.createIPUTarget(target.getNumIPUs(), target.getTargetArchString() as Arch, { tilesPerIPU }),
  );
}

const MAKERS = {
  Cpu: () => manager.createCpuDevice(),
  IpuModel: modelOf,
  Sim: (options: IpuModelOptions) => asHardware(modelOf(options)),
  Ipu: (numIpus: number, tilesPerIpu: number | undefined) =>
    manager.acquireAvailableDevice(numIpus, tilesPerIpu),
  OfflineIpu: (options: IpuModelOptions) => asHardware(modelOf({ tilesPerIPU: 0, ...options })),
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
