import { concat, PoplarError, type Sequence, type Tensor } from "@emu/poplar";
import { checkInteger, product, range, sameShape, showShape } from "@emu/poplar/internal";
import { createSliceableTensor, embedding, gather, zero } from "@emu/popops";
import type { UpdateOptions } from "@emu/popops/internal";
import { attr, intAttribute } from "../../opx/attributes.js";
import { defineOp } from "../../opx/definition.js";
import type { InputCreator } from "../../opx/devicex.js";
import type { Backward, Gradients } from "../../opx/gradient.js";
import type { NodeWriter } from "../../opx/node-writer.js";
import { normalizeAxis, type Opx } from "../../opx/opx.js";
import { castTo, reshaped, sliced } from "../../opx/shorthands.js";
import { deviceType } from "../../tensors/data-type.js";
import type { ModelTensor } from "../../tensors/model-tensor.js";
import { emuOperator } from "../emu-operator.js";
import { checkInShape, getIndices, mismatch } from "../inputs.js";
import { spreadZeros } from "../partial-gradients.js";
import { gradientOfRun, type Run, viewOfRun } from "../strided.js";
import { asTables, readRows, rowsAt, writeRows } from "./rows.js";

/** Constant indices past these limits are looked up like any others: a view would be slow to compile. */
const MAX_VIEW_RUNS = 256;
const MAX_VIEW_INDICES = 2 ** 20;
/** Each run adds a padded view of the whole gradient. */
const MAX_SUMMED_RUNS = 4;

const reduction = attr.oneOf("none", "add", "mul", "max", "min");
const COMBINE = { none: undefined, add: "add", mul: "mul", max: "nanMax", min: "nanMin" } as const;

export function runsOf(indices: readonly number[]): Run[] {
  const runs: Run[] = [];
  for (const index of indices) {
    const run = runs.at(-1);
    if (run?.count === 1) run.step = index - run.first;
    if (run && index === run.first + run.count * run.step) run.count++;
    else runs.push({ first: index, step: 1, count: 1 });
  }
  return runs;
}

/** The runs of Gather's indices, if they are constant. */
function constantRuns(opx: Opx<unknown>, size: number): Run[] | undefined {
  const indices = product(opx.inShape(1)) > MAX_VIEW_INDICES ? undefined : opx.getInConstant(1)?.numbers();
  for (const index of indices ?? [])
    checkInteger("Each of its indices", index, -size, size - 1, "invalid-index");
  return indices && runsOf(indices.map((index) => (index < 0 ? index + size : index)));
}

/** Lays out a tensor of `shape`, and of the first input's type, for `lookups` lookups along `axis`. */
function tableCreator(
  opx: Opx<unknown>,
  shape: readonly number[],
  axis: number,
  lookups: number,
): InputCreator {
  return (debug) => {
    const [graph, type] = [opx.graph(), deviceType(opx.inType(0))];
    const plan = embedding.plan(graph, type, shape[axis], product(shape.with(axis, 1)), [lookups]);
    return createSliceableTensor(graph, type, shape, [axis], [Math.min(1, shape[axis])], plan, {}, debug);
  };
}

function growGather(opx: Opx<{ axis: number }>, prog: Sequence): Tensor {
  const shape = opx.inShape(0);
  const axis = normalizeAxis(opx.attrs.axis, shape.length);
  const runs = constantRuns(opx, shape[axis]);
  if (runs && runs.length <= MAX_VIEW_RUNS) {
    const x = opx.getInTensor(0);
    const parts = [x.slice(0, 0, axis), ...runs.map((run) => viewOfRun(x, axis, run))];
    return concat(parts, axis).reshape(shape.toSpliced(axis, 1, ...opx.inShape(1)));
  }
  const rows = rowsAt(opx, prog, [getIndices(opx, 1)], [shape[axis]]);
  const table = opx.getInTensor(0, tableCreator(opx, shape, axis, rows.numElements()));
  return gather(opx.graph(), table, rows, axis, prog, {}, opx.debugContext());
}

