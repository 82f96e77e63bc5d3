/** Chooses the block of outputs that each tile pools. */
import type { Target, Type } from "@emu/poplar";
import { ceilDiv, product } from "@emu/poplar/internal";
import { ExchangeEstimate } from "@emu/poplar/internal/layout";
import { blockSizes } from "@emu/poputil/internal";
import { type PoolingType, spanOf, type Window } from "./params.js";
import { poolCycles } from "./vertex.js";

const MIN_BLOCK_OUTPUTS = 32;
/** A block that reads this many is worth a tile, however few it writes. */
const AMPLE_BLOCK_INPUTS = 4096;
/** Channels are dealt in whole vectors. */
const CHANNEL_GRAIN = 4;

export interface PoolProblem {
  readonly poolingType: PoolingType;
  readonly type: Type;
  readonly windows: readonly Window[];
  /** The input: [planes, ...field, channels]. */
  readonly shape: readonly number[];
  /** How many of an input pixel's channels lie together in memory. */
  readonly channelRun: number;
}

function channelCandidates(channels: number, run: number): number[] {
  const sizes = [channels];
  for (let size = run; size < channels; size *= 2) if (size >= CHANNEL_GRAIN) sizes.push(size);
  for (let size = run / 2; size % CHANNEL_GRAIN === 0; size /= 2) sizes.push(size);
  return sizes;
}

/** The block, as [planes, ...field, channels], that takes the fewest cycles to fetch and pool. */
export function planPooling(target: Target, problem: PoolProblem): number[] {
  const tiles = target.getNumTiles();
  const exchange = ExchangeEstimate.of(target);
  const { type, windows, shape, channelRun } = problem;
  const planes = shape[0];
  const allChannels = shape[shape.length - 1];
  let best = { cycles: Infinity, block: shape as number[] };

  const consider = (field: number[], channels: number, parts: number): void => {
    const inputs = windows.map((w, axis) =>
      Math.min(shape[axis + 1], (field[axis] - 1) * w.stride + spanOf(w)),
    );
    const least = Math.min(
      ceilDiv(MIN_BLOCK_OUTPUTS, product(field) * channels),
      ceilDiv(AMPLE_BLOCK_INPUTS, Math.max(1, product(inputs) * channels)),
    );
    const depth = Math.min(planes, Math.max(least, ceilDiv(planes, Math.max(1, Math.floor(tiles / parts)))));
    const pixels = depth * product(inputs);
    const rows = depth * product(inputs.slice(0, -1));
    const runs =
      channels % channelRun === 0 ? rows * (channels / channelRun) : pixels * ceilDiv(channels, channelRun);
    const outputs = depth * product(field) * channels;
    const each =
      exchange.transferCycles(pixels * channels * type.size, runs) +
      poolCycles(problem, Math.max(outputs, MIN_BLOCK_OUTPUTS), depth * product(field.slice(0, -1)));
    const cycles = each * ceilDiv(parts * ceilDiv(planes, depth), tiles);
    if (cycles < best.cycles) best = { cycles, block: [depth, ...field, channels] };
  };
  const search = (field: number[], channels: number, parts: number): void => {
    if (field.length === windows.length) {
      consider(field, channels, parts);
      return;
    }
    const { outputs } = windows[field.length];
    for (const size of blockSizes(outputs, tiles / parts))
      search([...field, size], channels, parts * ceilDiv(outputs, size));
  };
  for (const channels of channelCandidates(allChannels, channelRun))
    search([], channels, ceilDiv(allChannels, channels));
  return best.block;
}
