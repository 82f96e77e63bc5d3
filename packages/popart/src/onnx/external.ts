/** Writes weights to a file beside the model's. */
import { create } from "@bufbuild/protobuf";
import { PoplarError } from "@emu/poplar";
import { nodeModule, show, sum, writeFileWhole } from "@emu/poplar/internal";
import { StringStringEntryProtoSchema, type TensorProto, TensorProto_DataLocation } from "onnx-buf";
import type { Literal } from "../tensors/literal.js";
import { writeTensor } from "./tensor-proto.js";

/** ONNX's `external_data`. */
export interface ExternalPlace {
  readonly location: string;
  readonly offset: number;
  readonly length: number;
}

const WHAT = "Saving external weights";

/** Each place's `location` is absolute. */
export function saveExternally(
  literals: ReadonlyMap<string, Literal>,
  path: string,
): Map<string, ExternalPlace> {
  if (typeof path !== "string" || nodeModule("node:fs", WHAT).existsSync(path))
    throw new PoplarError(
      "invalid-argument",
      `saveInitializersExternally takes the path of a new file, not ${show(path)}: other weights may lie in one that exists.`,
    );
  const location = nodeModule("node:path", WHAT).resolve(path);
  const parts = [...literals].map(([name, literal]) => writeTensor(name, literal));
  const bytes = new Uint8Array(sum(parts.map(({ rawData }) => rawData.length)));
  const places = new Map<string, ExternalPlace>();
  let offset = 0;
  for (const { name, rawData } of parts) {
    bytes.set(rawData, offset);
    places.set(name, { location, offset, length: rawData.length });
    offset += rawData.length;
  }
  writeFileWhole(path, bytes);
  return places;
}

/** The places as a model at `modelPath` names them. No reader follows one out of the model's folder, so those are left out. */
export function placesFrom(
  modelPath: string,
  places: ReadonlyMap<string, ExternalPlace>,
): Map<string, ExternalPlace> {
  if (places.size === 0) return new Map();
  const { dirname, isAbsolute, relative, sep } = nodeModule("node:path", WHAT);
  return new Map(
    [...places].flatMap(([name, place]) => {
      const location = relative(dirname(String(modelPath)), place.location);
      return isAbsolute(location) || location.split(sep)[0] === ".." ? [] : [[name, { ...place, location }]];
    }),
  );
}

/** `tensor`, whose elements are at `place` if there is one. */
export function referTo(tensor: TensorProto, place: ExternalPlace | undefined): TensorProto {
  if (!place) return tensor;
  const externalData = Object.entries(place).map(([key, value]) =>
    create(StringStringEntryProtoSchema, { key, value: String(value) }),
  );
  return {
    ...tensor,
    rawData: new Uint8Array(),
    dataLocation: TensorProto_DataLocation.EXTERNAL,
    externalData,
  };
}
