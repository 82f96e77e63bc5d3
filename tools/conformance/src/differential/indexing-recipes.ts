import { range } from "@emu/poplar/internal";
import type { Draft, Recipe } from "./draft.js";

/** A recipe for [N, C, H, W] floats. */
function image(recipe: Recipe): Recipe {
  return (d) => (d.rank === 4 && d.x.type === "float32" ? recipe(d) : undefined);
}

function pair(d: Draft, low: number, high: number): number[] {
  return [d.random.int(low, high), d.random.int(low, high)];
}

/** Operators that index or resample. */
export const INDEXING_RECIPES: Record<string, Recipe> = {
  ScatterND: (d) => {
    const depth = d.random.int(1, d.rank);
    const reduction = d.maybe(d.random.pick(["add", "mul", "max", "min"]), 18);
    const count = reduction ? 4 : 1;
    const indices = d.tensor([count, depth], "int64", -1, Math.min(...d.x.dims.slice(0, depth)) - 1);
    return [[d.x, indices, d.tensor([count, ...d.x.dims.slice(depth)])], { reduction }];
  },
  OneHot: (d) => [
    [d.tensor(d.x.dims, "int64", d.opset >= 11 ? -5 : 0, 5), d.constant([4], "int64", []), d.tensor([2])],
    { axis: d.maybe(d.spell(d.axis(), d.rank + 1)) },
  ],
  EyeLike: (d) => [[d.x], { k: d.maybe(d.random.int(-3, 3)), dtype: d.maybe(d.random.pick([1, 6, 7])) }],
  ReverseSequence: (d) => {
    const time = d.random.int(0, 1);
    if (d.rank < 2) return undefined;
    return [
      [d.x, d.tensor([d.x.dims[1 - time]], "int64", 0, d.x.dims[time])],
      { time_axis: time, batch_axis: 1 - time },
    ];
  },
  Upsample: image((d) => {
    const scales = [1, 1, d.random.pick([1, 1.5, 3]), d.random.pick([2, 2.5])];
    const mode = d.maybe(d.random.pick(["nearest", "linear"]));
    return d.opset < 9
      ? [[d.x], { mode, scales: { floats: scales } }]
      : [[d.x, d.constant(scales, "float32")], { mode }];
  }),
  GridSample: image((d) => [
    [d.x, d.tensor([d.x.dims[0], ...pair(d, 1, 4), 2], "float32", -3, 3)],
    {
      mode: d.maybe(
        d.random.pick(d.opset < 20 ? ["nearest", "bilinear", "bicubic"] : ["nearest", "linear", "cubic"]),
      ),
      padding_mode: d.maybe(d.random.pick(["zeros", "border", "reflection"])),
      align_corners: Math.min(...d.x.dims.slice(2)) > 1 ? d.flag() : undefined,
    },
  ]),
  AffineGrid: (d) => {
    const sizes = range(d.random.int(2, 3)).map(() => d.random.int(2, 4));
    return [
      [d.tensor([2, sizes.length, sizes.length + 1]), d.ints([2, 1, ...sizes])],
      { align_corners: d.flag() },
    ];
  },
  MaxRoiPool: image((d) => {
    const count = d.random.int(1, 3);
    const regions = range(count).flatMap(() => [
      d.random.int(0, d.x.dims[0] - 1),
      ...[-2, -2, 1, 1].map((low) => d.random.int(2 * low, 2 * low + 12) / 2),
    ]);
    return [
      [d.x, d.constant(regions, "float32", [count, 5], d.random.chance())],
      { pooled_shape: pair(d, 1, 4), spatial_scale: d.float(0.5, 1.5) },
    ];
  }),
  RoiAlign: image((d) => {
    const corners = range(3).flatMap(() => [-3, -3, 3, 3].map((low) => d.random.real(low, low + 6)));
    return [
      [d.x, d.constant(corners, "float32", [3, 4], true), d.tensor([3], "int64", 0, d.x.dims[0] - 1)],
      {
        mode: d.maybe(d.random.pick(["avg", "max"])),
        coordinate_transformation_mode:
          d.opset < 16 ? undefined : d.random.pick(["half_pixel", "output_half_pixel"]),
        output_height: d.maybe(d.random.int(1, 3)),
        output_width: d.maybe(d.random.int(1, 3)),
        sampling_ratio: d.maybe(d.random.int(0, 2)),
        spatial_scale: d.float(0.5, 1.5),
      },
    ];
  }),
  Col2Im: (d) => {
    const [sizes, block, strides, dilations] = [pair(d, 5, 7), pair(d, 1, 3), pair(d, 1, 3), pair(d, 1, 2)];
    const pads = [...pair(d, 0, 1), ...pair(d, 0, 2)];
    const places = sizes.map(
      (size, i) =>
        Math.floor((size + pads[i] + pads[i + 2] - dilations[i] * (block[i] - 1) - 1) / strides[i]) + 1,
    );
    return [
      [d.tensor([2, 2 * block[0] * block[1], places[0] * places[1]]), d.ints(sizes), d.ints(block)],
      { strides, dilations, pads },
    ];
  },
  DeformConv: image((d) => {
    const [batch, , ...sizes] = d.x.dims;
    const [kernel, strides, [group, bends]] = [pair(d, 1, 2), pair(d, 1, 2), pair(d, 1, 2)];
    const places = sizes.map((size, i) => Math.floor((size + 1 - kernel[i]) / strides[i]) + 1);
    const elements = bends * kernel[0] * kernel[1];
    const operands = [
      [batch, 4, ...sizes],
      [6, 4 / group, ...kernel],
      [batch, 2 * elements, ...places],
      [6],
      [batch, elements, ...places],
    ];
    return [
      operands.map((dims, i) => (i < 3 || d.random.chance() ? d.tensor(dims) : undefined)),
      { strides, pads: [1, 0, 0, 1], group, offset_group: bends },
    ];
  }),
};
