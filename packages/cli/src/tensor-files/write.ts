import { join } from "node:path";
import type { Literal } from "@emu/popart";
import { writeResult } from "../files/write.js";
import { distinctStems } from "./file-names.js";
import { encodeNpy } from "./npy.js";

/** The .npy file in `folder` for each name. */
export function tensorPaths(folder: string, names: readonly string[]): Map<string, string> {
  const stems = distinctStems(names);
  return new Map(names.map((name, i) => [name, join(folder, `${stems[i]}.npy`)]));
}

export async function writeTensors(
  paths: ReadonlyMap<string, string>,
  tensors: ReadonlyMap<string, Literal>,
): Promise<void> {
  for (const [name, tensor] of tensors) await writeResult(paths.get(name) as string, encodeNpy(tensor));
}
