/** Counts the elements below each level. A bin is the difference between two such counts. */

import {
  concat,
  type DebugContextLike,
  type DebugInfo,
  FLOAT,
  type Graph,
  PoplarError,
  type Sequence,
  Tensor,
  UNSIGNED_INT,
} from "@emu/poplar";
import { option, parseOptions, range, spansOf } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  checkCall,
  checkElementType,
  checkFlags,
  checkFloats,
  checkWritable,
  tileOfElement,
} from "@emu/poputil/internal";
import { map, mapInPlace } from "../elementwise/map.js";
import { _1, _2, _3, Abs, Add, Cast, type Expr, Lt, Mul, Sub } from "../expr/index.js";
import { reduce } from "./reduce.js";
import { Repeats } from "./repeats.js";

/** PopLibs' options. Counting is always in integers, so they only choose the result's type. */
export interface HistogramOptions {
  /** Whether the result is float. An output that is given has its own type, and refuses this. */
  readonly useFloatArithmetic?: boolean | string;
  /** Whether the result must be unsigned, as it is by default. */
  readonly useFloatArithmeticWithUnsignedIntOutput?: boolean | string;
}

type HistogramArguments = [
  levels: Tensor,
  absoluteOfInput: boolean,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: HistogramOptions,
];

const api = "histogram";

/** The share of the tiles' memory for one pass's comparisons, which are a byte for each element and level. */
const PASS_MEMORY = 1 / 16;

/** For each level, how many of `values` are less. */
function countBelow(
  graph: Graph,
  values: Tensor,
  levels: Tensor,
  absolute: boolean,
  prog: Sequence,
  debug: DebugInfo,
): Tensor[] {
  const target = graph.getTarget();
  const room = PASS_MEMORY * target.getNumTiles() * target.getBytesPerTile();
  const perPass = Math.max(1, Math.floor(room / Math.max(1, values.numElements())));
  const isBelow = Lt(absolute ? Abs(_1) : _1, _2);
  return spansOf(levels.dim(0), perPass).map((span) => {
    const own = levels.slice(...span);
    const below = map(graph, isBelow, [values.expand([0]), own.expand([1])], prog, debug);
    return reduce(graph, below, UNSIGNED_INT, [1], "ADD", prog, debug);
  });
}

function checkOutput(output: Tensor, levels: Tensor, mustBeUnsigned: boolean): void {
  checkElementType(api, "output", output, mustBeUnsigned ? [UNSIGNED_INT] : [UNSIGNED_INT, FLOAT]);
  checkWritable(api, "output", output);
  if (output.numElements() !== levels.numElements() + 1)
    throw new PoplarError(
      "shape-mismatch",
      `${api}: output is ${output}, but must have one element more than levels, ${levels}.`,
    );
}

/**
 * How many elements of `input` lie in each bin, as unsigned. `levels` must ascend. Bin i is from level i − 1 up to, but
 * without, level i. The first and the last are open, and the last also counts NaNs.
 */
export function histogram(graph: Graph, input: Tensor, ...rest: HistogramArguments): Tensor;
/** The same, written to `output` or added to it. */
export function histogram(
  graph: Graph,
  input: Tensor,
  output: Tensor,
  updateOutput: boolean,
  ...rest: HistogramArguments
): void;
export function histogram(graph: Graph, input: Tensor, ...rest: unknown[]): Tensor | undefined {
  const given = rest[2] instanceof Tensor && (rest.splice(0, 2) as [Tensor, boolean]);
  const [output, updateOutput] = given || [undefined, false];
  const [levels, absoluteOfInput, prog, debugContext, options] = rest as HistogramArguments;
  const tensors = { input, levels, ...(given && { output: given[0] }) };
  checkCall(api, graph, tensors, prog);
  checkFlags(api, { updateOutput, absoluteOfInput });
  checkFloats(api, { input });
  checkElementType(api, "levels", levels, [input.elementType()]);
  const { useFloatArithmetic: asFloat, useFloatArithmeticWithUnsignedIntOutput: asUnsigned } = parseOptions(
    api,
    options,
    {
      useFloatArithmetic: option.flag(false),
      useFloatArithmeticWithUnsignedIntOutput: option.flag(false),
    },
  );
  if (asFloat && (asUnsigned || output))
    throw new PoplarError(
      "invalid-option",
      `${api}: useFloatArithmetic makes a new float result, so it cannot go with ${output ? "an output" : "useFloatArithmeticWithUnsignedIntOutput"}. Leave it out.`,
    );
  if (output) checkOutput(output, levels, asUnsigned);

  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, {
    ...tensors,
    updateOutput,
    absoluteOfInput,
    options,
  });
  const { compact, count } = new Repeats(input, range(input.rank()));
  const between = (upper: Expr, lower: Expr): Expr =>
    count === 1 ? Sub(upper, lower) : Mul(Sub(upper, lower), count);
  const below = countBelow(graph, compact.flatten(), levels.flatten(), absoluteOfInput, prog, debug);
  const ends = graph.addConstant(UNSIGNED_INT, [2], [0, compact.numElements()], debug);
  graph.setTileMapping(ends, tileOfElement(graph, below[0] ?? input));
  const bounds = [concat([...below, ends.slice(1, 2)]), concat([ends.slice(0, 1), ...below])];
  if (!output)
    return debug.addOutput(
      map(graph, Cast(between(_1, _2), asFloat ? FLOAT : UNSIGNED_INT), bounds, prog, debug),
    );
  const counts = Cast(between(_2, _3), output.elementType());
  mapInPlace(graph, updateOutput ? Add(_1, counts) : counts, [output.flatten(), ...bounds], prog, debug);
  return undefined;
}
