import { Copy, type DebugContextLike, type Program, Sequence, type Tensor } from "@emu/poplar";
import { byType } from "../by-type.js";

export type CopyEnds = readonly [from: Tensor, to: Tensor];

/** One step for each type, as Poplar merges such copies. */
export function copyAll(copies: readonly CopyEnds[], debug: DebugContextLike): Program {
  const [from, to] = [0, 1].map((end) => byType(copies.map((ends) => ends[end])));
  return new Sequence(from.map((tensor, i) => new Copy(tensor, to[i], debug)));
}
