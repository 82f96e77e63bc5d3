import { destinationOf, writeFileWhole } from "@emu/poplar/internal";
import { holdingSignals } from "../terminal/signals.js";

/** What `path` leads to. Undefined if it cannot be followed: writing will say what is wrong. */
export function lookUp(path: string): ReturnType<typeof destinationOf> | undefined {
  try {
    return destinationOf(path);
  } catch {
    return undefined;
  }
}

/** Lets `write` finish the file at `path` before a signal ends the command. A pipe may wait for ever, so that can be stopped. */
export async function writing(path: string, write: () => void): Promise<void> {
  if (lookUp(path)?.isStream) write();
  else await holdingSignals(write);
}

export function writeResult(path: string, data: string | Uint8Array): Promise<void> {
  return writing(path, () => writeFileWhole(path, data));
}
