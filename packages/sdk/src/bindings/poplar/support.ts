/** Debug contexts, options, and the calls that the client itself makes. */
import { DebugContext, type DebugInfo, PoplarError } from "@emu/poplar";
import { Cell } from "../../bridge/peer.js";
import type { Bindings } from "../../common/bindings.js";
import { toNumbers } from "../numbers.js";
import type { Flags } from "../standard-types.js";

function readJson(text: string, flags: Record<string, string>): void {
  let options: unknown;
  try {
    // Trimming drops a byte order mark too.
    options = JSON.parse(text.trim());
  } catch (cause) {
    throw new PoplarError("invalid-option", `readJSON: ${(cause as Error).message}`, { cause });
  }
  if (Object(options) !== options || Array.isArray(options))
    throw new PoplarError("invalid-option", 'readJSON takes an object, such as {"check":"true"}.');
  for (const [key, value] of Object.entries(options as object))
    flags[key] = typeof value === "string" ? value : JSON.stringify(value);
}

export const SUPPORT: Bindings = {
  types: {
    "emu::Cell": (value: unknown) => new Cell(value),
    "emu::Numbers": toNumbers,
    "poplar::DebugNameAndId": ({ parent, name }: { parent?: DebugInfo; name: string }) =>
      new DebugContext(parent, name),
  },
  calls: {
    "emu::getProperty": (object: Record<string, unknown>, key: string) => object[key],
    "poplar::enumeratorName": (name: string) => name,
    "poplar::DebugNameAndId.getPathName": (context: DebugContext) => context.getPathName(),
    "poplar::readJSON": readJson,
    "poplar::detail::optionsAsJSON": (flags: Flags) => JSON.stringify(flags),
  },
};
