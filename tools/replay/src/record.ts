/** What one build makes of one case, as hashes. */
import { createHash } from "node:crypto";
import { firstDifference, type Machine, type Tensors, type TestData, type Tolerance } from "@emu/conformance";
import type { InferenceSession } from "@emu/popart";
import type { Build } from "./checkout.js";

export interface Ran {
  /** A hash of every output's name, type, shape and bits. */
  readonly outputs: string;
  /** Whether the outputs are within the case's tolerance of what it expects. */
  readonly isRight: boolean;
  /** A hash of the whole profile. */
  readonly profile: string;
  readonly cycles: number;
  /** Of the fullest tile. */
  readonly bytes: number;
}

export type Recording = Ran | { readonly error: string };

function hashOutputs(runs: readonly Tensors[]): string {
  const hash = createHash("sha256");
  for (const [name, { type, dims, data }] of runs.flatMap((outputs) => Object.entries(outputs))) {
    hash.update(JSON.stringify([name, type, dims]));
    hash.update(new Uint8Array(data.buffer, data.byteOffset, data.byteLength));
  }
  return hash.digest("hex");
}

export function record(
  { popart, poplar }: Build,
  { model, dataSets }: TestData,
  tolerance: Tolerance,
  { check = false, tiles, ipus = 1 }: Machine = {},
): Recording {
  let opened: InferenceSession | undefined;
  try {
    const target = poplar.Target.createIPUTarget(ipus, "ipu2", { tilesPerIPU: tiles });
    const options = { fnModel: model, target, engineOptions: { check }, onWarning: () => {} };
    const session = new popart.InferenceSession(options);
    opened = session;
    const runs = dataSets.map(({ feeds }) => session.run(feeds));
    const profile = session.getProfile();
    return {
      outputs: hashOutputs(runs),
      isRight: runs.every((outputs, i) => !firstDifference(outputs, dataSets[i].expected, tolerance)),
      profile: createHash("sha256").update(JSON.stringify(profile)).digest("hex"),
      cycles: session.getCycleCount(),
      bytes: Math.max(...profile.memory.byTile),
    };
  } catch (error) {
    return { error: error instanceof poplar.PoplarError ? error.code : `crash (${error})` };
  } finally {
    opened?.dispose();
  }
}
