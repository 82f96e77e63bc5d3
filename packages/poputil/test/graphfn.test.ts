import {
  Copy,
  defineVertex,
  Engine,
  Execute,
  FLOAT,
  If,
  INT,
  InOut,
  Input,
  Sequence,
  Vector,
} from "@emu/poplar";
import { Harness, thrownBy } from "@emu/testing";
import { describe, expect, test } from "vitest";
import { duplicate, graphfn } from "../src/index.js";

const { input, inout, output, created, VoidFunction, ProgramFunction, TensorFunction } = graphfn;

const Accumulate = defineVertex({
  name: "Accumulate",
  fields: { total: InOut(Vector(FLOAT)), term: Input(Vector(FLOAT)) },
  compute(v) {
    for (let i = 0; i < v.total.length; i++) v.total[i] += v.term[i];
  },
});

function accumulate(graph, total, term, debug) {
  const cs = graph.addComputeSet(debug);
  graph.setTileMapping(graph.addVertex(cs, Accumulate, { total, term }), 0);
  return new Execute(cs);
}

function setUp() {
  const h = new Harness();
  const [a, b, c] = [
    [1, 2],
    [10, 20],
    [100, 200],
  ].map((values) => h.input(FLOAT, [2], values));
  return { h, graph: h.graph, prog: h.prog, a, b, c };
}

function adder(graph, a, inlined) {
  const body = (args, prog, debug) => {
    const sum = duplicate(graph, args[0], prog, debug);
    prog.add(accumulate(graph, sum, args[1], debug));
    return sum;
  };
  return new TensorFunction(graph, [input(a, "x"), input(a, "y")], body, inlined, "adder");
}

describe.each([false, true])("inlined: %s", (inlined) => {
  test("each call of a TensorFunction has a result of its own", () => {
    const { h, graph, prog, a, b, c } = setUp();
    const add = adder(graph, a, inlined);
    const first = add.call([a, b], prog);
    const { outputs, profile } = h.run([first, add.call([first, c], prog)]);
    expect(outputs).toEqual([
      [11, 22],
      [111, 222],
    ]);
    expect(profile.vertices).toBe(1);
  });

  test("inout, output and created arguments come back, and G8: writes to inputs don't", () => {
    const { h, graph, prog, a, b, c } = setUp();
    let built = 0;
    const body = (args, steps) => {
      built++;
      steps.add(accumulate(graph, args[1], args[0]));
      steps.add(accumulate(graph, args[0], args[1]));
      steps.add(new Copy(args[0], args[2]));
      args[3] = args[1].reverse(0);
    };
    const f = new VoidFunction(graph, [input(a), inout(b), output(c), created()], body, inlined);
    const args = [a, b, c, undefined];
    f.call(args, prog);
    const made = args[3];
    f.call(args, prog);
    expect(h.run([a, b, c, made, args[3]]).outputs).toEqual([
      [1, 2],
      [12, 24],
      [13, 26],
      [22, 11],
      [24, 12],
    ]);
    expect(built).toBe(1);
  });

  test("a ProgramFunction's call is a program", () => {
    const { h, graph, prog, a, b } = setUp();
    const f = new ProgramFunction(
      graph,
      [inout(a), input(a)],
      (args) => accumulate(graph, args[0], args[1]),
      inlined,
    );
    const call = f.call([a, b]);
    prog.add(new Sequence([call, call]));
    expect(h.read(a)).toEqual([21, 42]);
  });

  test("G4: what the body doesn't write of an output is 0, never the last call's", () => {
    const { h, graph, prog, a, b, c } = setUp();
    const flags = h.input(INT, [2], [1, 0]);
    const body = ([flag, from, to], steps) => steps.add(new If(flag, new Copy(from.at(0), to.at(0))));
    const f = new VoidFunction(graph, [input(flags.at(0)), input(a), output(a)], body, inlined);
    f.call([flags.at(0), a, b], prog);
    f.call([flags.at(1), a, c], prog);
    expect(h.run([b, c]).outputs).toEqual([
      [1, 0],
      [0, 0],
    ]);
  });

  test("G4: an output that the body reads before overwriting it starts as 0 in each call", () => {
    const { h, graph, prog, a, b, c } = setUp();
    const before = graph.clone(a);
    const body = ([from, to], steps) => steps.add(new Sequence([new Copy(to, before), new Copy(from, to)]));
    const f = new VoidFunction(graph, [input(a), output(a)], body, inlined);
    f.call([a, b], prog);
    f.call([a, c], prog);
    expect(h.read(before)).toEqual([0, 0]);
  });
});

