import { describe, expect, it } from "vitest";
import {
  BOOL,
  Call,
  Copy,
  defineVertex,
  Engine,
  FLOAT,
  HALF,
  InOut,
  PrintTensor,
  Sequence,
  Vector,
  WriteUndef,
} from "../src/index.js";
import { copy, execute, FOUR, given, unary } from "./planted.js";
import { graphOf, thrownBy, variable } from "./support.js";

function dropTail(v) {
  for (let i = 0; i < 3; i++) v.out[i] = v.in[i];
}

/** A vertex that writes y. `next` gives the steps that follow, and what the host does after a run: by default, read y. */
function setUp(compute, next = (_graph, _y) => [], { type = FLOAT, tile = 0, check = true } = {}) {
  const graph = graphOf();
  const y = variable(graph, type, [4], tile, "y");
  const first = execute(graph, unary(compute, type), {
    in: given(graph, type, type === BOOL ? [1, 0, 1, 0] : FOUR),
    out: y,
  });
  const [steps = [], use = (engine) => engine.readTensor("y")] = next(graph, y);
  graph.createHostRead("y", y);
  const warnings: string[] = [];
  const engine = new Engine(graph, new Sequence([first, ...steps]), {
    check,
    onWarning: (message) => warnings.push(message),
  });
  engine.setPrintTensorStream({ write() {} });
  return { engine, warnings, use };
}

function warningsOf({ engine, warnings, use }) {
  for (let i = 0; i < 2; i++) {
    engine.run();
    use(engine);
  }
  expect(engine.getProfile().findings).toEqual([]);
  return warnings;
}

const saying = (text) => [expect.stringContaining(text)];

describe("an Output element that nothing wrote", () => {
  it.each([
    [FLOAT, 0],
    [HALF, 1],
    [BOOL, 0],
  ])("gets one warning when the host reads it: %s on tile %i", (type, tile) => {
    expect(warningsOf(setUp(dropTail, undefined, { type, tile }))).toEqual([
      expect.stringMatching(
        /^The host got element 3 of the tensor "y", which nothing wrote\. On tile 0, the vertex "Unary" in compute set "cs" .* at out\[3\]\./,
      ),
    ]);
    expect(warningsOf(setUp(copy, undefined, { type, tile }))).toEqual([]);
    expect(warningsOf(setUp(dropTail, undefined, { type, tile, check: false }))).toEqual([]);
  });

  it("is followed through copies and a remote buffer", () => {
    const next = (graph, y) => {
      const buffer = graph.addRemoteBuffer("rows", FLOAT, 4);
      const z = variable(graph, FLOAT, [4], 2);
      graph.createHostRead("z", z);
      const use = (engine) => [engine.readTensor("z"), engine.copyFromRemoteBuffer("rows")];
      return [[new Copy(y, buffer), new Copy(buffer, z.reverse(0))], use];
    };
    expect(warningsOf(setUp(dropTail, next))).toEqual([
      ...saying('element 0 of the tensor "z"'),
      ...saying('element 3 of a row of the remote buffer "rows"'),
    ]);
  });

  it("is seen in a stream, a host function and a print", () => {
    const run = setUp(
      () => {},
      (graph, y) => {
        const fn = graph.addHostFunction("f", [{ type: FLOAT, numElements: 4 }], []);
        const out = graph.addDeviceToHostFIFO("out", FLOAT, 4);
        return [[new Copy(y, out), new Call(fn, [y], []), new PrintTensor("p", y)], () => {}];
      },
    );
    run.engine.connectStream("out", new Float32Array(4));
    run.engine.connectHostFunction("f", () => {});
    expect(warningsOf(run)).toEqual([
      ...saying('element 0 and 3 more of the stream "out"'),
      ...saying('input 0 of the host function "f"'),
      ...saying('the printed tensor "p"'),
    ]);
  });

  const Finish = defineVertex({
    name: "Finish",
    fields: { data: InOut(Vector(FLOAT)) },
    compute: (v) => {
      v.data[3] = 0;
    },
  });

  it.each([
    ["stays on the tiles", (_, y) => [[new PrintTensor("head", y.slice(0, 3))], () => {}]],
    ["a copy fills", (graph, y) => [[new Copy(given(graph, FLOAT, [0]), y.slice(3, 4))]]],
    ["a later vertex fills", (graph, y) => [[execute(graph, Finish, { data: y })]]],
    ["the program gives up", (_, y) => [[new WriteUndef(y)]]],
  ])("gets none if it is one that %s", (_, next) => expect(warningsOf(setUp(dropTail, next))).toEqual([]));

  it("gets none if its vertex failed", () => {
    const { engine, warnings, use } = setUp(() => false);
    expect(thrownBy(() => engine.run()).code).toBe("vertex-failed");
    use(engine);
    expect(warnings).toEqual([]);
  });

  it("gets one, without its vertex, after hundreds of others", () => {
    const next = (graph) => {
      const outs = Array.from({ length: 300 }, () => variable(graph, FLOAT, [4]));
      const type = unary(dropTail);
      const x = given(graph, FLOAT, FOUR);
      graph.createHostRead("last", outs[299]);
      return [outs.map((out) => execute(graph, type, { in: x, out })), (engine) => engine.readTensor("last")];
    };
    expect(warningsOf(setUp(copy, next))).toEqual(saying("A vertex left part of an Output unwritten"));
  });
});
