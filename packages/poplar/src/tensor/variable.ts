import { product } from "../base/arithmetic.js";
import { type DebugInfo, describeVariable } from "../debug/debug-info.js";
import type { Type } from "../target/type.js";
import { TileMapping } from "./tile-mapping.js";

/** The storage behind tensors: a flat array of elements, each of which is mapped to a tile. */
export class Variable {
  readonly numElements: number;
  mapping: TileMapping;

  constructor(
    /** Its index among its graph's variables. */
    readonly id: number,
    readonly type: Type,
    readonly shape: readonly number[],
    readonly isConstant: boolean,
    readonly debug: DebugInfo,
  ) {
    this.numElements = product(shape);
    this.mapping = new TileMapping(this.numElements);
  }

  /** `variable "x" (file:line)`, for a message. */
  describe(): string {
    return describeVariable(this.isConstant, this.debug);
  }
}
