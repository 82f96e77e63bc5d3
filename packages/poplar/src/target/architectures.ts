/** The IPU generations: Mk1, Mk2, and the C600's, which adds FP8. */
export type Arch = "ipu1" | "ipu2" | "ipu21";

/** The numbers that describe a machine. An `IPUModel` lets a program change most of them. */
export interface Machine {
  readonly arch: Arch;
  readonly numIPUs: number;
  readonly tilesPerIPU: number;
  readonly bytesPerTile: number;
  readonly clockHz: number;
  /** The address of a tile's first byte. */
  readonly memoryBase: number;
  /** Bytes before the interleaved region, where memory elements are paired. */
  readonly linearBytes: number;
  readonly exchangeBytesPerCycle: number;
  readonly memcpyBytesPerCycle: number;
  readonly minIPUSyncDelay: number;
  /** How much later the tile that is furthest from the sync controller hears of a sync. */
  readonly relativeSyncDelay: number;
  readonly globalSyncCycles: number;
  /** AMP units for half inputs with half partials, half inputs with float partials, and float. */
  readonly convUnits: readonly [number, number, number];
  readonly convCoeffLoadBytesPerCycle: number;
}

export const NUM_WORKERS = 6;
/** A bank of tile memory, which serves one access a cycle. */
export const MEMORY_ELEMENT_BYTES = 16384;
/** A narrower store rewrites the whole word. */
export const ATOMIC_STORE_BYTES = 4;
export const MAX_IPUS = 64;
export const MAX_TILES = 2 ** 17;

const IPU2: Machine = {
  arch: "ipu2",
  numIPUs: 1,
  tilesPerIPU: 1472,
  bytesPerTile: 638_976,
  clockHz: 1.33e9,
  memoryBase: 0x4c000,
  linearBytes: 13 * MEMORY_ELEMENT_BYTES,
  exchangeBytesPerCycle: 4,
  memcpyBytesPerCycle: 8,
  minIPUSyncDelay: 53,
  relativeSyncDelay: 56,
  globalSyncCycles: 600,
  convUnits: [16, 8, 16],
  convCoeffLoadBytesPerCycle: 16,
};

export const ARCHITECTURES: Readonly<Record<Arch, Machine>> = {
  ipu1: {
    ...IPU2,
    arch: "ipu1",
    tilesPerIPU: 1216,
    bytesPerTile: 262_144,
    clockHz: 1.6e9,
    memoryBase: 0x40000,
    linearBytes: 8 * MEMORY_ELEMENT_BYTES,
    convUnits: [8, 8, 8],
    convCoeffLoadBytesPerCycle: 8,
  },
  ipu2: IPU2,
  ipu21: { ...IPU2, arch: "ipu21", clockHz: 1.5e9 },
};

/** The memory element, or pair of them, that holds the byte at `offset` in a tile, as [begin, end). */
export function memoryElementAt(machine: Machine, offset: number): [number, number] {
  const { linearBytes } = machine;
  const [first, size] =
    offset < linearBytes ? [0, MEMORY_ELEMENT_BYTES] : [linearBytes, 2 * MEMORY_ELEMENT_BYTES];
  const begin = offset - ((offset - first) % size);
  return [begin, begin + size];
}

export function numTilesOf({ numIPUs, tilesPerIPU }: Machine): number {
  return numIPUs * tilesPerIPU;
}