/** The gradient of an axis of `size` entries, from that of the `slices` at `indices`. Constant indices have `runs`. */
export function gatheredBack(
  nodes: NodeWriter,
  slices: ModelTensor,
  axis: number,
  size: number,
  indices: ModelTensor,
  runs?: readonly Run[],
): ModelTensor {
  if (!runs || runs.length > MAX_SUMMED_RUNS)
    return nodes.add(emuOperator("GatherGrad"), [slices, indices], { axis, size });
  let end = 0;
  const terms = runs.map((run) => {
    end += run.count;
    return gradientOfRun(nodes, sliced(nodes, slices, end - run.count, end, axis), axis, run, size);
  });
  return terms.reduce((a, b) => nodes.add("Add", [a, b]));
}

function gatherGradient({ opx, nodes, attrs, input, x, dy }: Backward<{ axis: number }>): Gradients {
  const axis = normalizeAxis(attrs.axis, x.dims.length);
  const slices = reshaped(nodes, dy, x.dims.with(axis, product(input(1).dims)));
  return [gatheredBack(nodes, slices, axis, x.dims[axis], input(1), constantRuns(opx, x.dims[axis]))];
}

/** Adds each slice along `axis` to the entry that its index names, in a table of `size` entries that starts as zeros. */
export const GatherGrad = defineOp({
  inputs: 2,
  attributes: { axis: attr.int(0), size: attr.int().required() },
  grow(opx, prog) {
    const axis = normalizeAxis(opx.attrs.axis, opx.inShape(0).length);
    const shape = opx.inShape(0).with(axis, opx.attrs.size);
    const rows = rowsAt(opx, prog, [getIndices(opx, 1)], [shape[axis]]).reshape([1, opx.inShape(0)[axis]]);
    const table = tableCreator(opx, shape, axis, rows.numElements())(opx.devicex.debug);
    zero(opx.graph(), table, prog, opx.debugContext());
    writeRows(
      opx,
      prog,
      asTables(table.dimRoll(axis, 0), 0, 1),
      rows,
      opx.getInTensor(0).dimRoll(axis, 0),
      "add",
    );
    return table;
  },
});

/** For the element-wise forms: each line of `data` along `axis` is a table, with the same line of the indices. */
function elementLines(opx: Opx<{ axis: number }>, prog: Sequence, data: Tensor) {
  const axis = normalizeAxis(opx.attrs.axis, data.rank());
  const reach = opx.inShape(1).map((size, dim) => (dim === axis ? data.dim(axis) : size));
  if (reach.length !== data.rank() || reach.some((size, dim) => size > data.dim(dim)))
    throw mismatch(
      `Its indices, of ${showShape(opx.inShape(1))}, must fit within ${data}, except along axis ${axis}.`,
    );
  const last = data.rank() - 1;
  const lines = (t: Tensor): Tensor => asTables(t.dimRoll(axis, last), last, last + 1);
  const rows = rowsAt(opx, prog, [getIndices(opx, 1)], [data.dim(axis)]);
  return {
    tables: lines(
      data.slice(
        reach.map(() => 0),
        reach,
      ),
    ),
    rows: lines(rows).squeeze([2]),
    lines,
    restore: (t: Tensor): Tensor => t.reshape(rows.dimRoll(axis, last).shape()).dimRoll(last, axis),
  };
}

/** For the forms whose indices are tuples, each naming a slice of `data` after its first `batchDims`. */
function tupleRows(opx: Opx<unknown>, prog: Sequence, data: Tensor, batchDims: number) {
  const indices = getIndices(opx, 1);
  const [shape, last] = [data.shape(), indices.rank() - 1];
  if (last < batchDims || batchDims + indices.dim(last) > shape.length)
    throw mismatch(
      `The last dimension of its indices, ${indices}, must name dimensions of ${data} after the first ${batchDims}.`,
    );
  const end = batchDims + indices.dim(last);
  const outer = indices.shape().slice(0, -1);
  checkInShape(
    opx,
    1,
    "indices",
    indices.shape().map((_, dim) => (dim < batchDims ? shape[dim] : undefined)),
  );
  const tuples = asTables(indices, batchDims, last);
  const coordinates = range(tuples.dim(2)).map((i) => tuples.slice(i, i + 1, 2).squeeze([2]));
  const rows =
    end === batchDims
      ? opx.getConst("uint32", tuples.shape().slice(0, 2), 0)
      : rowsAt(opx, prog, coordinates, shape.slice(batchDims, end));
  return { tables: asTables(data, batchDims, end), rows, shape: [...outer, ...shape.slice(end)] };
}

