/** Where an operation's vertices go, when its caller runs the compute set. */
import type { ComputeSet, Graph, Sequence, Tensor } from "@emu/poplar";
import { checkInteger } from "@emu/poplar/internal";
import { checkCall, checkTensors } from "@emu/poputil/internal";

/** A compute set that already exists, and perhaps the one tile that is to do the work. */
export class Placement {
  /** In the top-level graph. Without it, each element is computed on the tile that holds it. */
  readonly tile: number | undefined;

  constructor(
    api: string,
    graph: Graph,
    readonly computeSet: ComputeSet,
    tile?: number,
  ) {
    checkTensors(api, graph, {});
    checkComputeSet(api, graph, computeSet);
    if (tile === undefined) return;
    checkInteger(`${api}'s tile`, tile, 0, graph.getTarget().getNumTiles() - 1, "invalid-tile");
    this.tile = graph.getTopLevelTiles()?.[tile] ?? tile;
  }
}

/** A sequence gets a new compute set as its next step. */
export type Destination = Sequence | Placement;

export function checkComputeSet(api: string, graph: Graph, computeSet: unknown): void {
  graph.ownComputeSet(`${api}'s compute set`, computeSet);
}

/** `checkCall`, for either kind of destination. */
export function checkDestination(
  api: string,
  graph: Graph,
  tensors: Readonly<Record<string, Tensor>>,
  prog: Destination,
): void {
  if (prog instanceof Placement) checkTensors(api, graph, tensors);
  else checkCall(api, graph, tensors, prog);
}
