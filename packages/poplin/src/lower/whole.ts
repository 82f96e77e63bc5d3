/** A product's whole form: gather densely, run one kernel over packed weights, and scatter. */

import { concat, HALF, QUARTER, type Tensor } from "@emu/poplar";
import { ceilDiv, product, roundUp, type Span, spansOf } from "@emu/poplar/internal";
import type { WholeConnection, WholeVertex } from "@emu/poplar/internal/kernel";
import { lanesOf } from "../kernels/lanes.js";
import { productKernel } from "../kernels/whole-product.js";
import { MAX_ROWS } from "../kernels/whole-sums.js";
import { widenKernel } from "../kernels/widen.js";
import type { Plan } from "../plan/plan.js";
import { isDepthwise, tapCount } from "../plan/problem.js";
import { axisWork, type Series } from "./axis-work.js";
import { select } from "./block-inputs.js";
import type { Operands } from "./lower.js";
import { workListOf } from "./work-list.js";

/** The first of these that holds all the channels of a group, or else the last. */
const PANEL_WIDTHS = [4, 8, 16];
/** A vertex goes over its pixels' inputs once for each panel, so they should stay in the host's second cache. */
const BLOCK = { bytes: 2 ** 17, leastPixels: 60, mostPixels: 1024 };
/** A vertex widens each panel of narrow weights for itself, which takes this many pixels to repay. */
const LEAST_PIXELS_TO_WIDEN = 256;
/** For threads to share, a product is cut into this many vertices, if each then has this many multiply-adds. */
const SHARING = { vertices: 32, work: 2 ** 18 };
const WIDENED_PER_VERTEX = 2 ** 14;
/** Work lists count bytes in 31 bits. */
const MAX_ELEMENTS = 2 ** 28;

/** From [rows, groups, chans] to [panels, rows, width]. A group's last panel is filled up with its last channel. */
function packed(weights: Tensor, width: number): Tensor {
  const [rows, groups, chans] = weights.shape();
  const spare = roundUp(chans, width) - chans;
  const filled =
    spare > 0 ? concat([weights, weights.slice(chans - 1, chans, 2).broadcast(spare, 2)], 2) : weights;
  return filled.reshape([rows, (groups * (chans + spare)) / width, width]).dimShuffle([1, 0, 2]);
}

/** Spans that cover `length`, each of at most `most`, and as even as multiples of `grain` allow. */
function evenParts(length: number, most: number, grain = 1): Span[] {
  return spansOf(length, roundUp(ceilDiv(length, ceilDiv(length, most)), grain));
}

/** The input as whole lanes, and the vertices that make it so. */
function widenedInput(input: Tensor): { lanes: WholeConnection; vertices: WholeVertex[] } {
  const type = input.elementType();
  const lanes = { type: lanesOf(type).type, length: input.numElements() };
  if (type.size === lanes.type.size) return { lanes: input, vertices: [] };
  const vertices = evenParts(lanes.length, WIDENED_PER_VERTEX, 16).map(([begin, end]) => ({
    type: widenKernel(type),
    fields: { in: { of: input, begin, length: end - begin }, out: { of: lanes, begin, length: end - begin } },
  }));
  return { lanes, vertices };
}

/** None for the few products that are left to the tiles: of quarters or 64 bits, or with nothing to sum. */
export function wholeProduct(plan: Plan, operands: Operands, out: Tensor): WholeVertex[] {
  const { problem } = plan;
  const { types, inChans } = problem;
  const axes = problem.axes.map((axis) => axisWork(axis, 0, axis.outputSize));
  const inputLength = product(axes.map(({ window }) => window.count)) * problem.groups * inChans;
  const depthwise = isDepthwise(problem);
  const [groups, outChans] = depthwise ? [1, problem.groups] : [problem.groups, problem.outChans];
  const width = PANEL_WIDTHS.find((each) => each >= outChans) ?? (PANEL_WIDTHS.at(-1) as number);
  const panels = groups * ceilDiv(outChans, width);
  const panelLength = tapCount(problem) * inChans * width;
  const lengths = [inputLength, panels * panelLength, out.numElements()];
  if (
    types.input === QUARTER ||
    types.input.size > 4 ||
    lengths.some((length) => length === 0 || length > MAX_ELEMENTS)
  )
    return [];

  const all = (count: number): Series => ({ first: 0, step: 1, count });
  const input = widenedInput(
    select(operands.input, [...axes.map(({ window }) => window), all(problem.groups), all(inChans)]),
  );
  const isOneChunk = plan.ways * plan.steps === 1;
  const { words } = workListOf(axes, {
    ...{ groups: problem.groups, inChans, outChans: problem.outChans, laneBytes: 4, depthwise },
    ...{ singleTaps: depthwise || !isOneChunk, weightsWidth: width },
  });
  const none = new Int32Array(0);
  const [least, most] = operands.clamp ?? [-Infinity, Infinity];
  const shared = {
    in: input.lanes,
    weights: packed(operands.weights.reshape([panelLength / width, groups, outChans]), width),
    out,
    workList: Int32Array.from(words),
    bias: operands.bias ?? none,
    residual: operands.residual ?? none,
    ...{ least, most, panelLength, inChans, outChans, ways: plan.ways },
    // One chunk goes on through a run of taps.
    chunk: isOneChunk ? panelLength / width : plan.chunk,
  };
  const type = productKernel({
    types,
    width,
    depthwise,
    roundsPartials: !isOneChunk && types.partials === HALF,
  });

  const pixels = out.numElements() / (groups * outChans);
  const fitting = Math.floor((BLOCK.bytes * pixels) / (4 * inputLength));
  const leastPixels = input.vertices.length > 0 ? LEAST_PIXELS_TO_WIDEN : BLOCK.leastPixels;
  const blocks = evenParts(pixels, Math.min(BLOCK.mostPixels, Math.max(leastPixels, fitting)), MAX_ROWS);
  const wanted = Math.min(SHARING.vertices, ceilDiv(pixels * panels * panelLength, SHARING.work));
  const columns = evenParts(panels, ceilDiv(panels, ceilDiv(wanted, blocks.length)));
  const vertices = blocks.flatMap(([firstPixel, endPixel]) =>
    columns.map(([firstPanel, endPanel]) => ({
      type,
      fields: { ...shared, firstPixel, endPixel, firstPanel, endPanel },
    })),
  );
  return [...input.vertices, ...vertices];
}
