import { thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { Builder } from "../src/index.js";
import { counting, floats, ints, numbers, open, subgraph, tensor } from "./run-op.js";

const bool = (value: boolean) => tensor("bool", [], [Number(value)]);
const int64 = (value: number) => tensor("int64", [], [value]);

describe("an unrolled Loop", () => {
  test("scans outer data, which is not taken for a constant weight", () => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [2, 2], "x");
    const body = subgraph(b, 2, ({ aiOnnx }, [turn, condition]) => {
      const start = aiOnnx.unsqueeze([turn], { axes: [0] });
      const end = aiOnnx.add([start, b.addInitializedInputTensor(ints(1))]);
      return [condition, aiOnnx.slice([x, start, end])];
    });
    const [rows] = b.aiOnnx.loop([b.addInitializedInputTensor(int64(2)), ""], { body });
    const y = b.aiOnnx.matmul([rows, b.addInitializedInputTensor(floats([2, 1], [1, 10]))]);
    b.addOutputTensor(y);
    const session = open(b);
    expect(numbers(session.run({ x: floats([2, 2]) })[y])).toEqual([10, 32]);
    expect(numbers(session.run({ x: floats([2, 2], [1, 1, 2, 2]) })[y])).toEqual([11, 22]);
  });

  test("gives its scan outputs their type and shape even if it takes no turn", () => {
    const b = new Builder();
    const [limit, row] = [int64(2), ints(1, 2, 3)].map((value) => b.addInitializedInputTensor(value));
    const body = subgraph(b, 2, ({ aiOnnx }, [turn]) => [
      aiOnnx.less([turn, limit]),
      aiOnnx.add([turn, row]),
    ]);
    const [y] = b.aiOnnx.loop([b.addInitializedInputTensor(int64(0)), ""], { body });
    b.addOutputTensor(y);
    expect(open(b).run()[y]).toMatchObject({ type: "int64", dims: [0, 3] });
  });
});

describe("If", () => {
  test("branches on the tiles, and compiles once", () => {
    const b = new Builder();
    const [c, x] = [b.addInputTensor("BOOL", [], "c"), b.addInputTensor("FLOAT", [3], "x")];
    const [y] = b.aiOnnx.if([c], {
      then_branch: subgraph(b, 0, (s) => [s.aiOnnx.mul([x, x])]),
      else_branch: subgraph(b, 0, (s) => [s.aiOnnx.identity([x])]),
    });
    b.addOutputTensor(y);
    const { session, counts } = counting(b);
    expect(numbers(session.run({ c: bool(true), x: floats([3]) })[y])).toEqual([0, 1, 4]);
    expect(numbers(session.run({ c: bool(false), x: floats([3]) })[y])).toEqual([0, 1, 2]);
    expect(counts.compiled).toBe(1);
  });

  function uneven(b: Builder, c: string): string {
    const x = b.addInputTensor("FLOAT", [2], "x");
    const [y] = b.aiOnnx.if([c], {
      then_branch: subgraph(b, 0, (s) => [s.aiOnnx.concat([x, x], { axis: 0 })]),
      else_branch: subgraph(b, 0, (s) => [s.aiOnnx.relu([x])]),
    });
    b.addOutputTensor(y);
    return y;
  }

  test("whose branches differ in shape is compiled for the condition that it is fed", () => {
    const b = new Builder();
    const y = uneven(b, b.addInputTensor("BOOL", [], "c"));
    const session = open(b);
    session.prepareDevice();
    expect([true, false].map((c) => session.run({ c: bool(c), x: floats([2]) })[y].dims)).toEqual([[4], [2]]);
  });

  test("whose shape depends on data is refused", () => {
    const b = new Builder();
    uneven(b, b.aiOnnx.slice([b.addInputTensor("BOOL", [100], "c")], { starts: [0], ends: [1] }));
    expect(thrownBy(() => open(b).prepareDevice()).code).toBe("data-dependent-shape");
  });

  test("with a constant condition never grows the other branch", () => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [2], "x");
    const [y] = b.aiOnnx.if([b.addInitializedInputTensor(bool(false))], {
      then_branch: subgraph(b, 0, (s) => [s.aiOnnx.reshape([x], { shape: [7] })]),
      else_branch: subgraph(b, 0, (s) => [s.aiOnnx.add([x, x])]),
    });
    b.addOutputTensor(y);
    expect(numbers(open(b).run({ x: floats([2]) })[y])).toEqual([0, 2]);
  });
});

