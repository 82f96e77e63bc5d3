import { join } from "node:path";
import type { Literal } from "@emu/popart";
import { writeFileWhole } from "@emu/poplar/internal";
import { distinctStems } from "./file-names.js";
import { encodeNpy } from "./npy.js";

/** Writes one .npy file for each tensor, each whole or not at all, and returns their paths by name. */
export function writeTensors(folder: string, tensors: ReadonlyMap<string, Literal>): Map<string, string> {
  const stems = distinctStems([...tensors.keys()]);
  const paths = new Map<string, string>();
  for (const [name, tensor] of tensors) {
    const path = join(folder, `${stems[paths.size]}.npy`);
    writeFileWhole(path, encodeNpy(tensor));
    paths.set(name, path);
  }
  return paths;
}
