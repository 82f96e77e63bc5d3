import type { Graph, Tensor } from "@emu/poplar";
import { rowMajorStrides, sum } from "@emu/poplar/internal";
import { viewRegion } from "@emu/poplar/internal/layout";
import { pad } from "@emu/popops";
import { spanOf, type Window } from "./params.js";

/** [batch, channels, ...outputs, ...kernel]: each window's elements, with `outside` where it leaves the input. */
export function windowView(graph: Graph, t: Tensor, windows: readonly Window[], outside: number): Tensor {
  const before = (w: Window): number => Math.max(0, -w.start);
  const beyond = (w: Window, axis: number): number =>
    Math.max(0, w.start + (w.outputs - 1) * w.stride + spanOf(w) - t.dim(axis + 2));
  const padded = pad(graph, t, [0, 0, ...windows.map(before)], [0, 0, ...windows.map(beyond)], outside);
  const [batch, channel, ...field] = rowMajorStrides(padded.shape());
  return viewRegion(padded, {
    offset: sum(windows.map((w, i) => field[i] * Math.max(0, w.start))),
    sizes: [t.dim(0), t.dim(1), ...windows.map((w) => w.outputs), ...windows.map((w) => w.size)],
    strides: [
      batch,
      channel,
      ...windows.map((w, i) => field[i] * w.stride),
      ...windows.map((w, i) => field[i] * w.dilation),
    ],
  });
}