describe("Loop", () => {
  test("takes its trip count at run time, and swaps what it carries", () => {
    const b = new Builder();
    const [n, x, y] = [
      b.addInputTensor("INT64", [], "n"),
      ...[0, 1].map((v) => b.addInitializedInputTensor(int64(v))),
    ];
    const body = subgraph(b, 4, (s, [, c, p, q]) => [c, q, s.aiOnnx.add([p, q])]);
    const [fibonacci] = b.aiOnnx.loop([n, "", x, y], { body });
    b.addOutputTensor(fibonacci);
    const { session, counts } = counting(b);
    expect([10, 0, 90].map((count) => session.run({ n: int64(count) })[fibonacci].data[0])).toEqual([
      55n,
      0n,
      2880067194370816120n,
    ]);
    expect(counts.compiled).toBe(1);
  });

  test("stops when its body says so", () => {
    const b = new Builder();
    const [flags, x] = [b.addInputTensor("BOOL", [100], "flags"), b.addInputTensor("FLOAT", [1], "x")];
    const body = subgraph(b, 4, (s, [, , f, p]) => {
      const [head, tail] = s.aiOnnx.split([f], { split: [1, 99] });
      return [head, s.aiOnnx.concat([tail, head], { axis: 0 }), s.aiOnnx.add([p, x])];
    });
    const [, y] = b.aiOnnx.loop(["", b.addInitializedInputTensor(bool(true)), flags, x], { body });
    b.addOutputTensor(y);
    const feeds = {
      flags: tensor(
        "bool",
        [100],
        Array.from({ length: 100 }, (_, i) => Number(i < 3)),
      ),
      x: floats([1], [2]),
    };
    expect(numbers(open(b).run(feeds)[y])).toEqual([10]);
  });

  test("that can never end is refused", () => {
    const b = new Builder();
    const body = subgraph(b, 3, (_, [, c, p]) => [c, p]);
    b.addOutputTensor(b.aiOnnx.loop(["", "", b.addInputTensor("FLOAT", [1])], { body })[0]);
    expect(thrownBy(() => open(b).prepareDevice()).message).toContain("never end");
  });

  test("stacks its scan outputs", () => {
    const b = new Builder();
    const [n, x] = [b.addInputTensor("INT64", [], "n"), b.addInputTensor("FLOAT", [2], "x")];
    const body = subgraph(b, 3, (s, [i, c, p]) => [s.aiOnnx.identity([c]), s.aiOnnx.add([p, x]), p, i]);
    const [, sums, turns] = b.aiOnnx.loop([n, b.addInitializedInputTensor(bool(true)), x], { body });
    for (const id of [sums, turns]) b.addOutputTensor(id);
    const session = open(b);
    const outputs = session.run({ n: int64(3), x: floats([2], [1, 10]) });
    expect([numbers(outputs[sums]), numbers(outputs[turns])]).toEqual([
      [1, 10, 2, 20, 3, 30],
      [0, 1, 2],
    ]);
    expect(session.run({ n: int64(0), x: floats([2]) })[sums].dims).toEqual([0, 2]);
  });

  test("is unrolled when what it carries grows", () => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [1], "x");
    const body = subgraph(b, 3, (s, [, c, p]) => [
      c,
      s.aiOnnx.concat([p, s.aiOnnx.add([p, x])], { axis: 0 }),
    ]);
    const [y] = b.aiOnnx.loop([b.addInitializedInputTensor(int64(2)), "", x], { body });
    b.addOutputTensor(y);
    expect(numbers(open(b).run({ x: floats([1], [1]) })[y])).toEqual([1, 2, 2, 3]);
  });

  test("leaves alone an outer tensor that only its body reads", () => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [2], "x");
    const doubled = b.aiOnnx.add([x, x]);
    const body = subgraph(b, 3, (s, [, c, p]) => [c, s.aiOnnx.add([doubled, p])]);
    const [y] = b.aiOnnx.loop([b.addInitializedInputTensor(int64(3)), "", x], { body });
    b.addOutputTensor(y);
    expect(numbers(open(b).run({ x: floats([2], [1, 2]) })[y])).toEqual([7, 14]);
  });
});

