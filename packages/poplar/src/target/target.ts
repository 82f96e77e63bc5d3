import { checkInstance, checkInteger, PoplarError, show } from "../base/errors.js";
import { option, parseOptions } from "../base/options.js";
import {
  ARCHITECTURES,
  type Arch,
  ATOMIC_STORE_BYTES,
  MAX_IPUS,
  MAX_TILES,
  type Machine,
  MEMORY_ELEMENT_BYTES,
  memoryElementAt,
  NUM_WORKERS,
} from "./architectures.js";
import { checkDeviceType, FLOAT, HALF, QUARTER, type Type } from "./type.js";

/** What a target stands for. All three run the same way here. */
export const TargetType = { IPU: "IPU", IPU_MODEL: "IPU_MODEL", CPU: "CPU" } as const;
/** One of `TargetType`'s values. */
export type TargetType = (typeof TargetType)[keyof typeof TargetType];

export const DATA_PATH_BYTES = 8;

export function machineOf(arch: unknown): Machine {
  if (typeof arch === "string" && Object.hasOwn(ARCHITECTURES, arch)) return ARCHITECTURES[arch as Arch];
  throw new PoplarError(
    "invalid-target",
    `There is no architecture ${show(arch)}. Use "ipu1", "ipu2" or "ipu21".`,
  );
}

export function checkNumIPUs(count: number): void {
  if (count > MAX_IPUS)
    throw new PoplarError(
      "invalid-target",
      `The number of IPUs must be an integer from 1 to ${MAX_IPUS}, but is ${count}. A target counts the IPUs of all its replicas. ` +
        "For more, use @emu/popdist, whose target is one replica's, and spread the replicas over processes with emu poprun.",
    );
  checkInteger("The number of IPUs", count, 1, MAX_IPUS, "invalid-target");
}

/** The machine that a graph is built for. */
export class Target {
  /** @internal */
  constructor(
    /** @internal */
    readonly machine: Machine,
    private readonly type: TargetType,
  ) {
    checkNumIPUs(machine.numIPUs);
    checkInteger(
      "The number of tiles per IPU",
      machine.tilesPerIPU,
      1,
      Math.floor(MAX_TILES / machine.numIPUs),
      "invalid-target",
    );
  }

  /** A target of `numIPUs` chips, each with all its tiles unless `tilesPerIPU` says otherwise. */
  static createIPUTarget(numIPUs = 1, arch: Arch = "ipu2", options?: { tilesPerIPU?: number }): Target {
    const machine = machineOf(arch);
    const { tilesPerIPU } = parseOptions("createIPUTarget", options, {
      tilesPerIPU: option.integer(machine.tilesPerIPU, 1),
    });
    return new Target({ ...machine, numIPUs, tilesPerIPU }, TargetType.IPU);
  }

  /** A target of one tile on each IPU, with as much memory as the emulator can address. */
  static createCPUTarget(numIPUs = 1): Target {
    return new Target(
      { ...ARCHITECTURES.ipu2, numIPUs, tilesPerIPU: 1, bytesPerTile: 2 ** 30 },
      TargetType.CPU,
    );
  }

  /** The same kind of machine, with fewer IPUs or tiles. */
  createVirtualTarget(numIPUs: number, tilesPerIPU: number): Target {
    return new Target({ ...this.machine, numIPUs, tilesPerIPU }, this.type);
  }

  /** Whether the two describe the same machine, and stand for the same type of device. */
  equals(other: Target): boolean {
    const { machine, type } = checkInstance("The target to compare with", other, Target);
    const keys = Object.keys(machine) as (keyof Machine)[];
    return type === this.type && keys.every((key) => String(machine[key]) === String(this.machine[key]));
  }

  getTargetType(): TargetType {
    return this.type;
  }
  getTargetArchString(): Arch {
    return this.machine.arch;
  }
  getNumIPUs(): number {
    return this.machine.numIPUs;
  }
  getTilesPerIPU(): number {
    return this.machine.tilesPerIPU;
  }
  getNumTiles(): number {
    return this.machine.numIPUs * this.machine.tilesPerIPU;
  }
  getNumWorkerContexts(): number {
    return NUM_WORKERS;
  }
  getBytesPerTile(): number {
    return this.machine.bytesPerTile;
  }
  getMemoryBytes(): number {
    return this.machine.bytesPerTile * this.getNumTiles();
  }
  /** In hertz. */
  getTileClockFrequency(): number {
    return this.machine.clockHz;
  }
  getExchangeBytesPerCycle(): number {
    return this.machine.exchangeBytesPerCycle;
  }
  getMemcpyBytesPerCycle(): number {
    return this.machine.memcpyBytesPerCycle;
  }
  getMinIPUSyncDelay(): number {
    return this.machine.minIPUSyncDelay;
  }
  getMaxIPUSyncDelay(): number {
    return this.machine.minIPUSyncDelay + this.machine.relativeSyncDelay;
  }
  getGlobalSyncCycles(): number {
    return this.machine.globalSyncCycles;
  }
  getTilesPerSharedExchangeBus(): number {
    return 2;
  }
  /** In bits. */
  getDataPathWidth(): number {
    return DATA_PATH_BYTES * 8;
  }
  /** In bytes. */
  getAtomicStoreGranularity(): number {
    return ATOMIC_STORE_BYTES;
  }
  /** The most turns of a hardware `rpt` loop. */
  getRptCountMax(): number {
    return 2 ** (this.machine.arch === "ipu1" ? 12 : 16) - 1;
  }
  /** The width of each of the strides that share a register. */
  getNumStrideBits(): number {
    return 10;
  }
  getTypeSize(type: Type): number {
    return checkDeviceType("getTypeSize's type", type).size;
  }
  /** Elements in one 64-bit vector. */
  getVectorWidth(type: Type): number {
    return DATA_PATH_BYTES / this.getTypeSize(type);
  }
  getFloatVectorWidth(): number {
    return this.getVectorWidth(FLOAT);
  }
  getHalfVectorWidth(): number {
    return this.getVectorWidth(HALF);
  }
  getQuarterVectorWidth(): number {
    return this.getVectorWidth(QUARTER);
  }

  /** Where each memory element starts within a tile. */
  getMemoryElementOffsets(): number[] {
    const offsets: number[] = [];
    for (let at = 0; at < this.machine.bytesPerTile; at = memoryElementAt(this.machine, at)[1])
      offsets.push(at);
    return offsets;
  }

  /** The first memory element of the interleaved region. */
  getInterleavedMemoryElementIndex(): number {
    return this.machine.linearBytes / MEMORY_ELEMENT_BYTES;
  }

  /** Output channels in one pass of the AMP unit; 0 where the hardware has no such pass. */
  getNumConvUnits(input: Type, partials: Type): number {
    const [halfHalf, halfFloat, floatFloat] = this.machine.convUnits;
    if (input === QUARTER) return this.machine.arch === "ipu21" && partials === HALF ? halfHalf : 0;
    if (input === HALF) return partials === HALF ? halfHalf : halfFloat;
    return input === FLOAT && partials === FLOAT ? floatFloat : 0;
  }

  /** Input channels in one pass of the AMP unit. */
  getWeightsPerConvUnit(type: Type): number {
    return 32 / this.getTypeSize(type);
  }
  getConvUnitCoeffLoadBytesPerCycle(): number {
    return this.machine.convCoeffLoadBytesPerCycle;
  }
}
