import { describe, expect, it } from "vitest";
import { defineVertex, Engine, Execute, Field, FLOAT, Output, Repeat, Vector } from "../src/index.js";
import { execute, findingsOf, plant, runChecked } from "./planted.js";
import { graphOf, variable } from "./support.js";

const fields = { scale: Field(FLOAT), table: Field(Vector(FLOAT)), out: Output(FLOAT) };
const typeOf = (compute, kind = "vertex") => defineVertex({ name: "Stateful", kind, fields, compute });
const step = (graph, type, state = {}) => execute(graph, type, { out: variable(graph, FLOAT, []), ...state });
const code = "uninitialised-read";

describe("state that has no value", () => {
  for (const kind of ["vertex", "multi", "supervisor"])
    plant(`a scalar, in a ${kind}`, { code, field: "scale", at: "v.scale" }, (graph, bug) =>
      step(
        graph,
        typeOf((v) => void (bug && v.scale), kind),
      ),
    );

  plant("a vector's element", { code, field: "table", at: "v.table[0]" }, (graph, bug) =>
    step(
      graph,
      typeOf((v) => void v.table[0]),
      bug ? {} : { table: [1] },
    ),
  );

  plant("a vector's length", { code, field: "table" }, (graph, bug) =>
    step(
      graph,
      typeOf((v) => void v.table.length),
      bug ? {} : { table: [] },
    ),
  );

  it("is 0 or empty, until its vertex assigns it", () => {
    const graph = graphOf();
    const out = variable(graph, FLOAT, []);
    const count = typeOf((v) => {
      v.out[0] = v.table.length + ++v.scale;
    });
    const prog = new Repeat(3, execute(graph, count, { out }));
    graph.createHostRead("out", out);
    for (const check of [false, true]) {
      const engine = new Engine(graph, prog, { check, tolerateFindings: [code], onWarning() {} });
      engine.run();
      expect([...engine.readTensor("out")]).toEqual([3]);
    }
  });

  it("has one from the run that assigns it", () => {
    let runs = 0;
    const type = typeOf((v) => {
      if (runs++ === 0) v.scale = 0;
      else v.out[0] = v.scale;
    });
    runChecked((graph) => new Repeat(2, step(graph, type)));
    expect(runs).toBe(2);
  });

  it("belongs to one vertex, whatever order the tiles are in, and to one engine", () => {
    const graph = graphOf();
    const cs = graph.addComputeSet();
    const type = typeOf((v) => {
      v.out[0] = v.scale++;
    });
    for (const tile of [3, 1, 2]) {
      const out = variable(graph, FLOAT, [], tile);
      graph.setTileMapping(graph.addVertex(cs, type, tile === 3 ? { out } : { out, scale: 0 }), tile);
    }
    for (let i = 0; i < 2; i++) {
      const engine = new Engine(graph, new Execute(cs), { check: true });
      expect(() => engine.run()).toThrow('reads its field "scale", which holds no value');
      expect(engine.getProfile().findings).toMatchObject([{ tile: 3, count: 1 }]);
    }
  });

  it("is read by a supervisor only if it passes that field to a worker", () => {
    const build = (workerFields) => (graph) => {
      const worker = defineVertex({ name: "Worker", fields: workerFields, compute() {} });
      const launch = (v, supervisor) => {
        supervisor.run(worker, v);
        supervisor.sync();
      };
      return step(graph, typeOf(launch, "supervisor"));
    };
    runChecked(build({ out: fields.out }));
    expect(findingsOf(build({ scale: fields.scale }))).toMatchObject([{ code, field: "scale", count: 1 }]);
  });
});
