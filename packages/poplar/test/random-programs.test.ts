// Random programs, run by the engine and by an interpreter that gives every element its own place for ever.
import { expect, test } from "vitest";
import * as P from "../src/index.js";
import { forRange, i32 } from "../src/internal/kernel.js";
import { defineKernel } from "../src/kernel/define-kernel.js";
import { forManyChoices, graphOf, reopened, variable } from "./support.js";
import { randomStep, scatterOverTiles } from "./view-oracle.js";

const { INT, Input, Output, InOut, Vector, VectorList, Field } = P;
const mix = (old, input, k) => (Math.imul(old, 3) + input + k) | 0;

/** out[i] = mix(out[i] or 0, in[i], k), as a script and as kernels, with every kind of edge that is planned apart. */
const MIXERS = [true, false].flatMap((accumulates) => {
  const out = (accumulates ? InOut : Output)(Vector(INT));
  const fields = { in: Input(Vector(INT)), out, k: Field(INT) };
  const emit = (read) => (v) =>
    forRange(0, v.out.length, 1, (i) => {
      const old = accumulates ? i32.mul(v.out.plus(i).loadInt(), 3) : 0;
      v.out.plus(i).store("i32", i32.add(i32.add(old, read(v.in, i).loadInt()), v.k.int));
    });
  const compute = (v) => {
    for (let i = 0; i < v.out.length; i++) v.out[i] = mix(accumulates ? v.out[i] : 0, v.in[i], v.k);
  };
  const kernel = { name: "Kernel", fields, cycles: () => 1, emit: emit((input, i) => input.plus(i)) };
  return [
    P.defineVertex({ name: "Script", fields, compute }),
    defineKernel(kernel),
    defineKernel({
      ...kernel,
      constraints: ["elem(*in) != elem(*out)"],
      fields: { ...fields, in: Input(Vector(INT, { align: 16 })) },
    }),
    defineKernel({
      ...kernel,
      fields: { ...fields, in: Input(VectorList(INT)) },
      emit: emit((input, i) => input.row(i)),
    }),
  ].map((type) => ({ type, accumulates }));
});

const AddTo = P.defineVertex({
  name: "AddTo",
  fields: { out: InOut(INT), by: Field(INT) },
  compute: (v) => {
    v.out[0] += v.by;
  },
});

