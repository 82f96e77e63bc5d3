/** Finds the plan with the fewest estimated cycles whose temporary data fits a budget. */
import type { Target } from "@emu/poplar";
import { ceilDiv, product, roundUp } from "@emu/poplar/internal";
import { ExchangeEstimate } from "@emu/poplar/internal/layout";
import { blockSizes } from "@emu/poputil/internal";
import { epilogueCycles, multiplierOf, partialCycles, reduceCycles } from "./cycles.js";
import { CHANNEL_GRAIN, type Plan, rowsOf, shareOf } from "./plan.js";
import { type Axis, isDepthwise, outputShape, type Problem, tapCount } from "./problem.js";

/** Every step has vertices of its own, so past this many a plan costs more memory than it saves. */
const MAX_SERIAL_STEPS = 64;
/** For the same reason, each further step must save this share of the cycles. */
const STEP_PENALTY = 0.002;
const MIN_BUDGET = 1024;
/** Of the memory that is left on average. Tiles are not filled evenly, and they hold code too. */
const USABLE_SHARE = 0.8;
/** Of the memory that a product's own tensors leave, the least that is taken to be free of others'. */
const LEAST_SHARE = 0.75;
/** The spacing of `blockSizes` that leaves none out. */
const EVERY_SIZE = 1;

/** One way to cut the pixels. */
interface PixelCut {
  readonly sizes: readonly number[];
  readonly count: number;
  readonly pixels: number;
  /** The input pixels that a block reads, and the rows that they lie in. */
  readonly window: number;
  readonly rows: number;
}

type Choice = Omit<Plan, "key">;

function windowOf(axis: Axis, outputs: number): number {
  if (axis.kernelSize === 1 && axis.inputDilation === 1) return outputs;
  const span = (outputs - 1) * axis.stride + (axis.kernelSize - 1) * axis.kernelDilation + 1;
  return Math.max(0, Math.min(axis.inputSize, ceilDiv(span, axis.inputDilation)));
}

/** The cuts that no cut into fewer blocks matches; the finest first. Of equals, that with the longest rows stays. */
function pixelCuts(axes: readonly Axis[], limit: number): PixelCut[] {
  let cuts: PixelCut[] = [{ sizes: [], count: 1, pixels: 1, window: 1, rows: 1 }];
  for (const axis of axes) {
    const all = cuts.flatMap((cut) =>
      blockSizes(axis.outputSize, limit / cut.count, 1, EVERY_SIZE).map((size) => ({
        sizes: [...cut.sizes, size],
        count: cut.count * ceilDiv(axis.outputSize, size),
        pixels: cut.pixels * size,
        window: cut.window * windowOf(axis, size),
        rows: cut.window,
      })),
    );
    all.sort((a, b) => a.count - b.count || a.pixels - b.pixels || a.window - b.window || a.rows - b.rows);
    let [pixels, window] = [Infinity, Infinity];
    cuts = all.filter((cut) => {
      const improves = cut.pixels < pixels || cut.window < window;
      pixels = Math.min(pixels, cut.pixels);
      window = Math.min(window, cut.window);
      return improves;
    });
  }
  return cuts.reverse();
}

function scoreOf(cycles: number, serialSteps: number): number {
  return cycles * (1 + STEP_PENALTY * (serialSteps - 1));
}

