import { type Graph, PoplarError, type Tensor } from "@emu/poplar";
import { show } from "@emu/poplar/internal";
import { UNMAPPED } from "@emu/poplar/internal/layout";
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
