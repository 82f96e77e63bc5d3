import type { Remedies } from "@emu/popart/internal";
import type { RunOptions } from "./options.js";

/** What the user of a command can do about a model that does not fit. `bound` has the dims that `--dim` set. */
export function commandAdvice(
  { halfPartials, proportion, hasFloats, dims, tiles, ipus }: Remedies,
  { fp16 }: RunOptions,
  bound: ReadonlyMap<string, number>,
): (string | false)[] {
  const sizes = [...dims].map(([name, size]) =>
    bound.has(name) ? `--dim ${name}=${Math.floor(size / 2)}` : `input files whose ${name} is below ${size}`,
  );
  return [
    halfPartials.length > 0 && "Sum products in half: --partials half",
    proportion !== undefined &&
      `Give products less room: --option '${proportion.option}={"availableMemoryProportion":${proportion.value}}'`,
    hasFloats && !fp16 && "Convert the model to float16: --fp16",
    sizes.length > 0 && `Run a smaller batch: ${sizes.join(", or ")}`,
    tiles !== undefined && `Use all of each IPU: --tiles ${tiles}`,
    ipus !== undefined && `Use more IPUs: --ipus ${ipus}`,
    "Run it anyway: --option debug.allowOutOfMemory=true",
  ];
}
