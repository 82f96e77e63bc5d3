import {
  type DebugContextLike,
  Execute,
  FLOAT,
  type Graph,
  HALF,
  PoplarError,
  type Sequence,
  Tensor,
} from "@emu/poplar";
import { checkInteger, checkShape, MAX_ELEMENTS, product, range } from "@emu/poplar/internal";
import { addWholeForm, type WholeVertex } from "@emu/poplar/internal/kernel";
import { expr, map, Operation, reduce } from "@emu/popops";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  addBlockGrid,
  addVertexAt,
  checkCall,
  checkFlags,
  checkFloats,
  TileBalancer,
} from "@emu/poputil/internal";
import { bandsOf, sliceOf } from "./blocks.js";
import { type GradientKernel, gradientVertex, oppositeWindow } from "./gradient-vertex.js";
import { PoolingType, type PoolParams, spanOf, type Window } from "./params.js";
import { planPooling } from "./plan.js";
import { channelRun, checkPoolOperand, checkPoolSettings, type PoolOptions } from "./pool.js";
import type { Extent } from "./vertex.js";
import { windowView } from "./window-view.js";

/** What a maximum's gradient needs of the forward pass. */
export interface PoolForward {
  readonly input: Tensor;
  readonly pooled: Tensor;
}

/** As [planes, ...field, channels]. */
interface Operands {
  readonly gradient: Tensor;
  readonly forward: PoolForward | undefined;
}

/** The outputs whose windows may hold the inputs from `begin` up to `end`, and the vertex's `geometry` for that block. */
function outputsOver(
  windows: readonly Window[],
  begin: readonly number[],
  end: readonly number[],
): { from: number[]; to: number[]; geometry: Int32Array } {
  const [from, to] = [begin.slice(), end.slice()];
  const extents = windows.flatMap((window, field): Extent<number> => {
    const { start, stride, outputs, counted } = window;
    const axis = field + 1;
    const startedBy = (at: number): number =>
      Math.min(outputs, Math.max(0, Math.floor((at - start) / stride) + 1));
    [from[axis], to[axis]] = [startedBy(begin[axis] - spanOf(window)), startedBy(end[axis] - 1)];
    const [first, countedFrom, countedTo] = [start + from[axis] * stride, ...counted].map(
      (at) => at - begin[axis],
    );
    return [end[axis] - begin[axis], to[axis] - from[axis], first, countedFrom, countedTo];
  });
  return { from, to, geometry: Int32Array.from(extents) };
}

/** The whole form: a vertex for some planes, or for a band of one plane. */
function wholeGradient(
  kernel: GradientKernel,
  windows: readonly Window[],
  { gradient, forward }: Operands,
  out: Tensor,
): WholeVertex[] {
  const shape = out.shape();
  const zeros = shape.map(() => 0);
  const reach = outputsOver(windows, zeros, shape);
  const [gradients, pooled] = [gradient, forward?.pooled].map((t) => t?.slice(reach.from, reach.to));
  if (!gradients?.numElements()) return [];
  const type = gradientVertex(kernel);
  const none = new Int32Array(0);
  return bandsOf(shape, product(shape.slice(1))).map(({ begin, end }) => {
    const { from, to, geometry } = outputsOver(windows, begin, end);
    const [outFrom, outTo] = [from, to].map((corner) => corner.map((at, axis) => at - reach.from[axis]));
    const fields = {
      in: forward ? sliceOf(forward.input, begin, end) : none,
      pooled: pooled ? sliceOf(pooled, outFrom, outTo) : none,
      gradient: sliceOf(gradients, outFrom, outTo),
      out: sliceOf(out, begin, end),
      planes: end[0] - begin[0],
      geometry,
    };
    return { type, fields };
  });
}

/**
 * The gradient of the input of `poolWindows`, whose field is `field`. `MAX` needs `forward`, and gives each of a window's
 * ties the whole gradient. The result's channels are innermost.
 */
