import { range } from "@emu/poplar/internal";
import type { Draft, Recipe, Value } from "./draft.js";

/** The operators whose data decides a size. */
export const SELECTING_RECIPES: Record<string, Recipe> = {
  NonZero: (d) => [[d.x]],
  Compress: (d) => {
    const axis = d.maybe(d.axis());
    const length = axis === undefined ? d.x.data.length : d.x.dims[axis];
    const flags = range(d.random.chance(0.8) ? length : d.random.int(1, length)).map(() =>
      d.random.int(0, 1),
    );
    return [
      [d.x, d.constant(flags, "bool", [flags.length], d.random.chance(0.9))],
      { axis: axis === undefined ? axis : d.spell(axis) },
    ];
  },
  Unique: (d) => [[d.x], { axis: d.maybe(d.spell(d.axis())), sorted: d.flag() }, d.random.pick([1, 4])],
  NonMaxSuppression: (d) => {
    const isScores = d.rank === 3 && d.x.type === "float32";
    const [batch, classes, count] = isScores ? d.x.dims : [2, 3, 12].map((most) => d.random.int(1, most));
    const fed = (dims: number[], low: number): Value =>
      d.constant(Array.from(d.tensor(dims, "float32", low, 2).data as Float32Array), "float32", dims, true);
    return [
      [
        fed([batch, count, 4], 0),
        isScores ? d.x : fed([batch, classes, count], -2),
        d.tensor([1], "int64", 1, 8),
        d.maybe(d.constant([d.random.real(0, 0.6)], "float32")),
        d.maybe(d.tensor([1], "float32", -1, 1)),
      ],
      { center_point_box: d.flag() },
    ];
  },
};

/** Adds a node, and returns its outputs; or throws, if the node does not suit its inputs. */
export type AddNode = (op: string, recipe: Recipe) => Promise<Value[]>;

/** Several nodes that read `x`, as an exporter writes them. */
export type Idiom = (add: AddNode, x: Value) => Promise<unknown>;

async function shapeOf(add: AddNode): Promise<Value> {
  return (await add("Shape", (d) => [[d.x]]))[0];
}

/** The size of one axis of `x`, as a vector of one element, perhaps after some arithmetic. */
async function sizeOf(add: AddNode): Promise<Value> {
  const shape = await shapeOf(add);
  const [size] = await add("Gather", (d) => [[shape, d.ints([d.spell(d.axis())])]]);
  const [scaled] = await add("Mul", (d) => [[size, d.ints([d.random.pick([1, 1, 2])])]]);
  return (await add("Add", (d) => [[scaled, d.ints([d.random.pick([0, 0, 1, -1])])]]))[0];
}

/** Indices of the shape of `x` into an axis of 3 entries, some of which count from the end. */
async function indicesFrom(add: AddNode): Promise<Value> {
  const [flags] = await add("Greater", (d) => [[d.x, d.constant([0], d.x.type, [])]]);
  const choice = (d: Draft, low: number): Value => d.tensor([], "int64", low, low + 2);
  return (await add("Where", (d) => [[flags, choice(d, -3), choice(d, 0)]]))[0];
}

