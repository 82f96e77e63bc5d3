/** Decides where the result of an element-wise operation lies. */
import type { DebugInfo, Graph, Tensor, Type } from "@emu/poplar";
import { ceilDiv, largest, product, range, rowMajorStrides, sameShape, sum } from "@emu/poplar/internal";
import { boxLength, linearDefaults, matchLayout } from "@emu/poplar/internal/layout";
import { mapOnNextTiles } from "@emu/poputil/internal";
import { liesOn, type Piece, piecesOf } from "./pieces.js";

/** A layout is not copied if its fullest tile holds more than this many elements and this many even shares. */
const TOLERATED_ELEMENTS = 4096;
const TOLERATED_SHARES = 8;
/** What starting on a piece costs, in elements. */
const PIECE_COST = 8;
/** A later input must cost less than this share of an earlier one's cost to be preferred. */
const CLEARLY_BETTER = 0.8;

/** The work of the busiest tile, in elements. */
function costOf(pieces: readonly Piece[]): number {
  let most = 0;
  let load = 0;
  for (const [i, { tile, box }] of pieces.entries()) {
    load = (tile === pieces[i - 1]?.tile ? load : 0) + boxLength(box) + PIECE_COST;
    most = Math.max(most, load);
  }
  return most;
}

/** A clone of scattered parts of variables is row-major, which would cut short runs into a piece each. */
function clonesWell({ view }: Tensor, pieces: readonly Piece[]): boolean {
  if (view.kind === "run" || (view.kind === "strided" && view.source.kind === "run")) return true;
  const variables = [...new Set(pieces.map((piece) => piece.variable))];
  if (sum(variables.map((variable) => variable.numElements)) === view.length) return true;
  return pieces.every(
    ({ box: { dims } }) => dims.length < 2 || (dims[0].to === 1 && dims[0].size >= PIECE_COST),
  );
}

/** The axis of `shape` along which most of `pieces` run in memory. */
function innermostAxis(shape: readonly number[], pieces: readonly Piece[]): number {
  const strides = rowMajorStrides(shape);
  const weights = shape.map(() => 0);
  for (const { box } of pieces) {
    const step = Math.abs(box.dims[0]?.to ?? 1);
    const axis = strides.findIndex((stride) => stride <= step);
    if (axis >= 0) weights[axis] += boxLength(box);
  }
  return weights.lastIndexOf(largest(weights));
}

/** Spread evenly, with `axis` innermost, and in whole rows of it where a tile holds several. */
function evenTensor(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  axis: number,
  debug: DebugInfo,
): Tensor {
  const order = shape.length === 0 ? [] : [...range(shape.length).filter((other) => other !== axis), axis];
  const stored = graph.addVariable(
    type,
    order.map((other) => shape[other]),
    debug,
  );
  const target = graph.getTarget();
  const { grainSize } = linearDefaults(target, type);
  const row = shape[axis] ?? 1;
  const inRows = row > grainSize && row * TOLERATED_SHARES <= product(shape) / target.getNumTiles();
  mapOnNextTiles(graph, stored, inRows ? row : grainSize);
  return stored.dimShuffle(range(shape.length).map((other) => order.indexOf(other)));
}

/** A new tensor, laid out like the best of the `inputs` that have its shape, or evenly if none will do. */
export function createOutput(
  graph: Graph,
  type: Type,
  shape: readonly number[],
  inputs: readonly Tensor[],
  debug: DebugInfo,
): Tensor {
  const size = product(shape);
  const whole = inputs.filter((input) => sameShape(input.shape(), shape));
  const candidates = whole
    .filter((input, i) => !whole.slice(0, i).some((earlier) => matchLayout(earlier.view, input.view)))
    .map((input) => ({ input, pieces: piecesOf(input) }));
  let best: Tensor | undefined;
  let bound = Math.max(TOLERATED_ELEMENTS, TOLERATED_SHARES * ceilDiv(size, graph.getTarget().getNumTiles()));
  for (const { input, pieces } of candidates) {
    const cost = costOf(pieces);
    if (
      cost > bound ||
      !liesOn(graph, input, pieces) ||
      !clonesWell(input, pieces) ||
      input.containsAliases()
    )
      continue;
    best = input;
    bound = cost * CLEARLY_BETTER;
  }
  if (best) return graph.clone(type, best, debug);
  return evenTensor(graph, type, shape, innermostAxis(shape, candidates[0]?.pieces ?? []), debug);
}
