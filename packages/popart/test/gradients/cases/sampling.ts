import { ints, tensor } from "../../run-op.js";
import type { GradientCases } from "../finite-differences.js";

const reals = (values) => tensor("float32", [values.length], values);
const mapped = (t, change) => ({ ...t, data: t.data.map(change) });

const resize =
  (mode) =>
  ({ shape, floats, int, pick }) => ({
    inputs: [floats([1, 2, ...shape(2, 6)]), undefined, undefined, ints(1, 2, ...shape(2, 9))],
    attributes: {
      mode,
      coordinate_transformation_mode: pick("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"),
      nearest_mode: pick("round_prefer_floor", "floor", "ceil"),
      exclude_outside: int(0, 1),
      antialias: int(0, 1),
    },
  });

const roiAlign =
  (mode) =>
  ({ apart, floats, indices, int, pick }) => ({
    inputs: [
      // The weighted pixels among which "max" chooses must be far apart.
      apart([2, 2, 3, 4], mode === "max" ? 8 : 1 / 8),
      mapped(floats([3, 4], -1, 2), (value, i) => value + (i % 4 < 2 ? 0 : 3)),
      indices([3], 0, 1),
    ],
    fixed: [1],
    attributes: { mode, output_height: int(1, 2), output_width: 2, sampling_ratio: int(0, 2) },
    opset: pick(10, 16),
  });

const gridSample =
  (mode) =>
  ({ floats, int, next, pick }) => {
    const [sizes, align_corners] = [[3, 4, 2].slice(0, mode === "cubic" ? 2 : int(2, 3)), int(0, 1)];
    // No step crosses a pixel's centre, or the edge between two.
    const grid = mapped(floats([2, ...sizes.map(() => 2), sizes.length]), (_, i) => {
      const size = sizes.at(-1 - (i % sizes.length));
      const pixel = int(-2, size) + pick(0.1, 0.6) + 0.3 * next();
      return (align_corners ? (2 * pixel) / (size - 1) : (2 * pixel + 1) / size) - 1;
    });
    return {
      inputs: [floats([2, 2, ...sizes]), grid],
      attributes: { mode, align_corners, padding_mode: pick("zeros", "border", "reflection") },
    };
  };

export default {
  "Resize nearest": resize("nearest"),
  "Resize linear": resize("linear"),
  "Resize cubic": resize("cubic"),
  "Resize of a region": ({ floats }) => ({
    inputs: [floats([4, 5]), reals([-0.3, 0.2, 0.8, 1.4]), undefined, ints(5, 4)],
    fixed: [1],
    attributes: {
      mode: "linear",
      coordinate_transformation_mode: "tf_crop_and_resize",
      extrapolation_value: 2,
    },
  }),
  "Resize in opset 10": ({ floats, pick }) => ({
    inputs: [floats([1, 2, 4, 3]), reals([1, 1, pick(0.5, 2), 1.5])],
    fixed: [1],
    attributes: { mode: pick("nearest", "linear") },
    opset: 10,
  }),
  Upsample: ({ floats, pick }) => ({
    inputs: [floats([1, 2, 2, 3])],
    attributes: { mode: pick("nearest", "linear"), scales: [1, 1, pick(2, 3), 1.5] },
    opset: 7,
  }),
  "RoiAlign avg": roiAlign("avg"),
  "RoiAlign max": roiAlign("max"),
  "GridSample nearest": gridSample("nearest"),
  "GridSample linear": gridSample("linear"),
  "GridSample cubic": gridSample("cubic"),
  AffineGrid: ({ shape, floats, int }) => {
    const rank = int(2, 3);
    return {
      inputs: [floats([2, rank, rank + 1]), ints(2, 1, ...shape(rank, 3))],
      attributes: { align_corners: int(0, 1) },
    };
  },
  Col2Im: ({ floats, int }) => {
    const [stride, pad] = [int(1, 2), int(0, 1)];
    const places = (Math.floor((2 + pad) / stride) + 1) * 2;
    return {
      inputs: [floats([2, 12, places]), ints(4, 6), ints(2, 3)],
      attributes: { strides: [stride, 1], dilations: [1, 2], pads: [pad, 0, 0, 0] },
    };
  },
  MaxUnpool: ({ floats, shuffled, int }) => ({
    inputs: [
      floats([1, 2, 2, 2]),
      tensor("int64", [1, 2, 2, 2], shuffled([...Array(32).keys()]).slice(0, 8)),
      ints(1, 2, int(4, 5), int(4, 5)),
    ],
    attributes: { kernel_shape: [2, 2], strides: [2, 2] },
  }),
  DeformConv: ({ floats, int }) => {
    const [group, bends] = [int(1, 2), int(1, 2)];
    const offsets = mapped(floats([2, 8 * bends, 2, 3], 0.1, 0.9), (value) => value + int(-2, 1));
    const optional = [floats([2]), floats([2, 4 * bends, 2, 3])].slice(0, int(0, 2));
    return {
      inputs: [floats([2, 4, 3, 4]), floats([2, 4 / group, 2, 2]), offsets, ...optional],
      attributes: { group, offset_group: bends },
    };
  },
} satisfies GradientCases;
