import * as P from "@emu/poplar";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { analysePipeline } from "../src/analysis/pipeline.js";
import { layOut, totalOf } from "../src/analysis/timeline.js";
import { listed } from "../src/analysis/units.js";
import { diffProfiles, renderTrace } from "../src/index.js";
import { graphOf, longProfile, pipelineProfile, replicasProfile, run, scalar, work } from "./pods.js";
import { remarksOn } from "./remarks.js";

const spansOf = (timeline, lane) => timeline.phases.flatMap((_, index) => lane.phase(index) ?? []);
const endOf = (timeline) =>
  Math.max(0, ...timeline.lanes.map((lane) => spansOf(timeline, lane).at(-1)?.end ?? 0));
const lengthOf = (spans) => spans.reduce((all, { start, end }) => all + end - start, 0);
const pipelineOf = (profile) => analysePipeline(profile, layOut(profile));

const ipu = fc.nat(3);
const { tree: programs } = fc.letrec((tie) => ({
  tree: fc.oneof(
    { maxDepth: 3 },
    fc.tuple(
      fc.constant("work"),
      fc.array(fc.oneof(fc.constant(0), fc.nat(3000)), { minLength: 4, maxLength: 4 }),
    ),
    fc.tuple(fc.constant("copy"), ipu, ipu),
    fc.tuple(fc.constant("sync"), fc.constantFrom("INTERNAL", "GLOBAL")),
    fc.tuple(fc.constant("repeat"), fc.constantFrom(0, 2, 20), tie("tree")),
    fc.tuple(fc.constant("if"), ipu, fc.nat(1), tie("tree"), tie("tree")),
    fc.tuple(fc.constant("while"), ipu, tie("tree")),
    fc.tuple(fc.constant("twice"), tie("tree"), tie("tree")),
  ),
}));

function build(graph, ipus, [kind, a, b, c, d]) {
  const inner = (tree) => build(graph, ipus, tree);
  if (kind === "work") return work(graph, a.slice(0, ipus));
  if (kind === "copy") return new P.Copy(scalar(graph, a % ipus, 1), scalar(graph, b % ipus));
  if (kind === "sync") return new P.Sync(a);
  if (kind === "repeat") return new P.Repeat(a, inner(b));
  if (kind === "if") return new P.If(scalar(graph, a % ipus, b), inner(c), inner(d));
  if (kind === "while") return new P.RepeatWhileTrue(inner(b), scalar(graph, a % ipus, 0), new P.Sequence());
  const called = graph.addFunction(inner(a));
  return new P.Sequence([new P.Call(called), inner(b), new P.Call(called)]);
}

describe("the timeline", () => {
  test("ends with the profile's total, and keeps each IPU as busy as the profile says", () => {
    const lists = fc.array(fc.array(programs, { minLength: 1, maxLength: 4 }), {
      minLength: 1,
      maxLength: 2,
    });
    const check = (ipus, trees, order) => {
      const graph = graphOf(ipus);
      const built = trees.map((list) => new P.Sequence(list.map((tree) => build(graph, ipus, tree))));
      const profile = run(
        graph,
        built,
        order.map((i) => i % trees.length),
      );
      const timeline = layOut(profile);
      const lanes = timeline.lanes.map((lane) => spansOf(timeline, lane));
      expect(endOf(timeline)).toBe(profile.cycles.total);
      expect(lanes.map(lengthOf)).toEqual((profile.ipus ?? [profile.cycles]).map(({ total }) => total));
      expect(timeline.ipus.map(totalOf)).toEqual((profile.ipus ?? []).map(({ total }) => total));
      for (const [i, spans] of lanes.entries())
        for (const [j, span] of spans.slice(0, 40).entries())
          expect(timeline.lanes[i].phaseFrom(spans[j - 1]?.end ?? 0)).toEqual(span);
    };
    const orders = fc.array(fc.nat(1), { minLength: 1, maxLength: 4 });
    fc.assert(fc.property(fc.integer({ min: 1, max: 4 }), lists, orders, check), { seed: 1, numRuns: 80 });
  });

  test("fits steps that follow their data into the time that passed", () => {
    // The step is long only while the other IPU hides it, so its mean is too long for its second run.
    const graph = graphOf(2);
    const cycles = scalar(graph, 0);
    const varying = work(graph, [cycles]);
    const set = (value) => new P.Copy(scalar(graph, 0, value), cycles);
    const steps = [set(8000), varying, work(graph, [0, 9000]), new P.Sync("GLOBAL"), set(10), varying];
    const profile = run(graph, new P.Sequence(steps));
    expect(endOf(layOut(profile))).toBeCloseTo(profile.cycles.total, 6);
  });

  test.each([1, 2])("leaves a gap where a replica of %i IPUs waits for another", (ipus) => {
    const profile = replicasProfile(ipus);
    const timeline = layOut(profile);
    expect(endOf(timeline)).toBe(profile.cycles.total);
    expect(lengthOf(spansOf(timeline, timeline.lanes[0]))).toBe(profile.cycles.total - 3 * 5000);
    expect(timeline.ipus.map(totalOf)).toEqual((profile.ipus ?? []).map(({ total }) => total - 3 * 5000));
    expect(remarksOn(profile)).toContainEqual(
      expect.stringMatching(/^Replica 0 waits .* for 7\d% of the time/),
    );
  });

  test("stops where a long trace stops holding every run", () => {
    const profile = longProfile(2);
    const { steps, cutAt, cycles } = layOut(profile);
    const turn = profile.cycles.total / 30_000;
    expect([steps.length, cutAt, cycles]).toEqual([65_536, 21_845 * turn + 1050, profile.cycles.total]);
  });
});

