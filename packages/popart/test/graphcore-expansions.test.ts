import { product, range } from "@emu/poplar/internal";
import { expectClose, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { Builder, type HostTensor } from "../src/index.js";
import { draws } from "./gradients/finite-differences.js";
import { floats, numbers, open, runOp, tensor } from "./run-op.js";

const run = (type: string, inputs: (HostTensor | undefined)[], attributes = {}, outputs = 1) =>
  runOp(type, inputs, attributes, { domain: "ai.graphcore", outputs });

/** Every position in `dims`, in row-major order. */
const positions = (dims): number[][] =>
  dims.reduce((all, size) => all.flatMap((at) => range(size).map((i) => [...at, i])), [[]]);
const offset = (dims, at) => at.reduce((sum, i, axis) => sum * dims[axis] + i, 0);
const read = (t, at) => numbers(t)[offset(t.dims, at)];
const retyped = (t, type) => tensor(type, t.dims, numbers(t));

test.each(range(6))("ReduceMedian %i", (seed) => {
  const { shape, shuffled, pick, int } = draws(seed);
  const dims = shape(3);
  const x = tensor(pick("float32", "float16", "int32"), dims, shuffled(range(product(dims))));
  const axes = seed === 0 ? undefined : shuffled(range(3)).slice(0, (seed - 1) % 4);
  const isReduced = (axis) => axes?.includes(axis) ?? true;
  const keepdims = int(0, 1);
  const [values, indices] = run("ReduceMedian", [x], { axes, keepdims }, 2);
  const kept = dims.map((size, axis) => (isReduced(axis) ? 1 : size));
  const lines = positions(kept).map((at) =>
    positions(dims)
      .filter((other) => other.every((i, axis) => isReduced(axis) || i === at[axis]))
      .map((other) => read(x, other)),
  );
  const medians = lines.map((line) => line.toSorted((a, b) => a - b)[(line.length - 1) >> 1]);
  const expected = keepdims ? kept : dims.filter((_, axis) => !isReduced(axis));
  const places = lines.map((line, i) => line.indexOf(medians[i]));
  expect([values, indices]).toEqual([tensor(x.type, expected, medians), tensor("int32", expected, places)]);
});

test.each([0, 1, 2, 7, 8])("Bucketize among %i boundaries", (count) => {
  const { indices, pick } = draws(count);
  const type = pick("float32", "float16", "int32");
  const sorted = numbers(indices([count], -3, 3)).sort((a, b) => a - b);
  const values = [
    ...range(9).map((i) => i - 4),
    ...(type === "int32" ? [5, 6, 7] : [NaN, Infinity, -Infinity]),
  ];
  for (const right of [0, 1]) {
    const [y] = run("Bucketize", [tensor(type, [3, 4], values), tensor(type, [count], sorted)], { right });
    const expected = values.map((x) => sorted.filter((b) => !(right ? x < b : x <= b)).length);
    expect(y).toEqual(tensor("int32", [3, 4], expected));
  }
});

test.each(range(5))("GroupedGather %i", (seed) => {
  const { shape, floats, indices, int } = draws(seed);
  const [groups, axis] = [int(2, 3), int(1, 3)];
  const x = floats([groups, ...shape(3)]);
  const rank = seed % 3;
  const at = indices([groups, ...shape(rank)], 0, x.dims[axis] - 1, "uint32");
  const [y] = run("GroupedGather", [x, at], { axis: axis - 4 * (seed % 2), group_size: groups });
  expect(y.dims).toEqual(x.dims.toSpliced(axis, 1, ...at.dims.slice(1)));
  const source = (p) => p.toSpliced(axis, rank, read(at, [p[0], ...p.slice(axis, axis + rank)]));
  expect(numbers(y)).toEqual(positions(y.dims).map((p) => read(x, source(p))));
});

describe.each([
  ["sum", (a, b) => a + b],
  ["mul", (a, b) => a * b],
  ["max", Math.max],
  ["min", Math.min],
  ["none", (_, b) => b],
])("ScatterReduce by %s", (reduction, combine) => {
  test.each(["whole", "list", "part"])("with %s indices", (form) => {
    const { indices, int, pick } = draws(reduction.charCodeAt(1) + form.charCodeAt(0));
    const [groups, axis, type] = [pick(1, 2), int(1, 2), pick("float32", "float16", "int32")];
    const x = retyped(indices([2, 3, 3], -3, 3), type);
    const reach = form === "part" ? [2, 2, 2] : x.dims;
    const lead = groups > 1 ? [2] : [];
    const at = indices(form === "list" ? [...lead, 3] : reach, 0, 3, "uint32");
    const dims = reach.with(axis, 5);
    const attributes = {
      axis,
      axis_size: 5,
      reduction,
      group_size: groups,
      enable_index_broadcast: form !== "part",
    };
    for (const initial of [undefined, retyped(indices(dims, -3, 3), type)]) {
      const expected = initial ? numbers(initial) : range(product(dims)).map(() => undefined);
      for (const p of positions(reach)) {
        const to = offset(
          dims,
          p.with(axis, read(at, form === "list" ? [...p.slice(0, lead.length), p[axis]] : p)),
        );
        expected[to] = expected[to] === undefined ? read(x, p) : combine(expected[to], read(x, p));
      }
      const [y] = run("ScatterReduce", initial ? [x, at, initial] : [x, at], attributes);
      const untouched = reduction === "mul" ? 1 : 0;
      expect([y.type, y.dims]).toEqual([type, dims]);
      expectClose(
        numbers(y),
        expected.map((value) => value ?? untouched),
        0,
      );
    }
  });
});

test.each([0, 1])("LSTM with output_full_sequence %i", (full) => {
  const { floats } = draws(full);
  const [steps, batch, width, hidden] = [3, 2, 4, 3];
  const [x, w] = [floats([steps, batch, width]), floats([4, width + hidden, hidden])];
  const [bias, state] = full ? [floats([4, hidden]), floats([2, batch, hidden])] : [];
  const [y, cell] = run("LSTM", full ? [x, w, bias, state] : [x, w], { output_full_sequence: full }, 2);
  const sigmoid = (v) => 1 / (1 + Math.exp(-v));
  let [h, c] = range(2).map((i) =>
    positions([batch, hidden]).map((p) => (state ? read(state, [i, ...p]) : 0)),
  );
  const sequence = range(steps).flatMap((t) => {
    const [forget, input, candidate, output] = range(4).map((gate) =>
      positions([batch, hidden]).map(([b, j]) =>
        [...range(width).map((i) => read(x, [t, b, i])), ...h.slice(b * hidden, (b + 1) * hidden)].reduce(
          (sum, value, i) => sum + value * read(w, [gate, i, j]),
          bias ? read(bias, [gate, j]) : 0,
        ),
      ),
    );
    c = c.map((old, i) => sigmoid(forget[i]) * old + sigmoid(input[i]) * Math.tanh(candidate[i]));
    h = c.map((value, i) => sigmoid(output[i]) * Math.tanh(value));
    return h;
  });
  expect([y.dims, cell.dims]).toEqual([full ? [steps, batch, hidden] : [batch, hidden], [batch, hidden]]);
  expectClose([...numbers(y), ...numbers(cell)], [...(full ? sequence : h), ...c], 1e-5);
});

describe("multiconv", () => {
  const { floats } = draws(1);
  const convs = [
    [floats([1, 2, 7]), floats([3, 2, 2])],
    [floats([2, 1, 4, 5]), floats([2, 1, 2, 2]), floats([2])],
  ];
  const lists = {
    dilations: [[2], [1, 2]],
    pads: [
      [1, 0],
      [0, 1, 2, 0],
    ],
    strides: [[3], [2, 1]],
  };
  const start = () => {
    const builder = new Builder();
    return { builder, ids: convs.map((conv) => conv.map((t) => builder.addInitializedInputTensor(t))) };
  };

  test("gives each convolution its own attributes", () => {
    const { builder, ids } = start();
    const options = { partialsTypes: ["float", "float"], availableMemoryProportions: [1, 0.2] };
    for (const id of builder.aiGraphcore.multiconv(ids, { ...lists, ...options }))
      builder.addOutputTensor(id);
    const session = open(builder);
    for (const [i, y] of Object.values(session.run({})).entries()) {
      const own = Object.fromEntries(Object.entries(lists).map(([name, each]) => [name, each[i]]));
      const [expected] = runOp("Conv", convs[i], own);
      expect(y.dims).toEqual(expected.dims);
      expectClose(numbers(y), numbers(expected), 1e-6);
    }
    session.dispose();
  });

  test("refuses lists that do not suit the convolutions", () => {
    const { builder, ids } = start();
    const codeOf = (...args) => thrownBy(() => builder.aiGraphcore.multiconv(...args)).code;
    expect(codeOf([ids[0].slice(0, 1)])).toBe("argument-count");
    expect(codeOf(ids, { strides: [[1]] })).toBe("invalid-attribute");
    expect(codeOf(ids, { strides: [[1, 1], [1]] })).toBe("invalid-attribute");
  });
});

test.each(["float32", "float16", "int32", "uint32"])("IncrementMod of %s", (type) => {
  const values = [0, 1, 5, 10, type === "uint32" ? 7 : -9];
  const [y] = run("IncrementMod", [tensor(type, [5], values)], { increment: 3, modulus: 4 });
  expect(y).toEqual(
    tensor(
      type,
      [5],
      values.map((x) => (x + 3) % 4),
    ),
  );
});

test("TensorRemap keeps the elements", () => {
  expect(run("TensorRemap", [floats([3, 5])])).toEqual([floats([3, 5])]);
});

test.each([
  ["uint8", "float16"],
  ["float32", "float32"],
])("NormalizeImage of %s", (type, outType) => {
  const image = draws(0).indices([2, 2, 3], 0, 255, type);
  const [offsets, scales] = [
    [1, 2, 3],
    [4, 0.5, 2],
  ];
  const operands = [offsets, scales].map((values) => tensor(outType, [3], values));
  const expected = positions([2, 2, 4]).map((p) =>
    p[2] === 3 ? 0 : (read(image, p) / 8 - offsets[p[2]]) * scales[p[2]],
  );
  expect(run("NormalizeImage", [image, ...operands], { scale: 1 / 8 })).toEqual([
    tensor(outType, [2, 2, 4], expected),
  ]);
});

/** The B-spline of a degree on the knots 0, 1, 2…, by its recurrence. */
const spline = (degree, t) =>
  degree === 0
    ? Number(t >= 0 && t < 1)
    : (t * spline(degree - 1, t) + (degree + 1 - t) * spline(degree - 1, t - 1)) / degree;

test.each([1, 2, 3])("SplineBasis of degree %i", (degree) => {
  const [x, sizes, isOpen] = [draws(degree).floats([3, 2], 0, 1), [5, 4], [1, 0]];
  const inputs = [x, tensor("int32", [2], sizes), tensor("uint8", [2], isOpen)];
  const [basis, index] = run("SplineBasis", inputs, { degree }, 2);
  const expected = positions([3, degree + 1, degree + 1]).map(([edge, ...pieces]) => {
    const [a, b] = pieces.toReversed().map((piece, dim) => {
      const place = Math.fround(read(x, [edge, dim]) * (sizes[dim] - degree * isOpen[dim]));
      return [spline(degree, (place % 1) + degree - piece), (Math.floor(place) + piece) % sizes[dim]];
    });
    return [a[0] * b[0], a[1] + sizes[0] * b[1]];
  });
  expectClose(
    numbers(basis),
    expected.map(([value]) => value),
    1e-5,
  );
  expect(index).toEqual(
    tensor(
      "int32",
      [3, (degree + 1) ** 2],
      expected.map(([, at]) => at),
    ),
  );
});

test("SplineWeighting", () => {
  const { floats, indices } = draws(0);
  const [x, w, basis, at] = [
    floats([3, 2]),
    floats([5, 2, 4]),
    floats([3, 6]),
    indices([3, 6], 0, 4, "int32"),
  ];
  const expected = positions([3, 4]).map(([e, o]) =>
    positions([6, 2]).reduce(
      (sum, [s, i]) => sum + read(basis, [e, s]) * read(x, [e, i]) * read(w, [read(at, [e, s]), i, o]),
      0,
    ),
  );
  expectClose(numbers(run("SplineWeighting", [x, w, basis, at])[0]), expected, 1e-5);
});

const unsigned = (...dims) => tensor("uint32", dims, [0]);

test.each([
  ["ScatterReduce", [floats([2, 3]), unsigned(2, 3)], { axis_size: 0 }, "invalid-attribute"],
  ["ScatterReduce", [floats([2, 3]), unsigned(2, 4)], { axis_size: 2 }, "shape-mismatch"],
  ["ScatterReduce", [floats([2, 3]), unsigned(2, 3, 1)], { axis_size: 2 }, "shape-mismatch"],
  ["ScatterReduce", [floats([2, 3, 2]), unsigned(1, 3, 2)], { axis_size: 2 }, "shape-mismatch"],
  ["GroupedGather", [floats([2, 3]), unsigned(2)], { group_size: 2 }, "invalid-attribute"],
  ["GroupedGather", [floats([2, 3]), unsigned(3)], { axis: 1, group_size: 2 }, "shape-mismatch"],
  ["Bucketize", [floats([2]), floats([2, 2])], {}, "shape-mismatch"],
  ["IncrementMod", [unsigned(2)], { increment: 1, modulus: 0.5 }, "invalid-attribute"],
  ["NormalizeImage", [floats([2, 4]), floats([3]), floats([3])], {}, "shape-mismatch"],
])("%s refuses bad operands (%#)", (type, inputs, attributes, code) => {
  expect(thrownBy(() => run(type, inputs, attributes)).code).toBe(code);
});
