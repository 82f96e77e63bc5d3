import { type Graph, PoplarError, type Tensor } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { boxLength, UNMAPPED } from "@emu/poplar/internal/layout";
import { type TileBox, tileBoxesOf } from "@emu/poputil/internal";

/** The units of work of an element-wise operation. Tiles are the top-level graph's, since the output may be anywhere. */
export function outputBoxes(api: string, graph: Graph, output: Tensor): TileBox[] {
  const boxes = tileBoxesOf(graph.getTopLevelGraph(), output);
  if (boxes[0]?.tile !== UNMAPPED) return boxes;
  throw new PoplarError(
    "unmapped",
    `${api} computes on the tiles that hold its output, but ${output} ${show(output.getDebugStr())} is not all mapped. Call setTileMapping first.`,
  );
}

/** The most elements that a tile has of some boxes in order of tile, with `extra` for each box. */
export function heaviestLoad(boxes: readonly TileBox[], extra: number): number {
  let most = 0;
  for (let i = 0, load = 0, last = UNMAPPED; i < boxes.length; i++) {
    const { tile, box } = boxes[i];
    load = (tile === last ? load : 0) + boxLength(box) + extra;
    most = Math.max(most, load);
    last = tile;
  }
  return most;
}
