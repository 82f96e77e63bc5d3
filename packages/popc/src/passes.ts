/** Has clang turn IR into IR. */
import { nodeModule } from "@emu/poplar/internal";
import { CODE_FLAGS, NO_PASSES } from "./frontend.js";
import { type Clang, PURPOSE } from "./toolchain.js";

export class Passes {
  /** `folder` is for temporary files. */
  constructor(
    private readonly clang: Clang,
    private readonly folder: string,
  ) {}

  optimise(ir: string, flags: readonly string[]): string {
    return this.#run(ir, ["-S", "-o", "-", ...flags]);
  }

  /** One module, in which a function that several files define has one body, and so one cost. */
  join([first = "", ...others]: readonly string[]): string {
    if (others.length === 0) return first;
    const linked = others.flatMap((ir, i) => {
      this.#run(ir, ["-c", "-o", `${i}.bc`, ...NO_PASSES]);
      return ["-Xclang", "-mlink-bitcode-file", "-Xclang", `${i}.bc`];
    });
    return this.optimise(first, [...NO_PASSES, ...linked]);
  }

  #run(ir: string, args: readonly string[]): string {
    const { join } = nodeModule("node:path", PURPOSE);
    nodeModule("node:fs", PURPOSE).writeFileSync(join(this.folder, "input.ll"), ir);
    return this.clang.check([...CODE_FLAGS, "-w", "-emit-llvm", "input.ll", ...args], this.folder).stdout;
  }
}
