import { checkEnum } from "../base/enums.js";
import { checkInteger } from "../base/errors.js";

/** How floats are written. */
export type FloatFormat = "Auto" | "Fixed" | "Scientific" | "None";

/** How `PrintTensor` lays a tensor out. A threshold or a width of 0 means no limit. */
export class PrintTensorFmt {
  /** The float formats, under Poplar's names. */
  static readonly FloatFormat = {
    Auto: "Auto",
    Fixed: "Fixed",
    Scientific: "Scientific",
    None: "None",
  } as const;

  constructor(
    /** With more elements than this, only the edges are shown. */
    readonly summariseThreshold = 1000,
    readonly edgeItems = 3,
    readonly maxLineWidth = 75,
    readonly digits = 8,
    readonly floatFormat: FloatFormat = "Auto",
    readonly separator = " ",
    readonly openBracket = "[",
    readonly closeBracket = "]",
  ) {
    for (const [name, value] of Object.entries({ summariseThreshold, edgeItems, maxLineWidth })) {
      checkInteger(`PrintTensorFmt's ${name}`, value, 0, Number.MAX_SAFE_INTEGER);
    }
    checkInteger("PrintTensorFmt's digits", digits, 1, 100);
    checkEnum("PrintTensorFmt", "FloatFormat", PrintTensorFmt.FloatFormat, floatFormat);
  }
}
