import { type Arch, Device, IPUModel, Target } from "@emu/poplar";
import { option, parseOptions } from "@emu/poplar/internal";

/** The options of `createIpuModelDevice`. */
export interface IpuModelOptions {
  readonly numIPUs?: number | string;
  /** By default 4, as in PopART. */
  readonly tilesPerIPU?: number | string;
  readonly ipuVersion?: Arch;
  /** Has no effect. */
  readonly compileIPUCode?: boolean | string;
}

/** Makes the devices that a session takes as its `deviceInfo`. All are the emulator. */
export class DeviceManager {
  static createDeviceManager(): DeviceManager {
    return new DeviceManager();
  }

  /** A small device, for tests. */
  createIpuModelDevice(options?: IpuModelOptions): Device {
    const schema = {
      numIPUs: option.integer(1, 1),
      tilesPerIPU: option.integer(4, 1),
      ipuVersion: option.oneOf("ipu2", "ipu1", "ipu21"),
    };
    const { numIPUs, tilesPerIPU, ipuVersion } = parseOptions("createIpuModelDevice", options, schema, [
      "compileIPUCode",
    ]);
    return Object.assign(new IPUModel(ipuVersion), { numIPUs, tilesPerIPU }).createDevice();
  }

  /** A device of one tile. */
  createCpuDevice(): Device {
    return Device.createCPUDevice();
  }

  /** An ipu2 system. With 0 for `tilesPerIPU`, each IPU has all its tiles. */
  acquireAvailableDevice(numIpus = 1, tilesPerIPU = 0): Device {
    return new Device(Target.createIPUTarget(numIpus, "ipu2", { tilesPerIPU: tilesPerIPU || undefined }));
  }
}