describe("Scan", () => {
  const sums = (b: Builder) =>
    subgraph(b, 2, (s, [total, next]) => {
      const sum = s.aiOnnx.add([total, next]);
      return [sum, s.aiOnnx.identity([sum])];
    });

  test("follows its axes and directions", () => {
    const b = new Builder();
    const inputs = [b.addInitializedInputTensor(floats([2], [0, 0])), b.addInputTensor("FLOAT", [2, 3], "x")];
    const attributes = {
      num_scan_inputs: 1,
      scan_input_axes: [-1],
      scan_input_directions: [1],
      scan_output_axes: [1],
    };
    const ids = b.aiOnnx.scan(inputs, { body: sums(b), ...attributes });
    for (const id of ids) b.addOutputTensor(id);
    const outputs = open(b).run({ x: floats([2, 3]) });
    expect(ids.map((id) => numbers(outputs[id]))).toEqual([
      [3, 12],
      [2, 3, 3, 5, 9, 12],
    ]);
  });

  test("of opset 8 has a batch, with a length for each entry", () => {
    const b = new Builder({ opsets: { "ai.onnx": 8 } });
    const inputs = [ints(3, 1), floats([2, 1], [0, 0])].map((each) => b.addInitializedInputTensor(each));
    const ids = b.aiOnnx.scan([...inputs, b.addInputTensor("FLOAT", [2, 3, 1], "x")], {
      body: sums(b),
      num_scan_inputs: 1,
    });
    for (const id of ids) b.addOutputTensor(id);
    const outputs = open(b).run({ x: floats([2, 3, 1]) });
    expect(ids.map((id) => numbers(outputs[id]))).toEqual([
      [3, 3],
      [0, 1, 3, 3, 0, 0],
    ]);
  });
});

describe("Call", () => {
  function chain(calls: number) {
    const b = new Builder();
    const callee = subgraph(b, 1, (s, [p]) => [s.aiOnnx.mul([p, p])]);
    let y = b.addInputTensor("FLOAT", [2], "x");
    for (let i = 0; i < calls; i++) [y] = b.aiGraphcore.call([y], { callee });
    b.addOutputTensor(y);
    const session = open(b);
    return {
      values: numbers(session.run({ x: floats([2], [2, 3]) })[y]),
      vertices: session.getProfile().vertices,
    };
  }

  test("compiles its callee once", () => {
    expect(chain(3)).toEqual({ values: [256, 6561], vertices: chain(1).vertices });
  });

  test("tells callees apart by their weights alone", () => {
    const b = new Builder();
    const weight = b.addInitializedInputTensor(floats([2], [1, 2]));
    const callee = subgraph(b, 1, (s, [p]) => [
      s.aiOnnx.mul([p, s.addInitializedInputTensor(floats([2], [3, 4]))]),
    ]);
    const [y] = b.aiGraphcore.call(b.aiGraphcore.call([weight], { callee }), { callee });
    b.addOutputTensor(y);
    const fnModel = Buffer.from(b.getModelProto());
    fnModel.writeFloatLE(10, fnModel.lastIndexOf(Buffer.from(Float32Array.of(3, 4).buffer)));
    expect(numbers(open(b, { fnModel }).run()[y])).toEqual([30, 32]);
  });

  test("is inlined where an argument decides a shape", () => {
    const b = new Builder();
    const callee = subgraph(b, 2, (s, inputs) => [s.aiOnnx.reshape(inputs)]);
    const [y] = b.aiGraphcore.call(
      [b.addInputTensor("FLOAT", [4], "x"), b.addInitializedInputTensor(ints(2, 2))],
      { callee },
    );
    expect(b.getTensorShape(y)).toEqual([2, 2]);
  });
});

