/** Lends the work of a costly formula to other tiles, where that saves more cycles than its exchange takes. */
import type { Graph, Tensor } from "@emu/poplar";
import { ceilDiv, NUM_WORKERS, range, roundUp, sum } from "@emu/poplar/internal";
import { type Box, boxLength, ExchangeEstimate, makeBox } from "@emu/poplar/internal/layout";
import { TileBalancer, type TileBox } from "@emu/poputil/internal";
import { vertexCycles } from "../formula/cost.js";
import { heaviestLoad } from "./output-boxes.js";

/** Each tile that helps gains a vertex and code, so work is spread further only to take this share of the cycles. */
const CLEARLY_FASTER = 0.8;

/** Visits the boxes that hold the elements of `box` from `begin` up to `end`, counting its first dim fastest. */
function sliceBox(box: Box, begin: number, end: number, visit: (box: Box) => void): void {
  const outer = box.dims.at(-1);
  if (!outer) {
    visit(box);
    return;
  }
  const dims = box.dims.slice(0, -1);
  const length = boxLength(box) / outer.size;
  for (let at = begin; at < end; ) {
    const row = Math.floor(at / length);
    const [from, to] = [box.from + row * outer.from, box.to + row * outer.to];
    const size = at % length === 0 ? Math.floor((end - at) / length) : 0;
    const next = size > 0 ? at + size * length : Math.min(end, (row + 1) * length);
    if (size > 0) visit(makeBox(from, to, [...dims, { ...outer, size }]));
    else sliceBox({ from, to, dims }, at - row * length, next - row * length, visit);
    at = next;
  }
}

/** The most elements that a tile should compute, when the fullest has `load` and none need have more than `even`. */
function chooseShare(
  graph: Graph,
  cycles: number,
  edges: readonly Tensor[],
  load: number,
  even: number,
): number {
  const exchange = ExchangeEstimate.of(graph.getTarget());
  const bytes = sum(edges.map((edge) => edge.elementType().size));
  const least = roundUp(even, NUM_WORKERS);
  let best = { share: load, cycles: vertexCycles(cycles, load) };
  for (let share = load; share > least; ) {
    share = Math.max(least, roundUp(share >> 1, NUM_WORKERS));
    const lending = exchange.transferCycles((load - share) * bytes, ceilDiv(load, share) * edges.length);
    const total = vertexCycles(cycles, share) + 2 * exchange.stepCycles + lending;
    if (total < best.cycles * CLEARLY_FASTER) best = { share, cycles: total };
  }
  return best.share;
}

/** Each tile keeps `share` of its elements, and the rest go to `helpers` that have fewer, in turn. */
function lend(
  boxes: readonly TileBox[],
  loads: ReadonlyMap<number, number>,
  share: number,
  helpers: readonly number[],
): TileBox[] {
  const dealt: TileBox[] = [];
  const given = new Map([...loads].map(([tile, load]) => [tile, load > share ? 0 : load]));
  const roomOn = (tile: number): number => share - (given.get(tile) ?? 0);
  const free = helpers.filter((tile) => (loads.get(tile) ?? 0) < share).reverse();
  for (const whole of boxes) {
    const length = boxLength(whole.box);
    if ((loads.get(whole.tile) ?? 0) <= share) dealt.push(whole);
    else
      for (let at = 0; at < length; ) {
        if (roomOn(free[free.length - 1]) === 0) free.pop();
        const tile = roomOn(whole.tile) > 0 ? whole.tile : free[free.length - 1];
        const count = Math.min(length - at, roomOn(tile));
        sliceBox(whole.box, at, at + count, (box) => dealt.push({ ...whole, tile, box }));
        given.set(tile, share - roomOn(tile) + count);
        at += count;
      }
  }
  return dealt;
}

/** `boxes` are in order of tile. */
function splitByIPU(boxes: readonly TileBox[], perIPU: number): TileBox[][] {
  const split: TileBox[][] = [];
  for (let begin = 0, end = 0; begin < boxes.length; begin = end) {
    const limit = roundUp(boxes[begin].tile + 1, perIPU);
    while (end < boxes.length && boxes[end].tile < limit) end++;
    split.push(boxes.slice(begin, end));
  }
  return split;
}

/**
 * An output's `boxes`, cut and given the tiles that should compute them at `cycles` for each element. The output stays
 * where it is, and work stays on its IPU and within `graph`. `edges` are the output and the inputs that vary.
 */
export function spreadByCost(
  graph: Graph,
  boxes: readonly TileBox[],
  cycles: number,
  edges: readonly Tensor[],
): readonly TileBox[] {
  const perIPU = graph.getTopLevelGraph().getTarget().getTilesPerIPU();
  const ipuOf = (tile: number): number => Math.floor(tile / perIPU);
  const spread = splitByIPU(boxes, perIPU).map((held) => {
    const load = heaviestLoad(held, 0);
    // Most formulas would gain nothing from any number of tiles.
    if (chooseShare(graph, cycles, edges, load, 1) === load) return held;
    const ipu = ipuOf(held[0].tile);
    const loads = new Map<number, number>();
    for (const { tile, box } of held) loads.set(tile, (loads.get(tile) ?? 0) + boxLength(box));
    const topLevel = (tile: number): number => graph.getTopLevelTiles()?.[tile] ?? tile;
    const tiles = range(graph.getTarget().getNumTiles()).filter((tile) => ipuOf(topLevel(tile)) === ipu);
    if (tiles.length === 0) return held;
    const share = chooseShare(graph, cycles, edges, load, ceilDiv(sum([...loads.values()]), tiles.length));
    if (share === load) return held;
    const helpers = TileBalancer.of(graph).emptiestFirst(tiles).map(topLevel);
    return lend(held, loads, share, helpers).sort((a, b) => a.tile - b.tile);
  });
  return spread.length === 1 ? spread[0] : spread.flat();
}
