import { destinationOf, writeFileWhole } from "@emu/poplar/internal";
import { holdingSignals } from "../terminal/signals.js";

function isStream(path: string): boolean {
  try {
    return destinationOf(path).isStream;
  } catch {
    // Writing will say what is wrong.
    return false;
  }
}

/** Lets `write` finish the file at `path` before a signal ends the command. A pipe may wait for ever, so that can be stopped. */
export async function writing(path: string, write: () => void): Promise<void> {
  if (isStream(path)) write();
  else await holdingSignals(write);
}

export function writeResult(path: string, data: string | Uint8Array): Promise<void> {
  return writing(path, () => writeFileWhole(path, data));
}
