import { each, type Recipe } from "./draft.js";

/** Operators that move elements. */
export const SHAPE_RECIPES: Record<string, Recipe> = {
  Transpose: (d) => [[d.x], { perm: d.maybe(d.random.shuffle([...d.x.dims.keys()])) }],
  Flatten: (d) => [[d.x], { axis: d.maybe(d.spell(d.axis())) }],
  Reshape: (d) => [[d.x, d.ints(d.random.pick([[0, -1], [-1], [1, -1, 1], d.random.shuffle(d.x.dims)]))]],
  Squeeze: (d) => {
    const ones = [...d.x.dims.keys()].filter((axis) => d.x.dims[axis] === 1);
    return ones.length > 0 ? d.moved("axes", d.maybe([d.spell(d.random.pick(ones))]), 13) : undefined;
  },
  Unsqueeze: (d) => d.moved("axes", [d.spell(d.random.int(0, d.rank), d.rank + 1)], 13),
  Expand: (d) => [[d.x, d.ints([2, ...d.x.dims.map((n) => (n === 1 ? 3 : d.random.pick([1, n])))])]],
  Tile: (d) => [[d.x, d.ints(d.x.dims.map(() => d.random.int(1, 2)))]],
  Concat: (d) => {
    const axis = d.axis();
    const other = d.tensor(d.x.dims.with(axis, d.random.int(1, 4)));
    return [d.random.shuffle([d.x, other, d.x]).slice(0, d.random.int(2, 3)), { axis: d.spell(axis) }];
  },
  Split: (d) => {
    const axis = d.axis();
    const first = d.random.int(1, d.x.dims[axis] - 1);
    if (d.opset >= 18 && d.random.chance()) return [[d.x], { axis, num_outputs: 2 }, 2];
    const [inputs, attributes] = d.moved("split", [first, d.x.dims[axis] - first], 13, {
      axis: d.spell(axis),
    });
    return [inputs, attributes, 2];
  },
  Slice: (d) => {
    const axes = d.axes();
    const steps = axes.map(() => (d.opset < 10 ? 1 : d.random.pick([1, 1, 2, 3, -1, -2])));
    const starts = axes.map((axis) => d.random.int(-d.x.dims[axis] - 1, d.x.dims[axis] - 1));
    const ends = steps.map((step, i) =>
      d.random.chance() ? step * 2 ** 40 : starts[i] + step * d.random.int(1, 3),
    );
    if (d.opset < 10) return [[d.x], { starts, ends, axes }];
    return [[d.x, ...[starts, ends, axes.map((axis) => d.spell(axis)), steps].map((list) => d.ints(list))]];
  },
  Pad: (d) => {
    const mode = d.random.pick(["constant", "reflect", "edge", ...(d.opset >= 19 ? ["wrap"] : [])]);
    const pads = [...d.x.dims, ...d.x.dims].map((n) => d.random.int(0, Math.min(2, n - 1)));
    if (d.opset < 11) return [[d.x], { mode, pads, value: d.float(-1, 1) }];
    return [[d.x, d.ints(pads), d.random.chance() ? d.tensor([]) : undefined], { mode }];
  },
  Gather: (d) => {
    const axis = d.axis();
    const size = d.x.dims[axis];
    const indices = d.tensor(d.random.pick([[], [3], [2, 2]]), "int64", d.opset >= 11 ? -size : 0, size - 1);
    return [[d.x, indices], { axis: d.spell(axis) }];
  },
  GatherElements: (d) => {
    const axis = d.axis();
    const dims = d.x.dims.map((n) => d.random.int(1, n));
    return [[d.x, d.tensor(dims, "int32", -d.x.dims[axis], d.x.dims[axis] - 1)], { axis: d.spell(axis) }];
  },
  GatherND: (d) => {
    const depth = d.random.int(1, d.rank);
    return [[d.x, d.tensor([3, depth], "int64", 0, Math.min(...d.x.dims.slice(0, depth)) - 1)]];
  },
  ScatterElements: (d) => {
    const axis = d.axis();
    const reduction = d.maybe(d.random.pick(["add", "mul", "max", "min"]), 18);
    // Without a reduction, the specification leaves repeated indices undefined.
    const dims = d.x.dims.with(axis, reduction ? 3 : 1);
    return [[d.x, d.tensor(dims, "int64", 0, d.x.dims[axis] - 1), d.tensor(dims)], { axis, reduction }];
  },
  Trilu: (d) => [[d.x, d.constant([d.random.int(-2, 2)], "int64", [])], { upper: d.flag() }],
  ...each("Shape Size", (d) => [[d.x]]),
  DepthToSpace: (d) => [
    [d.tensor([1, 8, ...d.x.dims.slice(-2)])],
    { blocksize: 2, mode: d.maybe(d.random.pick(["DCR", "CRD"]), 11) },
  ],
  SpaceToDepth: (d) => [[d.x], { blocksize: 2 }],
  Resize: (d) => {
    if (d.rank !== 4 || d.opset < 11 || d.x.type !== "float32") return undefined;
    const scales = [1, 1, d.random.pick([1.5, 2, 3]), d.random.pick([0.5, 2, 2.5])];
    const transforms = ["half_pixel", "asymmetric", "pytorch_half_pixel"];
    return [
      [d.x, d.opset < 13 ? d.constant([], "float32") : undefined, d.constant(scales, "float32")],
      {
        mode: d.maybe(d.random.pick(["nearest", "linear", "cubic"])),
        coordinate_transformation_mode: d.maybe(d.random.pick(transforms)),
        nearest_mode: d.maybe(d.random.pick(["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"])),
      },
    ];
  },
};
