import { range } from "../base/arithmetic.js";
import { checkInteger, PoplarError, show } from "../base/errors.js";
import { type Arch, MAX_IPUS, NUM_WORKERS } from "./architectures.js";
import { checkNumIPUs, machineOf, Target, TargetType } from "./target.js";

/** Something to run on. Every device is the emulator, so attaching always succeeds. */
export class Device {
  /** @internal */
  constructor(
    private readonly target: Target,
    private readonly id = 0,
    /** @internal Stands for the tiles, which a device shares with its virtual devices. */
    readonly tiles: object = {},
  ) {}

  /** A device of one tile on each IPU. */
  static createCPUDevice(numIPUs = 1): Device {
    return new Device(Target.createCPUTarget(numIPUs));
  }

  getTarget(): Target {
    return this.target;
  }
  getId(): number {
    return this.id;
  }
  /** The id of each of the device's IPUs. */
  getDriverIDs(): number[] {
    return range(this.target.getNumIPUs()).map((ipu) => this.id + ipu);
  }
  /** Describes the device in words, for printing. The keys are the emulator's own. */
  getAttributes(): Record<string, string> {
    const { id, target } = this;
    return {
      id: `${id}`,
      architecture: target.getTargetArchString(),
      type: target.getTargetType(),
      ipus: `${target.getNumIPUs()}`,
      tiles: `${target.getNumTiles()}`,
    };
  }
  supportsRemoteBuffers(): boolean {
    return true;
  }
  attach(): boolean {
    return true;
  }
  /** Does nothing: no device is exclusive. */
  detach(): void {}

  /** A device with fewer tiles on each IPU. */
  createVirtualDevice(tilesPerIPU: number): Device {
    checkInteger(
      "A virtual device's tiles per IPU",
      tilesPerIPU,
      1,
      this.target.getTilesPerIPU(),
      "invalid-target",
    );
    return new Device(
      this.target.createVirtualTarget(this.target.getNumIPUs(), tilesPerIPU),
      this.id,
      this.tiles,
    );
  }
}

/** Finds devices. It offers an emulated ipu2 system of whatever size is asked for. */
export class DeviceManager {
  static createDeviceManager(): DeviceManager {
    return new DeviceManager();
  }

  getDevices(type: TargetType = TargetType.IPU, numIPUs = 1): Device[] {
    if (!Object.hasOwn(TargetType, type))
      throw new PoplarError("invalid-argument", `getDevices: ${show(type)} is not a TargetType.`);
    checkNumIPUs(numIPUs);
    return [
      type === TargetType.CPU
        ? Device.createCPUDevice()
        : new Device(new Target({ ...machineOf("ipu2"), numIPUs }, type)),
    ];
  }

  /** How many ids `getDevice` takes, counting from 0. */
  getNumDevices(): number {
    return MAX_IPUS;
  }

  /** A device of one IPU. */
  getDevice(id: number): Device {
    return new Device(
      Target.createIPUTarget(),
      checkInteger("A device's id", id, 0, this.getNumDevices() - 1),
    );
  }
}

/** Describes a machine field by field. Set the fields, then call `createDevice`. */
export class IPUModel {
  /** Whether tiles hear of a sync later the further they are from its controller. */
  static readonly RelativeSyncDelayType = { AUTO: "AUTO", NO_DELAY: "NO_DELAY" } as const;

  numIPUs = 1;
  tilesPerIPU: number;
  readonly numWorkerContexts = NUM_WORKERS;
  memoryBytesPerTile: number;
  tileClockFrequency: number;
  exchangeBytesPerCycle: number;
  memcpyBytesPerCycle: number;
  minIPUSyncDelay: number;
  globalSyncCycles: number;
  relativeSyncDelay: "AUTO" | "NO_DELAY" = "AUTO";
  /** Has no effect: the size of code is always an estimate. */
  compileIPUCode = true;

  constructor(readonly IPUVersion: Arch = "ipu2") {
    const machine = machineOf(IPUVersion);
    this.tilesPerIPU = machine.tilesPerIPU;
    this.memoryBytesPerTile = machine.bytesPerTile;
    this.tileClockFrequency = machine.clockHz;
    this.exchangeBytesPerCycle = machine.exchangeBytesPerCycle;
    this.memcpyBytesPerCycle = machine.memcpyBytesPerCycle;
    this.minIPUSyncDelay = machine.minIPUSyncDelay;
    this.globalSyncCycles = machine.globalSyncCycles;
  }

  createDevice(): Device {
    const machine = machineOf(this.IPUVersion);
    const field = (name: keyof IPUModel, min: number, max = 2 ** 30): number =>
      checkInteger(`IPUModel's ${name}`, this[name], min, max, "invalid-target");
    field("numWorkerContexts", NUM_WORKERS, NUM_WORKERS);
    if (!Object.hasOwn(IPUModel.RelativeSyncDelayType, this.relativeSyncDelay))
      throw new PoplarError(
        "invalid-target",
        `IPUModel's relativeSyncDelay must be "AUTO" or "NO_DELAY", but is ${show(this.relativeSyncDelay)}.`,
      );
    const target = new Target(
      {
        ...machine,
        numIPUs: this.numIPUs,
        tilesPerIPU: this.tilesPerIPU,
        bytesPerTile: field("memoryBytesPerTile", 1),
        clockHz: field("tileClockFrequency", 1, Number.MAX_SAFE_INTEGER),
        exchangeBytesPerCycle: field("exchangeBytesPerCycle", 1),
        memcpyBytesPerCycle: field("memcpyBytesPerCycle", 1),
        minIPUSyncDelay: field("minIPUSyncDelay", 0),
        globalSyncCycles: field("globalSyncCycles", 0),
        relativeSyncDelay: this.relativeSyncDelay === "NO_DELAY" ? 0 : machine.relativeSyncDelay,
      },
      TargetType.IPU_MODEL,
    );
    return new Device(target);
  }
}
