import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** The checkout's top folder. */
export const REPOSITORY: string = fileURLToPath(new URL("../../..", import.meta.url));

const SHARED = process.env.EMU_SHARED ?? join(REPOSITORY, "..", "shared");

/** Whether the outside test data is beside the checkout. Suites that need it skip without it. */
export const hasShared: boolean = existsSync(join(SHARED, "onnx"));

export function sharedPath(...parts: string[]): string {
  return join(SHARED, ...parts);
}
