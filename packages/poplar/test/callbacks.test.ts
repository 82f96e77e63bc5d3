import { expect, it } from "vitest";
import { Engine, FLOAT, PrintTensor } from "../src/index.js";
import { constant, graphOf, thrownBy } from "./support.js";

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
