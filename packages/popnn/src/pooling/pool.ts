import { type DebugContextLike, Execute, type Graph, type Sequence, type Tensor } from "@emu/poplar";
import {
  checkInstance,
  checkInteger,
  checkShape,
  getOrCreate,
  parseOptions,
  product,
} from "@emu/poplar/internal";
import { addWholeForm } from "@emu/poplar/internal/kernel";
import { forEachBox, VertexFamily, viewRegion, viewRun } from "@emu/poplar/internal/layout";
import { PoplibsOpDebugInfo } from "@emu/poputil";
import {
  addBlockGrid,
  checkCall,
  checkElementType,
  checkTensorShape,
  memoryOrder,
  TileBalancer,
} from "@emu/poputil/internal";
import { blockInputs, wholePool } from "./blocks.js";
import {
  centredWindow,
  checkPoolingType,
  MAX_WINDOW,
  PoolingType,
  PoolParams,
  spanOf,
  type Window,
} from "./params.js";
import { planPooling } from "./plan.js";
import { poolVertex } from "./vertex.js";

/** PopLibs' options. They are accepted and ignored: the plan follows the input's layout, and halves sum in float. */
export interface PoolOptions {
  readonly poolUseIntrospectiveMapping?: boolean | string;
  readonly optimizeForSpeed?: boolean | string;
  readonly useFloatPartialsWhereBeneficial?: boolean | string;
}

/** The part of a tile's memory that one window of one channel may fill. */
const MAX_WINDOW_MEMORY = 1 / 64;

/** How many of the first pixel's channels follow one another in memory. `t` has its channels last. */
export function channelRun(t: Tensor): number {
  let run = 1;
  forEachBox(viewRun(t, 0, t.dim(t.rank() - 1)), (_, box) => {
    if (box.to === 0) run = box.dims.find((dim) => dim.from === 1 && dim.to === 1)?.size ?? 1;
  });
  return run;
}

/** Whether some window may hold nothing but padding. */
function mayBeEmpty(window: Window, length: number): boolean {
  const last = window.start + (window.outputs - 1) * window.stride;
  return window.start + spanOf(window) <= 0 || last >= length || window.dilation > length;
}

/** Pools [planes, ...field, channels] into an output that is not empty. */
function poolBlocks(
  graph: Graph,
  poolingType: PoolingType,
  windows: readonly Window[],
  input: Tensor,
  prog: Sequence,
  debug: PoplibsOpDebugInfo,
): Tensor {
  const type = input.elementType();
  const shape = input.shape();
  const last = shape.length - 1;
  const problem = {
    poolingType,
    type,
    windows,
    shape,
    channelRun: input.numElements() > 0 ? channelRun(input) : 1,
  };
  const outShape = [shape[0], ...windows.map((window) => window.outputs), shape[last]];
  const blockShape = planPooling(graph.getTarget(), problem);
  const grid = addBlockGrid(graph, type, outShape, blockShape, debug);
  const counts =
    poolingType === PoolingType.MAX
      ? windows.some((window, axis) => mayBeEmpty(window, shape[axis + 1]))
      : poolingType === PoolingType.AVG;
  const families = new Map<number, VertexFamily>();
  const tileOf = TileBalancer.of(graph).claimBeside(input, grid.numBlocks);
  const computeSet = graph.addComputeSet(debug);
  for (const [i, block] of blockInputs(windows, shape, blockShape).entries()) {
    const channels = block.sizes[last];
    const family = getOrCreate(
      families,
      channels,
      () => new VertexFamily(graph, computeSet, poolVertex({ poolingType, type, windows, channels, counts })),
    );
    family.connect("in", viewRegion(input, block));
    family.connectRun("out", grid.storage, grid.starts[i], grid.lengths[i]);
    family.set("planes", block.sizes[0]);
    family.set("geometry", block.geometry);
    family.add(tileOf(i));
    graph.mapRun(grid.storage, grid.starts[i], grid.lengths[i], tileOf(i));
  }
  addWholeForm([computeSet], () => wholePool({ poolingType, type, windows, counts }, input, grid.tensor));
  prog.add(new Execute(computeSet, debug));
  return grid.tensor;
}

/** Windows that are too large for a tile are pooled one dimension at a time, which gives the same result. */
function separate(graph: Graph, windows: readonly Window[], input: Tensor): (readonly Window[])[] {
  const lengths = input.shape().slice(2);
  const elements = product(windows.map((window, axis) => Math.min(spanOf(window), lengths[axis])));
  if (elements * input.elementType().size <= MAX_WINDOW_MEMORY * graph.getTarget().getBytesPerTile())
    return [windows];
  return windows.map((_, pass) =>
    windows.map((window, axis) =>
      axis === pass ? window : centredWindow(1, axis < pass ? window.outputs : lengths[axis]),
    ),
  );
}

/** `pool`, with each dimension's windows spelled out. The output's channels are innermost if the input's are. */
export function poolWindows(
  graph: Graph,
  poolingType: PoolingType,
  windows: readonly Window[],
  input: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
): Tensor {
  checkCall("pool", graph, { input }, prog);
  checkPoolingType(poolingType, input.elementType());
  for (const window of windows)
    checkInteger("pool: a dilated kernel's span", spanOf(window), 1, MAX_WINDOW, "limit-exceeded");
  const [batch, channels] = input.shape();
  const outShape = checkShape("pool", [batch, channels, ...windows.map((window) => window.outputs)]);
  const debug = new PoplibsOpDebugInfo(graph, debugContext, "pool", { input, poolingType, windows });
  if (product(outShape) === 0)
    return debug.addOutput(graph.addVariable(input.elementType(), outShape, debug));

  const rank = input.rank();
  const isPlanar = channels === 1 || memoryOrder(input)[rank - 1] !== 1;
  const arranged = isPlanar ? input.flatten(0, 2).expand([rank - 1]) : input.dimRoll(1, rank - 1);
  const pooled = separate(graph, windows, input).reduce(
    (t, pass) => poolBlocks(graph, poolingType, pass, t, prog, debug),
    arranged,
  );
  return debug.addOutput(isPlanar ? pooled.reshape(outShape) : pooled.dimRoll(rank - 1, 1));
}

export function checkPoolSettings(api: string, params: PoolParams, options: PoolOptions | undefined): void {
  checkInstance(`${api}'s params`, params, PoolParams);
  parseOptions(api, options, {}, [
    "poolUseIntrospectiveMapping",
    "optimizeForSpeed",
    "useFloatPartialsWhereBeneficial",
  ]);
}

export function checkPoolOperand(
  api: string,
  name: string,
  t: Tensor,
  params: PoolParams,
  field: readonly number[],
): void {
  checkElementType(api, name, t, [params.dType]);
  const shape = [params.batchSize, params.numChannels, ...field];
  checkTensorShape(api, name, t, shape, "what the params describe");
}

/** Pools `input`, which is [batchSize, numChannels, ...inputFieldShape]. `MAX` passes over NaNs. */
export function pool(
  graph: Graph,
  params: PoolParams,
  input: Tensor,
  prog: Sequence,
  debugContext?: DebugContextLike,
  options?: PoolOptions,
): Tensor {
  checkCall("pool", graph, { input }, prog);
  checkPoolSettings("pool", params, options);
  checkPoolOperand("pool", "input", input, params, params.inputFieldShape);
  return poolWindows(graph, params.poolingType, params.windows(), input, prog, debugContext);
}
