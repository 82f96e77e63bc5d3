/** Debug contexts, logging, versions and reports. */
import { compareUpdates } from "@emu/popart/internal";
import {
  DebugContext,
  type DebugContextLike,
  DebugInfo,
  PoplarError,
  type SourceLocation,
} from "@emu/poplar";
import { CallSite, didYouMean, show } from "@emu/poplar/internal";
import type { Bindings } from "../../common/bindings.js";

const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "CRITICAL", "OFF"];

/** Only the script's own messages are logged: the emulator has warnings, but no log. */
let threshold: number | undefined;

function levelOf(name: string): number {
  const upper = String(name).toUpperCase();
  const level = LEVELS.indexOf({ ERR: "ERROR", WARNING: "WARN" }[upper] ?? upper);
  if (level >= 0) return level;
  throw new PoplarError(
    "invalid-argument",
    `${show(name)} is not a level of logging.${didYouMean(upper, LEVELS)}`,
  );
}

export const SUPPORT: Bindings = {
  calls: {
    /** Reviving an argument has checked it. */
    "popart.check": () => {},
    "DebugContext.create": (parent: DebugContextLike, name: string, location: SourceLocation | undefined) =>
      new DebugContext(parent, name, location ?? new CallSite().location),
    "DebugInfo.create": (context: DebugContextLike, layer: string) => new DebugInfo(context, layer),
    "DebugInfo.setValue": (info: DebugInfo, ...args: Parameters<DebugInfo["setValue"]>) =>
      info.setValue(...args),
    "DebugInfo.getId": (info: DebugInfo) => info.getId(),
    "NumericsReport.create": compareUpdates,
    "Logger.setLevel": (module: string, name: string) => {
      const level = levelOf(name);
      if (module === "all" || module === "python") threshold = level;
    },
    "Logger.log": (level: string, message: string) => {
      if (levelOf(level) >= (threshold ?? levelOf(process.env.POPART_LOG_LEVEL || "WARN")))
        console.warn(`[popart:python] [${level.toLowerCase()}] ${message}`);
    },
  },
};