/** PopART's scatters of elements, like PyTorch's, pass over the updates that their indices do not reach. */
function cropsUpdates(opx: Opx<{ axis?: number }>): boolean {
  const [reach, given] = [opx.inShape(1), opx.inShape(2)];
  const covers = given.length === reach.length && given.every((size, dim) => size >= reach[dim]);
  return opx.popartRules && opx.attrs.axis !== undefined && covers && !sameShape(given, reach);
}

function getUpdates(opx: Opx<unknown>, shape: readonly number[], isCropped = false): Tensor {
  if (!isCropped) checkInShape(opx, 2, "updates", shape);
  if (opx.inType(2) === opx.inType(0))
    return isCropped
      ? opx.getInTensor(2).slice(
          shape.map(() => 0),
          shape,
        )
      : opx.getInTensor(2);
  throw new PoplarError(
    "type-mismatch",
    `Its updates are ${opx.inType(2)}, but its data is ${opx.inType(0)}.`,
  );
}

/** A sum of bools must stay 0 or 1. */
function combineOf(opx: Opx<unknown>, name: keyof typeof COMBINE): UpdateOptions["combine"] {
  return opx.inType(0) === "bool" && name === "add" ? "max" : COMBINE[name];
}

function growScatterElements(opx: Opx<{ axis: number }>, prog: Sequence, name: keyof typeof COMBINE): Tensor {
  const data = opx.getWritableInTensor(0, prog);
  const { tables, rows, lines } = elementLines(opx, prog, data);
  writeRows(
    opx,
    prog,
    tables,
    rows,
    lines(getUpdates(opx, opx.inShape(1), cropsUpdates(opx))),
    combineOf(opx, name),
  );
  return data;
}

/** Adds each slice to the one that its tuple names, in a tensor of `shape` that starts as zeros. */
export const GatherNDGrad = defineOp({
  inputs: 2,
  attributes: { batch_dims: attr.int(0), shape: attr.ints().required() },
  grow(opx, prog) {
    const data = opx.addVariable(opx.inType(0), opx.attrs.shape);
    zero(opx.graph(), data, prog, opx.debugContext());
    const { tables, rows } = tupleRows(opx, prog, data, opx.attrs.batch_dims);
    writeRows(opx, prog, tables, rows, opx.getInTensor(0), "add");
    return data;
  },
});

/** The gradient of the `x` whose elements along `axis` were taken at `indices`. */
export function elementsBack(
  nodes: NodeWriter,
  x: ModelTensor,
  indices: ModelTensor,
  dy: ModelTensor,
  axis: number,
): ModelTensor {
  return nodes.add("ScatterElements", [spreadZeros(nodes, x.type, x.dims), indices, dy], {
    axis,
    reduction: "add",
  });
}

/** For the scatters of elements, which have an `axis`, and for ScatterND. */
type Scattering = Backward<{ axis?: number; reduction?: keyof typeof COMBINE }>;

function scatterGradient(node: Scattering): Gradients {
  const [{ nodes }, reach, given] = [node, node.input(1).dims, node.input(2)];
  if (!cropsUpdates(node.opx)) return throughScatter(node, given);
  const cropped = reach.reduce((t, size, dim) => sliced(nodes, t, 0, size, dim), given);
  const [dx, , part] = throughScatter(node, cropped);
  const padded = (t: ModelTensor, count: number, dim: number): ModelTensor =>
    gradientOfRun(nodes, t, dim, { first: 0, step: 1, count }, given.dims[dim]);
  return [dx, undefined, part && reach.reduce(padded, part)];
}

