import { expect, it } from "vitest";
import {
  Call,
  Copy,
  defineVertex,
  Engine,
  Execute,
  FLOAT,
  Output,
  PrintTensor,
  Repeat,
  Sequence,
  serializeToJSON,
} from "../src/index.js";
import { constant, graphOf, oneVertex, thrownBy, variable } from "./support.js";

const cause = new Error("disk full");
const write = () => {
  throw cause;
};

it.each([
  [
    "setPrintTensorStream",
    (graph, prog) => {
      const engine = new Engine(graph, prog);
      engine.setPrintTensorStream({ write });
      engine.run();
    },
  ],
  ["printProfileSummary", (graph, prog) => new Engine(graph, prog).printProfileSummary({ write })],
  ["outputComputeGraph", (graph, prog) => graph.outputComputeGraph({ write }, [prog])],
  ["outputVertexGraph", (graph, prog) => graph.outputVertexGraph({ write }, [prog])],
  ["serialize", (graph) => graph.serialize({ write }, "Binary")],
  ["serializeToJSON", () => serializeToJSON({ write }, {})],
  ["onProgress", (graph, prog) => new Engine(graph, prog, { onProgress: write })],
  ["onProgress", (graph, prog) => new Engine(graph, prog, {}, write)],
])("gives a code to what the user's %s throws", (name, action) => {
  const graph = graphOf();
  expect(thrownBy(() => action(graph, new PrintTensor("x", constant(graph, FLOAT, [1]))))).toMatchObject({
    code: "callback-failed",
    message: expect.stringContaining(`${name} threw Error: disk full`),
    cause,
  });
});

it.each([
  ["kernels.gp", 'loadCodelets("kernels.gp")'],
  ["kernels.cpp", 'compileCodelets("kernels.cpp")'],
])("says what turns %s into vertex types", (path, advice) => {
  expect(thrownBy(() => graphOf().addCodelets(path)).message).toContain(`Pass ${advice}`);
});

function echo(options) {
  const graph = graphOf();
  const x = variable(graph, FLOAT, [1]);
  const [inward, outward] = [
    graph.addHostToDeviceFIFO("in", FLOAT, 1),
    graph.addDeviceToHostFIFO("out", FLOAT, 1),
  ];
  return new Engine(graph, new Repeat(2, new Sequence([new Copy(inward, x), new Copy(x, outward)])), options);
}

it.each([
  [{}, "prefetch complete 1 sent prefetch fetch complete 2 sent"],
  [{ "exchange.enablePrefetch": "false" }, "fetch complete 2 sent fetch complete 2 sent"],
])("with the options %j, a stream's callback object hears: %s", (options, expected) => {
  const log = [];
  class Source {
    #isReady = true;
    prefetch(buffer) {
      log.push("prefetch");
      if (!this.#isReady) return "NotAvailable";
      this.#isReady = false;
      buffer[0] = 1;
      return "Success";
    }
    fetch(buffer) {
      log.push("fetch");
      buffer[0] = 2;
    }
    complete = () => log.push("complete");
  }
  const engine = echo(options);
  engine.connectStreamToCallback("in", new Source());
  engine.connectStreamToCallback("out", {
    prefetch: write,
    fetch: ([x]) => log.push(x),
    complete: () => log.push("sent"),
  });
  engine.run();
  expect(log.join(" ")).toBe(expected);
});

it("refuses a stream's callback object with no fetch, and gives a code to what one throws", () => {
  const engine = echo();
  for (const callback of [{}, null])
    expect(thrownBy(() => engine.connectStreamToCallback("in", callback)).code).toBe("invalid-argument");
  engine.connectStream("in", [0]);
  engine.connectStreamToCallback("out", { fetch() {}, complete: write });
  expect(thrownBy(() => engine.run())).toMatchObject({ code: "callback-failed", cause });
});

const later = async () => {};
const now = () => {};

it.each([
  ["a function that fills", "in", later],
  ["a function that reads", "out", later],
  ["fetch", "in", { fetch: later }],
  ["prefetch", "in", { prefetch: later, fetch: now }],
  ["complete", "out", { fetch: now, complete: later }],
])("warns once of a stream's async callback: %s", (_, handle, callback) => {
  const warnings = [];
  const engine = echo({ onWarning: (message) => warnings.push(message) });
  for (const each of ["in", "out"]) engine.connectStreamToCallback(each, now);
  engine.run();
  expect(warnings).toEqual([]);
  engine.connectStreamToCallback(handle, callback);
  engine.run();
  expect(warnings).toEqual([
    expect.stringContaining(`the stream "${handle}" returned a promise, which is not awaited`),
  ]);
});

it("warns of an async host function, and of an async vertex", () => {
  const graph = graphOf();
  const x = variable(graph, FLOAT, []);
  const Late = defineVertex({ name: "Late", fields: { x: Output(FLOAT) }, compute: later });
  const prog = new Sequence([
    new Call(graph.addHostFunction("f", [], [{ type: FLOAT, numElements: 1 }]), [], [x]),
    new Execute(oneVertex(graph, Late, { x })),
  ]);
  const warnings = [];
  const engine = new Engine(graph, prog, { onWarning: (message) => warnings.push(message) });
  engine.connectHostFunction("f", later);
  engine.run();
  expect(warnings).toEqual([
    expect.stringContaining('the host function "f" returned a promise'),
    expect.stringContaining('The compute of "Late" returned a promise'),
  ]);
});
