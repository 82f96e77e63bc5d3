import { compileGraph, Engine, FLOAT, Graph, HALF, Sequence, type Tensor, type Type } from "@emu/poplar";
import { largest } from "@emu/poplar/internal";
import { mapTensorLinearly } from "@emu/poputil";
import { expectClose, Harness } from "@emu/testing";
import { expect, test } from "vitest";
import {
  ConvParams,
  createMatMulInputLHS,
  createMatMulInputRHS,
  matMul,
  matMulReportPlan,
  PlanningCache,
  type PlanOptions,
  reportPlanInfo,
} from "../src/index.js";
import { multiply } from "./oracle.js";
import { integers, planValue } from "./support.js";

function build(type: Type, [m, k, n]: number[], options?: PlanOptions) {
  const graph = new Graph();
  const prog = new Sequence();
  const call = [graph, type, [m, k], [k, n], "operand", options] as const;
  graph.createHostRead(
    "c",
    matMul(graph, createMatMulInputLHS(...call), createMatMulInputRHS(...call), prog, "c", options),
  );
  return { graph, prog, plan: matMulReportPlan(graph, type, [m, k], [k, n], options) };
}

test("large layers use most of the chip", () => {
  const graph = new Graph();
  const same = { paddingLower: [1, 1], paddingUpper: [1, 1] };
  const plans = [
    matMulReportPlan(graph, FLOAT, [1056, 1056], [1056, 1056]),
    matMulReportPlan(graph, FLOAT, [1, 4096], [4096, 4096]),
    reportPlanInfo(graph, new ConvParams(FLOAT, 1, [14, 14], [3, 3], 256, 256, 1, same)),
    reportPlanInfo(graph, new ConvParams(FLOAT, 1, [56, 56], [3, 3], 1, 1, 144, same)),
  ];
  for (const plan of plans) expect(planValue(plan, "tiles")).toBeGreaterThanOrEqual(1000);
});

test.each([
  [FLOAT, [300, 500, 200]],
  [HALF, [200, 64, 3000]],
])("the planner's estimate for %s is close to the profile's", (type, shape) => {
  const { graph, prog, plan } = build(type, shape);
  const engine = new Engine(graph, prog);
  engine.run();
  expectClose([planValue(plan, "estimated cycles")], [engine.getProfile().cycles.total], 0.15);
  engine.dispose();
});

test.each([
  [FLOAT, [4096, 4096, 4096]],
  [HALF, [1000, 512, 30000]],
  [FLOAT, [1, 25088, 4096]],
  [FLOAT, [6144, 6144, 6144]],
])("a product of %s %j fits one IPU", (type, shape) => {
  const { graph, prog } = build(type, shape);
  expect(() => compileGraph(graph, prog)).not.toThrow();
});

test("less memory costs more cycles", () => {
  const [roomy, tight] = [0.6, 0.02].map((availableMemoryProportion) => {
    const { graph, prog, plan } = build(FLOAT, [512, 512, 512], { availableMemoryProportion });
    const engine = new Engine(graph, prog);
    const bytes = largest(engine.getProfile().memory.byTile);
    engine.dispose();
    expect(planValue(plan, "bytes per tile")).toBeLessThanOrEqual(availableMemoryProportion * 638976);
    return { bytes, cycles: planValue(plan, "estimated cycles") };
  });
  expect(tight.bytes).toBeLessThan(roomy.bytes);
  expect(tight.cycles).toBeGreaterThan(roomy.cycles);
});

test("a product that cannot fit is planned, and refused when it is compiled", () => {
  const { graph, prog } = build(FLOAT, [1, 20000, 20000]);
  expect(() => compileGraph(graph, prog)).toThrow(expect.objectContaining({ code: "out-of-memory" }));
});

test("a cache holds one plan for each problem", () => {
  const cache = new PlanningCache();
  const graph = new Graph();
  for (const create of [createMatMulInputLHS, createMatMulInputRHS])
    create(graph, FLOAT, [8, 8], [8, 8], "a", {}, cache);
  expect(cache.size()).toBe(1);
  createMatMulInputLHS(graph, HALF, [8, 8], [8, 8], "a", { fullyConnectedPass: "INFERENCE_FWD" }, cache);
  expect(cache.size()).toBe(2);
});

test("a virtual graph's product stays on its tiles", () => {
  const h = new Harness(16);
  const [x, y] = [integers(1, [40, 60]), integers(2, [60, 50])];
  const c = matMul(
    h.graph.createVirtualGraph(10, 14),
    h.input(FLOAT, [40, 60], x),
    h.input(FLOAT, [60, 50], y),
    h.prog,
  );
  expect(
    h.graph.getTileMapping(c).flatMap((intervals, tile) => (intervals.length > 0 ? [tile] : [])),
  ).toEqual([10, 11, 12, 13]);
  const { outputs, profile } = h.run([c]);
  expectClose(outputs[0], multiply([1, 40, 60, 50], x, y, 0), 0);
  expect(profile.tilesUsed).toBe(4);
});

test("a small product goes to empty tiles, and stays where its weights were created", () => {
  const graph = new Graph();
  const tilesOf = (t: Tensor) =>
    graph.getTileMapping(t).flatMap((intervals, tile) => (intervals.length > 0 ? [tile] : []));
  const fill = (elements: number) => mapTensorLinearly(graph, graph.addVariable(FLOAT, [elements]));
  fill(32 * 100);
  const weights = createMatMulInputRHS(graph, FLOAT, [1, 8], [8, 64], "weights");
  expect(Math.min(...tilesOf(weights))).toBe(100);
  fill(32 * 500);
  const row = graph.addVariable(FLOAT, [1, 8]);
  graph.setTileMapping(row, 0);
  expect(tilesOf(matMul(graph, row, weights, new Sequence()))).toEqual(tilesOf(weights));
});