describe("a pipeline", () => {
  test("has each stage work on each micro-batch in turn, through fill, full and drain", () => {
    const check = (stages, spare, runs, shared) => {
      const [loads, ipus] = [stages.map(([cycles]) => cycles), stages.map(([, ipu], s) => (s < 2 ? s : ipu))];
      const depth = stages.length + spare;
      const profile = pipelineProfile({ loads, ipus, depth, runs, shared });
      const pipeline = pipelineOf(profile);
      expect(pipeline.depth).toBe(depth);
      expect(pipeline.stages.map(({ cyclesByIpu }) => [...cyclesByIpu])).toEqual(
        loads.map((cycles, s) => [[ipus[s], cycles + shared]]),
      );
      const batches = Array.from({ length: runs * depth }, (_, i) => i % depth);
      for (const [s, ipu] of ipus.entries())
        expect(pipeline.spans[ipu].flatMap(({ stage, batch }) => (stage.index === s ? batch : []))).toEqual(
          batches,
        );
      expect(pipeline.periods.map(({ name }) => name)).toEqual(
        Array(runs).fill(["Fill", "Full", "Drain"]).flat(),
      );
      const firstOfLast = pipeline.spans[ipus.at(-1)].find(({ stage }) => stage.index === stages.length - 1);
      expect(pipeline.periods[1].start).toBe(
        pipeline.spans[0].find(({ batch }) => batch === stages.length - 1).start,
      );
      expect(firstOfLast.start).toBeGreaterThanOrEqual(pipeline.periods[1].start);
    };
    const stages = fc.array(fc.tuple(fc.integer({ min: 1, max: 9000 }), ipu), { minLength: 2, maxLength: 5 });
    const runs = fc.integer({ min: 1, max: 3 });
    fc.assert(fc.property(stages, fc.nat(20), runs, fc.constantFrom(0, 77), check), { seed: 2, numRuns: 25 });
  });

  test.each([
    ["stages in turn", { inTurn: true }, [/^3 IPUs work in turn, .* 6\d% of the time\. A pipeline/]],
    ["a shallow one", { depth: 6 }, [/^At a depth of 6, .* 25% .* A depth of 18 /]],
    [
      "an uneven one",
      { depth: 20, loads: [1000, 4000, 1000] },
      [/^IPU 1, with stage 1, holds .* 4,000 .* 2\.0 times/],
    ],
    ["one with a spare IPU", { depth: 20, ipus: [0, 1, 3] }, [/^No vertex runs on IPU 2\./]],
    ["a deep, even one", { depth: 20 }, []],
  ])("is remarked on: %s", (_, options, expected) => {
    const remarks = remarksOn(pipelineProfile(options)).filter((remark) => /pipeline|No vertex/.test(remark));
    expect(remarks).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  test("lowers the time in a diff, though its operations cost what they did", () => {
    const [before, after] = [pipelineProfile({ inTurn: true }), pipelineProfile()];
    const { totals, stepCycles, operations } = diffProfiles(before, after);
    expect(totals.cycles).toMatchObject({ before: before.cycles.total, after: after.cycles.total });
    expect(totals.compute).toMatchObject({ before: 18 * 9000, after: 8 * 9000 });
    expect(stepCycles.after).toBe(after.cycles.total + 10 * 9000);
    expect(operations.map(({ name }) => name)).toEqual(["exchange"]);
  });

  test("has tracks for each IPU in Perfetto, whose slices never overlap", () => {
    const profile = pipelineProfile({ ipus: [0, 1, 0], runs: 2 });
    const { traceEvents } = JSON.parse(renderTrace(profile));
    const nameOf = (key, id) =>
      traceEvents.find((e) => e.name === `${key}_name` && (e.tid ?? e.pid) === id).args.name;
    const tracks = {};
    for (const slice of traceEvents.filter(({ ph }) => ph === "X")) {
      const name = `${nameOf("process", slice.pid)}: ${nameOf("thread", slice.tid)}`;
      tracks[name] ??= [];
      const last = tracks[name].at(-1);
      expect(slice.ts).toBeGreaterThanOrEqual(last ? last.ts + last.dur - 1e-9 : 0);
      tracks[name].push(slice);
    }
    expect(Object.keys(tracks)).toEqual([
      "Program (estimated times): Pipeline",
      ...[0, 1].flatMap((i) =>
        ["Stages", "Operations", "Steps", "Phases", `Tile ${2 * i}`].map((t) => `IPU ${i}: ${t}`),
      ),
    ]);
    expect(tracks["IPU 1: Stages"].map(({ args }) => args.microBatch).join("")).toBe("012345012345");
    const { ts, dur } = tracks["IPU 1: Phases"].at(-1);
    expect(ts + dur).toBeCloseTo((profile.cycles.total * 1e6) / profile.target.clockHz, 2);
  });
});

test("lists of IPUs are short", () => {
  expect([[2], [0, 1], [1, 4, 5, 6, 9]].map((ipus) => listed("IPU", ipus))).toEqual([
    "IPU 2",
    "IPUs 0 and 1",
    "IPUs 1, 4–6 and 9",
  ]);
});
