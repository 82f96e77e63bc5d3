import { expect, it } from "vitest";
import { Copy, Engine, FLOAT, PrintTensor, Repeat, Sequence } from "../src/index.js";
import { constant, graphOf, thrownBy, variable } from "./support.js";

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