function throughScatter(node: Scattering, updates: ModelTensor): Gradients {
  const { nodes, input, x, dy, apply, times, over, where } = node;
  const { axis, reduction: kind = "none" } = node.attrs;
  const [form, indices] = [axis === undefined ? "ND" : "Elements", input(1)];
  const read = (t: ModelTensor): ModelTensor => nodes.add(`Gather${form}`, [t, indices], { axis });
  const write = (t: ModelTensor, values: ModelTensor, how: string): ModelTensor =>
    nodes.add(`Scatter${form}`, [t, indices, values], { axis, reduction: how });
  const counted = (flags: ModelTensor): ModelTensor => castTo(nodes, flags, "int32");
  if (kind === "none")
    return [write(dy, spreadZeros(nodes, x.type, updates.dims), kind), undefined, read(dy)];
  if (kind === "add") return [dy, undefined, read(dy)];
  if (kind === "mul") {
    // The product of the other factors, without dividing by a zero.
    const isZero = apply("Equal", updates, 0);
    const factors = where(isZero, 1, updates);
    const zeroCounts = read(write(spreadZeros(nodes, "int32", x.dims), counted(isZero), "add"));
    const others = over(read(write(x, factors, kind)), factors);
    const isOnlyZero = apply("Equal", zeroCounts, counted(isZero));
    return [write(dy, updates, kind), undefined, where(isOnlyZero, times(read(dy), others), 0)];
  }
  // Ties share the gradient, as in PyTorch.
  const [isKept, isTaken] = [apply("Equal", x, node.y), apply("Equal", updates, read(node.y))];
  const ties = apply("Max", write(counted(isKept), counted(isTaken), "add"), 1);
  const share = over(dy, castTo(nodes, ties, x.type));
  return [where(isKept, share, 0), undefined, where(isTaken, read(share), 0)];
}

export const gatherScatterOps = {
  Gather: defineOp({
    inputs: 2,
    attributes: { axis: attr.int(0) },
    view: true,
    grow: growGather,
    gradient: gatherGradient,
  }),

  GatherElements: defineOp({
    since: 11,
    inputs: 2,
    attributes: { axis: attr.int(0) },
    grow(opx, prog) {
      const { tables, rows, restore } = elementLines(opx, prog, opx.getInTensor(0));
      return restore(readRows(opx, prog, tables, rows));
    },
    gradient: ({ nodes, attrs, input, x, dy }) => [elementsBack(nodes, x, input(1), dy, attrs.axis)],
  }),

  GatherND: defineOp({
    since: 11,
    inputs: 2,
    attributes: { batch_dims: attr.int(0) },
    grow(opx, prog) {
      const data = opx.getInTensor(0);
      const batchDims = intAttribute(opx.attrs, "batch_dims", 0, data.rank() - 1);
      const { tables, rows, shape } = tupleRows(opx, prog, data, batchDims);
      return readRows(opx, prog, tables, rows).reshape(shape);
    },
    gradient: ({ add, attrs, input, x, dy }) => [
      add(emuOperator("GatherNDGrad"), [dy, input(1)], {
        ...attrs,
        shape: x.dims,
      }),
    ],
  }),

  Scatter: defineOp({
    since: 9,
    inputs: 3,
    attributes: { axis: attr.int(0) },
    grow: (opx, prog) => growScatterElements(opx, prog, "none"),
    gradient: scatterGradient,
  }),

  ScatterElements: defineOp({
    since: 11,
    inputs: 3,
    attributes: { axis: attr.int(0), reduction },
    grow: (opx, prog) => growScatterElements(opx, prog, opx.attrs.reduction),
    gradient: scatterGradient,
  }),

  ScatterND: defineOp({
    since: 11,
    inputs: 3,
    attributes: { reduction },
    grow(opx, prog) {
      const data = opx.getWritableInTensor(0, prog);
      const { tables, rows, shape } = tupleRows(opx, prog, data, 0);
      writeRows(opx, prog, tables, rows, getUpdates(opx, shape), combineOf(opx, opx.attrs.reduction));
      return data;
    },
    gradient: scatterGradient,
  }),
};