/** The best plan of at most `maxRounds` rounds, if any fits. */
function searchRounds(
  target: Target,
  problem: Problem,
  budget: number,
  maxRounds: number,
): Choice | undefined {
  const { types, axes, inChans } = problem;
  const numTiles = target.getNumTiles();
  const limit = numTiles * maxRounds;
  const multiplier = multiplierOf(target, types);
  const exchange = ExchangeEstimate.of(target);
  const taps = tapCount(problem);
  const density = 1 / product(axes.map((axis) => Math.min(axis.inputDilation, Math.max(1, axis.kernelSize))));
  // A huge kernel fits only with a few channels at a time.
  const grain = taps * CHANNEL_GRAIN ** 2 * types.input.size > budget / 2 ? 1 : CHANNEL_GRAIN;
  const groupSizes = blockSizes(problem.groups, limit, isDepthwise(problem) ? grain : 1, EVERY_SIZE);
  const outSizes = blockSizes(problem.outChans, limit, grain, EVERY_SIZE).reverse();
  const inSizes = blockSizes(inChans, numTiles, grain, EVERY_SIZE).reverse();
  let best: Choice | undefined;
  let fewest = Infinity;

  const tryBlock = (cut: PixelCut, groups: number, outChans: number, blocks: number): void => {
    const width = groups * outChans;
    const inputBytes = cut.window * groups * types.input.size;
    const weightBytes = taps * width * types.input.size;
    const rows = rowsOf(cut.sizes);
    const sums = (chans: number): number =>
      partialCycles(multiplier, cut.pixels * density, rows, taps, groups, chans, outChans);
    // Two neighbouring blocks are on tiles that share a bus, and differ in their output channels if they can.
    const pairsInput = ceilDiv(problem.outChans, outChans) % 2 === 0;
    const pairsWeights = blocks === cut.count && blocks % 2 === 0;
    for (const perWay of inSizes) {
      const ways = Math.max(1, ceilDiv(inChans, perWay));
      if (blocks * ways > limit) continue;
      const blocksPerRound = Math.floor(numTiles / ways);
      const rounds = ceilDiv(blocks, blocksPerRound);
      const whole = sums(perWay);
      if (whole * ceilDiv(blocks, numTiles) >= fewest) return;

      const share = shareOf(cut.pixels, width, ways);
      const reducedBytes = ways > 1 ? ways * share * types.partials.size : 0;
      // The reduction's buffer could take the operands' place, but often misses it by a few bytes.
      const sumBytes = cut.pixels * width * types.partials.size + reducedBytes;
      const chanBytes = inputBytes + weightBytes;
      let [chunk, steps] = [perWay, 1];
      if (perWay * chanBytes + (ways > 1 ? sumBytes : 0) > budget) {
        const most = Math.floor((budget - sumBytes) / chanBytes / grain) * grain;
        if (!(most > 0)) continue;
        chunk = roundUp(ceilDiv(perWay, ceilDiv(perWay, most)), grain);
        steps = ceilDiv(ceilDiv(inChans, chunk), ways);
      }
      const reduces = ways * steps > 1;
      const bytes = chunk * chanBytes + (reduces ? sumBytes : 0);
      if (bytes > budget || rounds * steps > MAX_SERIAL_STEPS) continue;

      // Weights that only one tile needs are created there. Each row of a window is a message of its own.
      const fetch = exchange.transferCycles(
        chunk * (inputBytes + (cut.count > 1 ? weightBytes : 0)),
        cut.rows,
        rounds > 1 && blocksPerRound % 2 === 1
          ? 0
          : chunk * (pairsInput ? inputBytes : pairsWeights ? weightBytes : 0),
      );
      const compute = steps === 1 ? whole : sums(chunk);
      const reduction = reduces
        ? exchange.stepCycles +
          exchange.transferCycles(reducedBytes, ways) +
          reduceCycles(types.partials, ways, share)
        : 0;
      const adding = epilogueCycles(types.partials, steps - 1, cut.pixels * width);
      const cycles = rounds * (steps * (exchange.stepCycles + fetch + compute) + adding + reduction);
      const score = scoreOf(cycles, rounds * steps);
      if (score >= fewest) continue;
      fewest = score;
      const block = [...cut.sizes, groups, outChans];
      best = {
        problem,
        multiplier,
        block,
        chunk,
        ways,
        steps,
        blocksPerRound,
        rounds,
        numTiles,
        cycles,
        bytes,
      };
    }
  };

  for (const cut of pixelCuts(axes, limit)) {
    for (const groups of groupSizes) {
      const outer = cut.count * Math.max(1, ceilDiv(problem.groups, groups));
      if (outer > limit) break;
      for (const outChans of outSizes) {
        const blocks = outer * Math.max(1, ceilDiv(problem.outChans, outChans));
        if (blocks <= limit) tryBlock(cut, groups, outChans, blocks);
      }
    }
  }
  return best;
}

/** The proportion asked for, unless the problem's own tensors leave less than that. */
function budgetOf(target: Target, problem: Problem, proportion: number): number {
  const { types, axes, groups, inChans, outChans } = problem;
  const operands =
    groups * inChans * (product(axes.map((axis) => axis.inputSize)) + tapCount(problem) * outChans);
  const result = (product(outputShape(problem)) * types.output.size) / target.getNumTiles();
  const free = target.getBytesPerTile() - (operands * types.input.size) / target.getNumTiles() - result;
  // A tensor like the result is often live too, such as a residual or a sum that the result is added to.
  const left = Math.max(free - result, free * LEAST_SHARE);
  const wanted = proportion * target.getBytesPerTile();
  return Math.max(MIN_BUDGET, left > 0 ? Math.min(wanted, left * USABLE_SHARE) : wanted);
}

/** Where nothing fits the budget, it grows until something does. The engine reports what is too big. */
export function search(target: Target, problem: Problem, proportion: number): Choice {
  const score = (choice: Choice | undefined): number =>
    choice ? scoreOf(choice.cycles, choice.rounds * choice.steps) : Infinity;
  const tile = target.getBytesPerTile();
  // Near a tile's size, a large stride could pass over the only plans that fit.
  const grown = (budget: number): number => budget * (budget < tile / 8 ? 2 : budget < tile ? 1.25 : 4);
  for (let budget = budgetOf(target, problem, proportion); ; budget = grown(budget)) {
    let best: Choice | undefined;
    for (let maxRounds = 1; maxRounds <= MAX_SERIAL_STEPS; maxRounds *= 2) {
      const found = searchRounds(target, problem, budget, maxRounds);
      if (best && score(found) >= score(best)) break;
      best = found;
      if (best?.steps === 1 && best.bytes < budget / 2) break;
    }
    if (best) return best;
  }
}
