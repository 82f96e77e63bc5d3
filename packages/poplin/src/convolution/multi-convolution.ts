/** Several independent convolutions in one call. They run one after another, whatever the options say. */
import { type DebugContextLike, type Graph, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, option, parseOptions, show } from "@emu/poplar/internal";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import { checkCall } from "@emu/poputil/internal";
import type { PlanOptions } from "../options.js";
import type { PlanningCache } from "../plan/planning-cache.js";
import type { ConvParams } from "./conv-params.js";
import * as single from "./convolution.js";

const IGNORED_MULTI_CONV = [
  "perConvReservedTiles",
  "cycleBackOff",
  "planConstraints",
  "planConstraintsOutputFilename",
] as const;

/** The options of the whole set. */
export type MultiConvOptions = { readonly planType?: "parallel" | "serial" } & {
  readonly [K in (typeof IGNORED_MULTI_CONV)[number]]?: unknown;
};

/** One convolution, and the name of the tensor to create for it. */
export interface CreateTensorArgs {
  readonly params: ConvParams;
  readonly options?: PlanOptions;
  readonly name?: string;
}

/** One convolution, with its operands. */
export interface ConvolutionArgs {
  readonly inputs: Tensor;
  readonly weights: Tensor;
  readonly params: ConvParams;
  readonly options?: PlanOptions;
}

type MultiConvPlanning = [options?: MultiConvOptions, cache?: PlanningCache | null];

/** Returns whether the set asks for a parallel plan. */
function checkSet(api: string, args: readonly object[], options: MultiConvOptions | undefined): boolean {
  if (!Array.isArray(args) || args.some((arg) => Object(arg) !== arg))
    throw new PoplarError(
      "invalid-argument",
      `${api}: args must be a list with an object for each convolution, but is ${show(args)}.`,
    );
  const schema = { planType: option.oneOf("parallel", "serial") };
  return parseOptions(api, options ?? undefined, schema, IGNORED_MULTI_CONV).planType === "parallel";
}

function create(
  kind: "createInput" | "createWeights",
  graph: Graph,
  args: readonly CreateTensorArgs[],
  index: number,
  [options, cache]: MultiConvPlanning,
): Tensor {
  const api = `multiconv.${kind}`;
  checkSet(api, args, options);
  const chosen = args[checkInteger(`${api}'s index`, index, 0, args.length - 1, "invalid-index")];
  const make = kind === "createInput" ? single.createInput : single.createWeights;
  return make(graph, chosen.params, chosen.name, chosen.options, cache);
}

/** A mapped input for the convolution at `index`. */
export function createInput(
  graph: Graph,
  args: readonly CreateTensorArgs[],
  index: number,
  ...rest: MultiConvPlanning
): Tensor {
  return create("createInput", graph, args, index, rest);
}

/** Mapped weights for the convolution at `index`. */
export function createWeights(
  graph: Graph,
  args: readonly CreateTensorArgs[],
  index: number,
  ...rest: MultiConvPlanning
): Tensor {
  return create("createWeights", graph, args, index, rest);
}

/** The result of each convolution. */
export function convolution(
  graph: Graph,
  args: readonly ConvolutionArgs[],
  transposeAndFlipWeights: boolean,
  prog: Sequence,
  debugContext?: DebugContextLike,
  ...[options, cache]: MultiConvPlanning
): Tensor[] {
  const api = "multiconv.convolution";
  checkCall(api, graph, {}, prog);
  const isParallel = checkSet(api, args, options);
  // PopLibs refuses this, as a parallel plan's convolutions share their programs.
  const counted = args.map((arg) => String(arg.options?.insertTransformsCycleCountProgs) === "true");
  if (isParallel && new Set(counted).size > 1)
    throw new PoplarError(
      "invalid-argument",
      `${api}: the convolutions of a parallel plan must agree on insertTransformsCycleCountProgs. Make them agree, or set planType to serial.`,
    );
  for (const arg of args)
    single.checkConvolution(
      graph,
      arg.inputs,
      arg.weights,
      arg.params,
      transposeAndFlipWeights,
      prog,
      arg.options,
      cache,
    );
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { transposeAndFlipWeights, options });
  return args.map((arg, i) =>
    single.convolution(
      graph,
      arg.inputs,
      arg.weights,
      arg.params,
      transposeAndFlipWeights,
      prog,
      debug.child(String(i)),
      arg.options,
      cache,
    ),
  );
}
