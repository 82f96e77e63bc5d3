import { readFileSync, statSync } from "node:fs";
import { PoplarError, type Profile } from "@emu/poplar";
import { show } from "@emu/poplar/internal";

/** A little under the longest string that Node can hold. */
const MAX_PROFILE_BYTES = 500 * 2 ** 20;

export async function readProfile(path: string): Promise<Profile> {
  const { parseProfile } = await import("@emu/report");
  let bytes: Uint8Array | undefined;
  try {
    if (statSync(path).size <= MAX_PROFILE_BYTES) bytes = readFileSync(path);
  } catch (cause) {
    const reason = (cause as NodeJS.ErrnoException).code;
    throw new PoplarError(
      "invalid-profile",
      `Cannot read ${show(path)} (${reason}). Name a profile's JSON file.`,
      { cause },
    );
  }
  if (bytes) return parseProfile(bytes, path);
  throw new PoplarError("limit-exceeded", `${show(path)} is past the limit of 500 MiB for a profile.`);
}
