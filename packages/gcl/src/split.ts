/** Cuts a tensor into a row for each member of a group. No column spans two IPUs. */

import type { DebugContextLike, DebugInfo, Graph, Tensor, Type } from "@emu/poplar";
import { ceilDiv, getOrCreate, mix, range, sum } from "@emu/poplar/internal";
import { boxLength, joinFlat, type Region, viewRegions, viewRun } from "@emu/poplar/internal/layout";
import { regionOf, type TileBox, tileBoxesOf } from "@emu/poputil/internal";
import { ipuPartsOf } from "./ipu-parts.js";
import { spreadOver } from "./layout.js";

/** Columns that are filled row by row. */
interface Columns {
  readonly width: number;
  /** With none, the columns are spread over the IPU. */
  readonly tile?: number;
}

/** One IPU's elements, which with their padding fill each of `columns` in turn. */
interface IpuColumns {
  readonly ipu: number;
  readonly columns: readonly Columns[];
  /** The row-major indices of the elements, in the order in which `of` gives them. */
  readonly regions: readonly Region[];
  of(t: Tensor): Tensor;
}

export class Split {
  /** The length of a row. */
  readonly width: number;
  /** Equal for splits that put each element in the same place. */
  readonly hash: number;

  private constructor(
    private readonly graph: Graph,
    private readonly rows: number,
    private readonly ipus: readonly IpuColumns[],
  ) {
    this.width = sum(ipus.flatMap(({ columns }) => columns.map(({ width }) => width)));
    this.hash = this.width;
    for (const { columns, regions } of ipus) {
      for (const { width } of columns) this.hash = mix(this.hash, width);
      for (const { offset, sizes, strides } of regions)
        this.hash = [offset, ...sizes, ...strides].reduce(mix, this.hash);
    }
  }

  /** Row i has the i-th run of each IPU's elements of `like`, in row-major order. */
  static inOrder(graph: Graph, like: Tensor, rows: number): Split {
    const ipus = ipuPartsOf(graph, like).map(({ ipu, length, regions, of }) => ({
      ipu,
      regions,
      of,
      columns: [{ width: ceilDiv(length, rows) }],
    }));
    return new Split(graph, rows, ipus);
  }

  /**
   * Each tile's elements of `like` are shared among the rows, in the order of memory. A tile fills its last column from
   * the next tile, so only an IPU's last column has padding.
   */
  static byTile(graph: Graph, like: Tensor, rows: number): Split {
    const topLevel = graph.getTopLevelGraph();
    const perIPU = topLevel.getTarget().getTilesPerIPU();
    const byIPU = new Map<number, TileBox[]>();
    for (const box of tileBoxesOf(topLevel, like))
      getOrCreate(byIPU, Math.floor(box.tile / perIPU), () => []).push(box);
    const ipus = Array.from(byIPU, ([ipu, boxes]) => {
      const columns: Columns[] = [];
      for (let i = 0, length = 0, filled = 0; i < boxes.length; i++) {
        const { tile, box } = boxes[i];
        length += boxLength(box);
        const width = ceilDiv(length, rows) - filled;
        if (tile === boxes[i + 1]?.tile || width === 0) continue;
        columns.push({ width, tile });
        filled += width;
      }
      const regions = boxes.map(({ box }) => regionOf(box));
      const of = (t: Tensor): Tensor => viewRegions(t, regions);
      return { ipu, columns, regions, of };
    });
    return new Split(graph, rows, ipus);
  }

  /** A new row, on the tiles of its columns, or on the like tiles of the IPU `home`. */
  addRow(type: Type, debug: DebugContextLike, home?: number): Tensor {
    const row = this.graph.addVariable(type, [this.width], debug);
    const topLevel = this.graph.getTopLevelGraph();
    const perIPU = topLevel.getTarget().getTilesPerIPU();
    let begin = 0;
    for (const { ipu, columns } of this.ipus) {
      for (const { width, tile } of columns) {
        if (tile === undefined) spreadOver(this.graph, home ?? ipu, viewRun(row, begin, width));
        else topLevel.mapRun(row, begin, width, (home ?? ipu) * perIPU + (tile % perIPU));
        begin += width;
      }
    }
    return row;
  }

  /** The rows of `t`, padded with zeros. */
  toRead(t: Tensor, debug: DebugInfo): Tensor {
    const type = t.elementType();
    return this.#rowsOf(t, (length) => this.graph.addConstant(type, [length], 0, debug.child("padding")));
  }

  /** The rows of `t`, padded with elements that nothing reads. */
  toWrite(t: Tensor, debug: DebugInfo): Tensor {
    const type = t.elementType();
    return this.#rowsOf(t, (length) => this.graph.addVariable(type, [length], debug.child("padding")));
  }

  #rowsOf(t: Tensor, addPadding: (length: number) => Tensor): Tensor {
    const { graph, rows } = this;
    const blocks = this.ipus.flatMap(({ ipu, columns, of }) => {
      let flat = of(t);
      const missing = rows * sum(columns.map(({ width }) => width)) - flat.numElements();
      if (missing > 0) {
        const padding = addPadding(missing);
        const { tile } = columns[columns.length - 1];
        if (tile === undefined) spreadOver(graph, ipu, padding);
        else graph.getTopLevelGraph().setTileMapping(padding, tile);
        flat = joinFlat([flat, padding]);
      }
      let end = 0;
      return columns.map(({ width }) => {
        end += rows * width;
        return { flat, begin: end - rows * width, width };
      });
    });
    // Run by run: a block of several rows would be cut very finely wherever `t` has rows of another length.
    const runs = range(rows).flatMap((row) =>
      blocks.map(({ flat, begin, width }) => viewRun(flat, begin + row * width, width)),
    );
    return joinFlat(runs).reshape([rows, this.width]);
  }
}