export function poolWindowsGradient(
  graph: Graph,
  poolingType: PoolingType,
  windows: readonly Window[],
  field: readonly number[],
  pooledGradient: Tensor,
  forward: PoolForward | undefined,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  const api = "poolInputGradient";
  const type = pooledGradient.elementType();
  const [planes, channels] = pooledGradient.shape();
  const last = field.length + 1;
  const shape = checkShape(api, [planes, ...field, channels]);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, api, { pooledGradient, poolingType, windows });
  if (product(shape) === 0) return debug.addOutput(graph.addVariable(type, shape, debug).dimRoll(last, 1));

  const gradient = pooledGradient.dimRoll(1, last);
  const seen = forward && { input: forward.input.dimRoll(1, last), pooled: forward.pooled.dimRoll(1, last) };
  const blockShape = planPooling(graph.getTarget(), {
    poolingType,
    type,
    windows: windows.map((window, axis) => ({ ...oppositeWindow(window), outputs: field[axis] })),
    shape: gradient.shape(),
    // A run of one channel would leave the vectors' other lanes idle.
    channelRun: Math.max(gradient.numElements() > 0 ? channelRun(gradient) : 1, Math.min(channels, 4)),
  });
  const grid = addBlockGrid(graph, type, shape, blockShape, debug);
  const tileOf = TileBalancer.of(graph).claimBeside(seen?.input ?? gradient, grid.numBlocks);
  const computeSet = graph.addComputeSet(debug);
  const none = gradient.slice(0, 0);
  for (const [i, { begin, end, sizes, storage }] of grid.blocks().entries()) {
    const { from, to, geometry } = outputsOver(windows, begin, end);
    const fields = {
      in: seen?.input.slice(begin, end) ?? none,
      pooled: seen?.pooled.slice(from, to) ?? none,
      gradient: gradient.slice(from, to),
      out: storage,
      planes: sizes[0],
      geometry,
    };
    const vertexType = gradientVertex({ poolingType, type, windows, channels: sizes[last] });
    addVertexAt(graph, computeSet, vertexType, fields, tileOf(i), storage);
  }
  addWholeForm([computeSet], () =>
    wholeGradient(
      { poolingType, type, windows, channels },
      windows,
      { gradient, forward: seen },
      grid.tensor,
    ),
  );
  prog.add(new Execute(computeSet, debug));
  return debug.addOutput(grid.tensor.dimRoll(last, 1));
}

/** Each window's gradient, divided by the number of its elements that equal its maximum. */
function sharedAmongTies(
  graph: Graph,
  windows: readonly Window[],
  { input, pooled }: PoolForward,
  gradient: Tensor,
  prog: Sequence,
  debug: DebugContextLike | undefined,
): Tensor {
  const { _1, _2, Cast, Const, Divide, Equal, Max } = expr;
  const operands = [
    windowView(graph, input, windows, Number.NaN),
    pooled.reshape([...pooled.shape(), ...windows.map(() => 1)]),
  ];
  const ties = map(graph, Cast(Equal(_1, _2), HALF), operands, prog, debug);
  const counts = reduce(
    graph,
    ties,
    FLOAT,
    range(ties.rank()).slice(pooled.rank()),
    Operation.ADD,
    prog,
    debug,
  );
  const share = Divide(Cast(_1, FLOAT), Max(_2, Const(1)));
  return map(graph, Cast(share, gradient.elementType()), [gradient, counts], prog, debug);
}

type PoolTail = [prog: Sequence, debugContext?: DebugContextLike, options?: PoolOptions];

/** The gradient of `pool`'s input. Each tie in a maximum gets the whole gradient, or with `useScaledGradient` a share. */
export function poolInputGradient(
  graph: Graph,
  params: PoolParams,
  input: Tensor,
  pooled: Tensor,
  pooledGradient: Tensor,
  useScaledGradient: boolean,
  ...tail: PoolTail
): Tensor;
/** The same for `AVG` and `SUM`, which need no activations. `fwdChansPerGroup` is PopLibs' hint for the layout, and changes nothing. */
export function poolInputGradient(
  graph: Graph,
  params: PoolParams,
  fwdChansPerGroup: number,
  pooledGradient: Tensor,
  ...tail: PoolTail
): Tensor;
export function poolInputGradient(graph: Graph, params: PoolParams, ...rest: unknown[]): Tensor {
  const api = "poolInputGradient";
  const forward =
    rest[0] instanceof Tensor ? { input: rest.shift() as Tensor, pooled: rest.shift() as Tensor } : undefined;
  if (!forward) checkInteger(`${api}'s fwdChansPerGroup`, rest.shift(), 0, MAX_ELEMENTS);
  const pooledGradient = rest.shift() as Tensor;
  const useScaledGradient = forward ? (rest.shift() as boolean) : false;
  const [prog, debugContext, options] = rest as PoolTail;
  checkCall(api, graph, { ...forward, pooledGradient }, prog);
  checkFlags(api, { useScaledGradient });
  checkPoolSettings(api, params, options);
  checkFloats(api, { pooledGradient });
  const { poolingType, inputFieldShape: field } = params;
  for (const [name, t] of Object.entries({ ...forward, pooledGradient }))
    checkPoolOperand(api, name, t, params, name === "input" ? field : params.getOutputFieldShape());
  const isMax = poolingType === PoolingType.MAX;
  if (isMax && !forward)
    throw new PoplarError(
      "invalid-argument",
      `${api}: MAX needs the forward input and output, in place of fwdChansPerGroup.`,
    );
  const windows = params.windows();
  const seen = isMax ? forward : undefined;
  const gradient =
    seen && useScaledGradient && pooledGradient.numElements() > 0
      ? sharedAmongTies(graph, windows, seen, pooledGradient, prog, debugContext)
      : pooledGradient;
  return poolWindowsGradient(graph, poolingType, windows, field, gradient, seen, prog, debugContext);
}