export const IDIOMS: Record<string, Idiom> = {
  async reshapeLike(add, x) {
    const shape = await shapeOf(add);
    const [order] = await add("Gather", (d) => [[shape, d.ints(d.random.shuffle(range(d.rank)))]]);
    await add("Reshape", () => [[x, order]]);
  },
  async reshapeAround(add, x) {
    const size = await sizeOf(add);
    const [shape] = await add("Concat", (d) => [d.random.shuffle([size, d.ints([-1])]), { axis: 0 }]);
    await add("Reshape", () => [[x, shape]]);
  },
  async expandLike(add, x) {
    const shape = await shapeOf(add);
    const [isKept] = await add("Equal", (d) => [[shape, d.ints([-1])]]);
    const [target] = await add("Where", (d) => [[isKept, d.ints([1]), shape]]);
    const [spread] = await add("Expand", (d) => [[d.tensor([1]), target]]);
    await add("Add", () => [[x, spread]]);
  },
  async zerosLike(add, x) {
    const shape = await shapeOf(add);
    const [zeros] = await add("ConstantOfShape", () => [[shape]]);
    await add("Concat", (d) => [d.random.shuffle([x, zeros]), { axis: d.axis() }]);
  },
  async countUp(add) {
    const size = await sizeOf(add);
    const [limit] = await add("Reshape", (d) => [[size, d.ints([])]]);
    await add("Range", (d) => {
      const step = d.random.pick([1, 2, -1]);
      const [other, delta] = [d.random.int(-1, 1), step].map((value) => d.constant([value], "int64", []));
      return [step > 0 ? [other, limit, delta] : [limit, other, delta]];
    });
  },
  async sliceBySize(add, x) {
    const size = await sizeOf(add);
    await add("Slice", (d) => {
      const ends = d.random.shuffle([size, d.ints([d.random.int(-4, 9)])]);
      return [
        [d.random.chance() ? x : d.tensor([9, 2]), ...ends, d.ints([0]), d.ints([d.random.pick([1, 2, -1])])],
      ];
    });
  },
  async tileBySize(add) {
    const size = await sizeOf(add);
    await add("Tile", (d) => [[d.tensor([2]), size]]);
  },
  async padToBound(add, x) {
    const shape = await shapeOf(add);
    const [missing] = await add("Sub", (d) => [[d.ints(x.dims.map((size) => size + 1)), shape]]);
    const [pads] = await add("Concat", (d) => [
      d.random.shuffle([missing, d.ints(x.dims.map(() => 0))]),
      { axis: 0 },
    ]);
    await add("Pad", (d) => [[x, pads, d.tensor([])]]);
  },
  async topFew(add, x) {
    const shape = await shapeOf(add);
    const [last] = await add("Gather", (d) => [[shape, d.ints([-1])]]);
    const [both] = await add("Concat", (d) => [[last, d.ints([d.random.int(1, 4)])], { axis: 0 }]);
    const [k] = await add("ReduceMin", () => [[both]]);
    await add("TopK", (d) => [[x, k], { largest: d.flag() }, 2]);
  },
  async selectTwice(add, x) {
    const pick = (): Promise<Value[]> =>
      add("Compress", (d) => [[x, d.tensor([x.dims[0]], "bool")], { axis: 0 }]);
    const [[a], [b]] = [await pick(), await pick()];
    await add("Sub", () => [[a, b]]);
  },
  async gatherBy(add) {
    const indices = await indicesFrom(add);
    await add("Gather", (d) => [[d.tensor([3, 3]), indices], { axis: d.random.int(0, 1) }]);
  },
  async gatherElementsBy(add, x) {
    const indices = await indicesFrom(add);
    await add("GatherElements", (d) => {
      const axis = d.axis();
      return [[d.tensor(x.dims.map((size) => size + 2)), indices], { axis }];
    });
  },
  async scatterElementsBy(add, x) {
    const indices = await indicesFrom(add);
    await add("ScatterElements", (d) => [
      [d.tensor(x.dims.map((size) => size + 2)), indices, x],
      { axis: d.axis(), reduction: d.random.pick(["add", "mul", "max", "min"]) },
    ]);
  },
  async assignWhere(add, x) {
    const [flags] = await add("Greater", (d) => [[x, d.constant([0], x.type, [])]]);
    const [found] = await add("NonZero", () => [[flags]]);
    const [tuples] = await add("Transpose", () => [[found]]);
    const [taken] = await add("GatherND", () => [[x, tuples]]);
    const [negated] = await add("Neg", () => [[taken]]);
    await add("ScatterND", () => [[x, tuples, negated]]);
  },
  async gram(add, x) {
    const [turned] = await add("Transpose", () => [[x]]);
    await add("MatMul", (d) => [d.random.shuffle([x, turned])]);
  },
};
