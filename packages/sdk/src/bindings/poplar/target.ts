/** Types, targets and devices. */
import {
  type Arch,
  convertFromDeviceType,
  convertToDeviceType,
  Device,
  IPUModel,
  LONG,
  PoplarError,
  type QuarterFormat,
  QuarterMetadata,
  Target,
  type Type,
  UNSIGNED_LONG,
} from "@emu/poplar";
import { checkInstance, DEVICE_TYPES } from "@emu/poplar/internal";
import type { Address } from "../../bridge/peer.js";
import type { Bindings } from "../../common/bindings.js";
import { bytesOf, type Numbers } from "../numbers.js";

const TYPES = new Map([...DEVICE_TYPES, LONG, UNSIGNED_LONG].map((type) => [type.name, type]));

/** Poplar also takes the name of a system, which stands for its chips. */
const SYSTEMS: Readonly<Record<string, Arch>> = { C2: "ipu1", C600: "ipu21" };
const archOf = (system: string): Arch =>
  /^(?:IPU|Bow)-(?:POD|M2000|2000)/i.test(system) ? "ipu2" : (SYSTEMS[system] ?? system);

function fromDeviceType(
  type: Type,
  metadata: QuarterMetadata | null,
  from: Address,
  like: Numbers,
  to: Address,
  count: number,
): void {
  const bytes = new Uint8Array(count * type.size);
  from.read(0, bytes);
  const values = metadata ? convertFromDeviceType(type, metadata, bytes) : convertFromDeviceType(type, bytes);
  if (like instanceof BigInt64Array || like instanceof BigUint64Array)
    throw new PoplarError(
      "unsupported-type",
      "convertFromDeviceType cannot fill 64-bit integers. Use doubles.",
    );
  to.write(0, bytesOf((like.constructor as Float64ArrayConstructor).from(values)));
}

export const TARGET: Bindings = {
  types: {
    "poplar::Type": (name: string) => TYPES.get(name),
    "poplar::IPUModel": (fields: IPUModel) => Object.assign(new IPUModel(), fields),
    "poplar::QuarterMetadata": ({ format, scale }: { format: QuarterFormat; scale: number }) =>
      new QuarterMetadata(format, scale),
  },
  calls: {
    "poplar::Target::createIPUTarget": (numIPUs: number, system: string) =>
      Target.createIPUTarget(numIPUs, archOf(system)),
    "poplar::Target::createIPUTargetOfTiles": (numIPUs: number, tilesPerIPU: number, system: string) =>
      Target.createIPUTarget(numIPUs, archOf(system), { tilesPerIPU }),
    "poplar::Device::createSimulatorDevice": (target: Target) =>
      new Device(checkInstance("A simulator's target", target, Target)),
    "poplar::detail::toDeviceType": (
      type: Type,
      metadata: QuarterMetadata | null,
      from: Numbers,
      to: Address,
      nanOnOverflow: boolean,
    ) => {
      const values = Float64Array.from<number | bigint>(from, Number);
      to.write(
        0,
        bytesOf(
          metadata
            ? convertToDeviceType(type, metadata, values, nanOnOverflow)
            : convertToDeviceType(type, values),
        ),
      );
    },
    "poplar::detail::fromDeviceType": fromDeviceType,
  },
};
