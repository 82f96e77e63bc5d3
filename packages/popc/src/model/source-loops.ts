/** The loops of the source that are still loops in the model. */
import type { Sites } from "../ir/lines.js";
import { controlFlowOf, type Loop } from "../ir/loops.js";
import { type IrFunction, type Module, terminatorOf } from "../ir/module.js";
import type { Model, ModelLoop } from "./model.js";

export interface SourceLoop {
  readonly fn: IrFunction;
  readonly loop: Loop;
  /** At least one. */
  readonly copies: readonly ModelLoop[];
  readonly site: number;
}

export function sourceLoops(source: Module, model: Model, sites: Sites): SourceLoop[] {
  return [...source.functions.values()].flatMap((fn) =>
    controlFlowOf(fn).loops.flatMap((loop) => {
      const copies = model.copiesOf(loop);
      // clang gives the branch back the line of the `for` or the `while`. A `continue` may come before that branch.
      const ends = [...loop.latches, loop.header].map(terminatorOf);
      const lines = ends.filter((line) => line.includes("!llvm.loop")).reverse();
      return copies.length === 0 ? [] : { fn, loop, copies, site: sites.of(...lines, ...ends) };
    }),
  );
}