test("a called body's code is counted once, and an inlined one's at each call", () => {
  const [called, inlined] = [false, true].map((inline) => {
    const { h, graph, prog, a, b } = setUp();
    const add = adder(graph, a, inline);
    let total = a;
    for (let i = 0; i < 20; i++) total = add.call([total, b], prog);
    return h.run([total]).profile.memory.byTile[0];
  });
  expect(called).toBeLessThan(inlined);
});

test("the function and each call have a debug context, with the user's line", () => {
  const { graph, prog, a, b } = setUp();
  adder(graph, a, false).call([a, b], prog, "first call");
  const { debug } = new Engine(graph, prog).getProfile();
  const [definition, call, parameter] = ["adder", "first call", "x"].map((name) =>
    debug.find((entry) => entry.name === name),
  );
  expect(definition).toMatchObject({
    layer: "poplibs",
    values: { api: "TensorFunction", args: { inlined: false } },
  });
  expect(call.values.output).toEqual({ shape: "[2]", type: "float" });
  expect(call.location.file).toMatch(/graphfn\.test\.ts$/);
  expect(parameter.parentId).toBe(definition.id);
  const inner = debug.find((entry) => entry.values.api === "duplicate");
  expect(inner.parentId).toBe(definition.id);
  expect(inner.location.line).toBeLessThan(definition.location.line);
});

test.each([
  ["G1: too few arguments", "argument-count", ({ a }) => [a]],
  ["G2: an extra argument", "argument-count", ({ a, b, c }) => [a, b, c]],
  ["G3: a wrong size", "shape-mismatch", ({ a, b }) => [a, b.at(0)]],
  ["G3: a wrong type", "type-mismatch", ({ a, b }) => [a, b.reinterpret(INT)]],
  ["G3: a broadcast to write to", "not-writable", ({ a, b }) => [a, b.slice(0, 1).broadcast(2, 0)]],
  ["G5: one tensor in two inout slots", "overlapping-arguments", ({ a }) => [a, a.reverse(0)]],
])("%s adds nothing", (_, code, pick) => {
  const context = setUp();
  const f = new TensorFunction(context.graph, [inout(context.a), inout(context.a)], (args) => args[0]);
  const args = pick(context);
  const { length } = args;
  expect(thrownBy(() => f.call(args, context.prog)).code).toBe(code);
  expect(context.prog.isEmpty()).toBe(true);
  expect(args).toHaveLength(length);
});

test("G6, G7: a body must set its created slots, and no others", () => {
  const { graph, a, b } = setUp();
  const replace = (args) => {
    args[0] = b;
  };
  expect(thrownBy(() => new VoidFunction(graph, [created("sum")], () => {})).message).toMatch(
    /created argument 0 \("sum"\)/,
  );
  expect(thrownBy(() => new TensorFunction(graph, [], () => undefined)).code).toBe("invalid-function");
  expect(thrownBy(() => new VoidFunction(graph, [input(a)], replace)).code).toBe("invalid-function");
});

test("G8: a TensorFunction's body sees only the declared arguments", () => {
  const { graph, a } = setUp();
  const lengths = [];
  new TensorFunction(graph, [input(a)], (args) => args[lengths.push(args.length) - 1]);
  expect(lengths).toEqual([1]);
});

describe("with assignable arguments", () => {
  const options = { assignableArgs: true };

  test("a call copies out what the body left in an output's slot", () => {
    const { h, graph, prog, a, b, c } = setUp();
    const body = (args) => {
      args[1] = args[0].reverse(0);
      return new Sequence();
    };
    const signature = [input(a), output(a)];
    prog.add(new ProgramFunction(graph, signature, body, false, "flip", options).call([b, c]));
    expect(h.run([c]).outputs).toEqual([[20, 10]]);
    expect(thrownBy(() => new ProgramFunction(graph, signature, body)).code).toBe("invalid-function");
    expect(
      thrownBy(() => new VoidFunction(graph, signature, (args) => args.fill(1), false, "", options)).code,
    ).toBe("invalid-function");
  });

  test("a TensorFunction's body sees a slot for its result, and its callers don't", () => {
    const { h, graph, prog, a, b } = setUp();
    const body = (args) => {
      expect([args.length, args[1]]).toEqual([2, undefined]);
      return args[0];
    };
    const args = [b];
    const result = new TensorFunction(graph, [input(a)], body, false, "same", options).call(args, prog);
    expect([args.length, h.run([result]).outputs]).toEqual([1, [[10, 20]]]);
  });
});