test("PackedDataBlock unpacks, calls back and packs", () => {
  const b = new Builder();
  const list = (...values: number[]) => b.addInitializedInputTensor(tensor("uint32", [4], values));
  const [offsets, lengths] = [list(0, 1, 4, 6), list(1, 3, 2, 1)];
  // Each row gains the first row of its own sequence.
  const callback = subgraph(b, 1, (s, [p]) => [
    s.aiOnnx.add([p, s.aiOnnx.slice([p], { starts: [0], ends: [1], axes: [1] })]),
  ]);
  const inputs = [b.addInputTensor("FLOAT", [7, 1], "x"), offsets, lengths, offsets, lengths];
  const y = b.aiGraphcore.packeddatablock(inputs, {
    maxSequenceLengths: [3],
    resultSize: 8,
    callbackBatchSize: 2,
    callback,
  });
  b.addOutputTensor(y);
  expect(numbers(open(b).run({ x: floats([7, 1]) })[y])).toEqual([0, 2, 3, 4, 8, 9, 12, 0]);
});

test("a deep chain of Ifs whose last branch has another shape stays within the limit of nodes", () => {
  const b = new Builder();
  const x = b.addInputTensor("FLOAT", [1], "x");
  const first = b.addInputTensor("BOOL", [], "first");
  const chain = (builder: Builder, depth: number): string =>
    depth === 0
      ? builder.aiOnnx.concat([x, x], { axis: 0 })
      : builder.aiOnnx.if([first], {
          then_branch: subgraph(builder, 0, ({ aiOnnx }) => [aiOnnx.neg([x])]),
          else_branch: subgraph(builder, 0, (inner) => [chain(inner, depth - 1)]),
        })[0];
  const out = chain(b, 20);
  b.addOutputTensor(out);
  expect(numbers(open(b).run({ x: floats([1], [3]), first: bool(false) })[out])).toEqual([3, 3]);
});

describe("an unknown operator behind an output that nothing reads", () => {
  const unknown = (b: Builder, x: string) =>
    b.customOp({ domain: "com.acme", type: "Unknown", version: 1 }, [x])[0];

  test("does not stop an If", () => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [2], "x");
    const [, y] = b.aiOnnx.if([b.addInputTensor("BOOL", [], "flag")], {
      then_branch: subgraph(b, 0, (inner) => [unknown(inner, x), inner.aiOnnx.neg([x])]),
      else_branch: subgraph(b, 0, ({ aiOnnx }) => [aiOnnx.relu([x]), aiOnnx.add([x, x])]),
    });
    b.addOutputTensor(y);
    const session = open(b);
    const results = [true, false].map((flag) =>
      numbers(session.run({ x: floats([2], [1, 2]), flag: bool(flag) })[y]),
    );
    expect(results).toEqual([
      [-1, -2],
      [2, 4],
    ]);
  });

  test("does not stop a Loop, which still carries what its later turns need", () => {
    const b = new Builder();
    const x = b.addInputTensor("FLOAT", [1], "x");
    const body = subgraph(b, 6, (inner, [, condition, sum, step, growth, idle]) => {
      const { aiOnnx } = inner;
      const carried = [aiOnnx.add([sum, step]), aiOnnx.add([step, growth]), aiOnnx.add([growth, x])];
      return [condition, ...carried, unknown(inner, idle), unknown(inner, sum)];
    });
    const [y] = b.aiOnnx.loop([b.addInputTensor("INT64", [], "turns"), "", x, x, x, x], { body });
    b.addOutputTensor(y);
    expect(numbers(open(b).run({ x: floats([1], [1]), turns: int64(4) })[y])).toEqual([1 + 1 + 2 + 4 + 7]);
  });
});
