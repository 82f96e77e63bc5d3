import { describe, expect, it } from "vitest";
import { BOOL, compileGraph, Engine, FLOAT, HALF, If, PrintTensor, Repeat, Sequence } from "../src/index.js";
import { apply, execute, FOUR, given, unary } from "./planted.js";
import { graphOf, reopened, thrownBy, variable } from "./support.js";

function engineOf(graph, prog, tolerateFindings) {
  const warnings: string[] = [];
  const executable = reopened(compileGraph(graph, new Sequence([prog]), { check: true, tolerateFindings }));
  return { engine: new Engine(executable, { onWarning: (message) => warnings.push(message) }), warnings };
}

describe("a finding that is tolerated", () => {
  const each = (assign) => (v) => {
    for (let i = 0; i < 4; i++) assign(v, i);
  };
  const firstFour = (assign) => (v, worker) => void (worker.workerId < 4 && assign(v, worker.workerId));

  it.each([
    ["uninitialised-read", each((v, i) => (v.out[i] += v.in[i]))],
    ["out-of-bounds", each((v, i) => (v.out[i] = v.in[i + 1]))],
    ["input-write", each((v, i) => (v.out[i] = v.in[i]++))],
    ["uninitialised-read", firstFour((v, i) => (v.out[i] += 1)), FLOAT, "multi"],
    ["subword-race", firstFour((v, i) => (v.out[i] = v.in[i])), HALF, "multi"],
  ])("%s warns once, stays in the profile, and changes no value", (code, compute, type = FLOAT, kind?) => {
    const graph = graphOf();
    const y = variable(graph, type, [4]);
    graph.createHostRead("y", y);
    const step = execute(graph, unary(compute, type, kind), { in: given(graph, type, FOUR), out: y });
    const prog = new Repeat(3, step);
    const [{ count }] = thrownBy(() => new Engine(graph, prog, { check: true }).run()).findings;
    const { engine, warnings } = engineOf(graph, prog, [code]);
    const unchecked = new Engine(graph, prog);
    for (const one of [engine, engine, unchecked, unchecked]) one.run();
    expect(engine.readTensor("y")).toEqual(unchecked.readTensor("y"));
    expect(warnings).toEqual([expect.stringContaining(`${code}: On tile 0`)]);
    expect(engine.getProfile().findings).toMatchObject([{ code, count: 6 * count }]);
  });

  it("may be named in a string, as OptionFlags hold it", () => {
    const graph = graphOf();
    const prog = new If(variable(graph, BOOL, []), new Sequence());
    const { engine, warnings } = engineOf(graph, prog, "write-race, uninitialised-read");
    engine.run();
    expect(warnings).toEqual([expect.stringContaining("uninitialised-read")]);
    expect(thrownBy(() => engineOf(graph, prog, "nothing")).code).toBe("invalid-option");
  });

  it("lets a program branch on a predicate that holds no value", () => {
    const graph = graphOf();
    const otherwise = new PrintTensor("x", given(graph, FLOAT, [7]));
    const prog = new If(variable(graph, BOOL, []), new Sequence(), otherwise);
    const { engine, warnings } = engineOf(graph, prog, ["uninitialised-read"]);
    const printed = [];
    engine.setPrintTensorStream({ write: (text) => printed.push(text) });
    engine.run();
    expect([printed.length, warnings]).toEqual([1, [expect.stringContaining("branches on a predicate")]]);
    expect(engine.getProfile().findings).toMatchObject([{ code: "uninitialised-read", count: 1 }]);
  });

  it("doesn't use up the limit on faults, or hide another kind", () => {
    const graph = graphOf();
    const reads = 2 ** 19 + 1;
    const prog = apply(graph, (v) => {
      let total = 0;
      for (let i = 0; i < reads; i++) total += v.out[0];
      v.out[4] = total;
    });
    const { engine } = engineOf(graph, prog, ["uninitialised-read"]);
    expect(thrownBy(() => engine.run()).findings).toMatchObject([{ code: "out-of-bounds" }]);
    expect(engine.getProfile().findings).toMatchObject([{ count: reads }, { code: "out-of-bounds" }]);
  });

  it("doesn't take the place of the vertex's failure", () => {
    const graph = graphOf();
    const prog = apply(graph, (v) => v.out[0] === 1);
    const { engine, warnings } = engineOf(graph, prog, ["uninitialised-read"]);
    expect([thrownBy(() => engine.run()).code, warnings.length]).toEqual(["vertex-failed", 1]);
  });

  it("lets an edge be used after its compute", () => {
    const graph = graphOf();
    let kept = [];
    const prog = apply(graph, (v) => {
      kept = v.in;
    });
    const { engine, warnings } = engineOf(graph, prog, ["out-of-bounds"]);
    engine.run();
    expect([kept[1], warnings]).toEqual([2, [expect.stringContaining("after its compute has returned")]]);
  });

  it("ends the run if onWarning throws", () => {
    const graph = graphOf();
    const onWarning = () => JSON.parse("");
    const prog = apply(graph, (v) => void v.out[0]);
    const engine = new Engine(graph, prog, {
      check: true,
      tolerateFindings: ["uninitialised-read"],
      onWarning,
    });
    expect(thrownBy(() => engine.run())).toMatchObject({
      code: "callback-failed",
      cause: expect.any(SyntaxError),
    });
  });
});