/** Each generator returns the program, and what it does to `memory`, where `undefined` is an undefined value. */
function generate(graph, below, memory) {
  const tiles = graph.getTarget().getNumTiles();
  const variables = Array.from({ length: 3 + below(5) }, () => {
    const shape = [1 + below(3), 4];
    const tensor = graph.addVariable(INT, shape);
    scatterOverTiles(graph, tensor, below);
    const ids = Array.from({ length: tensor.numElements() }, () => memory.push(undefined) - 1);
    return { tensor, shape, ids };
  });
  const part = (whole, count = Infinity) => {
    let view = whole;
    for (let steps = below(2) * below(4); steps > 0; steps--) view = randomStep(view, below);
    return {
      tensor: view.tensor.flatten().slice(0, Math.min(count, view.ids.length)),
      ids: view.ids.slice(0, count),
    };
  };
  /** A destination, and as many elements of another variable, repeated if need be. */
  const pair = () => {
    const index = below(variables.length);
    const to = part(variables[index]);
    const from = part(variables[(index + 1 + below(variables.length - 1)) % variables.length]);
    const count = to.ids.length;
    return [
      {
        tensor: from.tensor.broadcast(count, 0).slice(0, count),
        ids: to.ids.map((_, i) => from.ids[i % from.ids.length]),
      },
      to,
    ];
  };
  const constantOf = (values) => {
    const tensor = graph.addConstant(INT, [values.length], values);
    graph.setTileMapping(tensor, below(tiles));
    return tensor;
  };
  const seen = [];
  const functions = [];

  const leaves = [
    function assign(to = part(variables[below(variables.length)])) {
      const values = to.ids.map(() => below(100));
      return [
        new P.Copy(constantOf(values), to.tensor),
        () => to.ids.forEach((id, i) => void memory.splice(id, 1, values[i])),
      ];
    },
    function copy() {
      const [from, to] = pair();
      return [
        new P.Copy(from.tensor, to.tensor),
        () => to.ids.forEach((id, i) => void memory.splice(id, 1, memory[from.ids[i]])),
      ];
    },
    function execute() {
      const [from, to] = pair();
      const { type, accumulates } = MIXERS[below(MIXERS.length)];
      const cs = graph.addComputeSet();
      const k = below(10);
      const cut = below(to.ids.length + 1);
      for (const [begin, end] of [
        [0, cut],
        [cut, to.ids.length],
      ]) {
        graph.setTileMapping(
          graph.addVertex(cs, type, {
            in: from.tensor.slice(begin, end),
            out: to.tensor.slice(begin, end),
            k,
          }),
          below(tiles),
        );
      }
      const act = () => {
        for (const [i, id] of to.ids.entries()) {
          const [old, input] = [accumulates ? memory[id] : 0, memory[from.ids[i]]];
          memory.readsUndefined ||= old === undefined || input === undefined;
          memory[id] = old === undefined || input === undefined ? undefined : mix(old, input, k);
        }
      };
      return [new P.Execute(cs), act];
    },
    function observe(from = part(variables[below(variables.length)])) {
      const stream = graph.addDeviceToHostFIFO(`s${seen.length}`, INT, from.ids.length);
      const expected = [];
      seen.push(expected);
      return [new P.Copy(from.tensor, stream), () => expected.push(...from.ids.map((id) => memory[id]))];
    },
    function redefine() {
      const whole = variables[below(variables.length)];
      const forget = [
        new P.WriteUndef(whole.tensor),
        () => memory.fill(undefined, whole.ids[0], whole.ids.at(-1) + 1),
      ];
      const rows = whole.shape[0] - (below(8) === 0 ? 1 : 0);
      return join([
        forget,
        ...Array.from({ length: rows }, (_, row) =>
          leaves[0]({ tensor: whole.tensor.at(row), ids: whole.ids.slice(row * 4, row * 4 + 4) }),
        ),
      ]);
    },
  ];
  const join = (parts) => [
    new P.Sequence(parts.map(([program]) => program)),
    () => parts.forEach(([, act]) => void act()),
  ];
  const times = (count, act) => Array.from({ length: count }, act);
  const adding = (counter, by) => {
    const cs = graph.addComputeSet();
    graph.setTileMapping(graph.addVertex(cs, AddTo, { out: counter, by }), below(tiles));
    return new P.Execute(cs);
  };

  const block = (depth) => join(times(1 + below(4), () => statement(depth)));
  const statement = (depth) => {
    const choice = below(depth === 0 ? leaves.length : leaves.length + 5) - leaves.length;
    if (choice < 0) return leaves[choice + leaves.length]();
    const [body, act] = block(depth - 1);
    const count = below(3);
    if (choice === 0) return [new P.Repeat(count, body), () => times(count, act)];
    if (choice === 1) {
      functions.push([graph.addFunction(body), act]);
      const [fn, callee] = functions[below(functions.length)];
      return [new P.Call(fn), callee];
    }
    const [other, otherAct] = block(depth - 1);
    const control = variable(graph, INT, [], below(tiles));
    const start = (value) => new P.Copy(constantOf([value]), control);
    if (choice === 2)
      return [new P.Sequence([start(count), new P.If(control, body, other)]), count ? act : otherAct];
    if (choice === 3)
      return [
        new P.Sequence([
          start(count),
          new P.Switch(control, [
            [0, body],
            [2, other],
          ]),
        ]),
        [act, () => {}, otherAct][count],
      ];
    const loop = new P.RepeatWhileTrue(new P.Sequence([other, adding(control, -1)]), control, body);
    return [
      new P.Sequence([start(count + 1), loop]),
      () => [otherAct(), times(count, () => [act(), otherAct()])],
    ];
  };

  // Most variables start defined, each just before it is first needed or at the very start.
  const fill = () => join(variables.filter(() => below(8) > 0).map((whole) => leaves[0](whole)));
  const programs = [join([fill(), block(3), block(2)]), join([fill(), block(2), leaves[3]()]), block(1)];
  return { programs: programs.slice(0, 1 + below(3)), seen };
}

test.each([
  [1, 1],
  [4, 1],
  [1472, 1],
  [2, 3],
])(
  "random programs on %i tiles of %i IPUs agree with an interpreter that never reuses memory",
  (tiles, ipus) => {
    let compared = 0;
    let checkedRuns = 0;
    const numRuns = tiles > 4 ? 25 : ipus > 1 ? 50 : 100;
    forManyChoices(tiles, numRuns, (below) => {
      const graph = graphOf(tiles, ipus);
      const memory = Object.assign([], { readsUndefined: false });
      const { programs, seen } = generate(graph, below, memory);
      const order = [0, below(programs.length), below(programs.length)];
      for (const index of order) programs[index][1]();

      const executable = P.compileGraph(
        graph,
        programs.map(([program]) => program),
      );
      const profiles = (memory.readsUndefined ? [false] : [false, true]).map((check) => {
        const engine = new P.Engine(check ? reopened(executable) : executable, { check });
        const got = seen.map(() => []);
        for (const [i, values] of got.entries())
          engine.connectStreamToCallback(`s${i}`, (buffer) => values.push(...buffer));
        for (const index of order) engine.run(index);
        expect(
          got.map((values, i) => values.map((value, j) => (seen[i][j] === undefined ? undefined : value))),
        ).toEqual(seen);
        return JSON.stringify(engine.getProfile());
      });
      expect(profiles.at(-1)).toBe(profiles[0]);
      compared += seen.flat().filter((value) => value !== undefined).length;
      checkedRuns += profiles.length - 1;
    });
    expect(compared).toBeGreaterThan(numRuns * 10);
    expect(checkedRuns).toBeGreaterThan(numRuns / 5);
  },
);
