import { expandSeries } from "@emu/poplar";
import { describe, expect, test } from "vitest";
import { liveBytes, occupantsOf, seriesAt, seriesIn } from "../src/analysis/memory.js";
import { analyseOperations } from "../src/analysis/operations.js";
import { layOut } from "../src/analysis/timeline.js";
import { diffProfiles, renderTrace } from "../src/index.js";
import { asIfCpp, COUNTED, faultyProfile, onOneClock, outOfMemoryProfile, profileOf } from "./profiles.js";
import { remarksOn } from "./remarks.js";

const profile = profileOf();
const outline = ({ name, kind, children }) => [`${name}:${kind}`, ...children.map(outline)];

test("operations open from ONNX node to library call to compute set, and sum to the totals", () => {
  const { roots, total } = analyseOperations(profile);
  expect(outline(roots[1])).toEqual(["large:Expand", [":fill", ["out:Variable"], ["spread:Compute set"]]]);
  expect(roots[1].measures).toMatchObject({ compute: 2400, exchangeBytes: 16, variableBytes: 160 });
  expect(total).toMatchObject({ ...profile.cycles, exchangeBytes: profile.exchangeBytes });
  expect(total.host).toBe(profile.exchange.hostCycles);
});

test("on one clock, the timeline folds a long loop's later turns, and lasts as long as the run", () => {
  const { steps, lanes } = layOut(onOneClock(profile));
  expect(steps.map(({ runs }) => runs)).toEqual([...Array(17).fill(1), 85]);
  expect(lanes.map((lane) => lane.spanOf(steps[17].phases).end)).toEqual([profile.cycles.total]);
});

test("before any run, the timeline is one pass", () => {
  expect(layOut(outOfMemoryProfile()).steps.map(({ step, runs }) => [step.name, runs])).toEqual([
    ["large/spread", 1],
    ["small/spread", 1],
    ["loop", 1],
  ]);
});

test("the page's live bytes and series agree with the engine's", () => {
  expect([...liveBytes(occupantsOf(profile), profile.liveness.steps.length)]).toEqual(profile.liveness.bytes);
  const series = [0, -2, 5, 7, -1];
  expect(profile.memory.byTile.map((_, tile) => seriesAt(series, tile))).toEqual([
    ...expandSeries(series, 8),
  ]);
  for (const start of [0, 1, 3, 5])
    expect(seriesIn(series, { start, end: start + 3 })).toEqual(
      expandSeries(series, 8).slice(start, start + 3),
    );
});

test("observations name an operation", () => {
  expect(remarksOn(profile)).toContainEqual(expect.stringMatching(/^\d+% of large waits for tile 1,/));
  expect(remarksOn(outOfMemoryProfile())[0]).toMatch(
    /^Tile 1 is over by 158 KiB.* large\/out, 781 KiB, from large\.$/,
  );
});

test("a declared estimate is doubted only when it is far from the count", () => {
  const doubts = (factor) =>
    remarksOn(asIfCpp(({ cycles }) => ({ countedCycles: cycles * factor }))).filter((remark) =>
      remark.includes("declared estimate"),
    );
  expect(doubts(7)).toEqual([expect.stringMatching(/Fill in large .* 400 cycles .* counted 2,800\./)]);
  expect([0, 0.25, 0.7, 1.4].map((factor) => doubts(factor).length)).toEqual([0, 1, 0, 0]);
});

test("stacks are named when they are what overflows a tile", () => {
  expect(remarksOn(asIfCpp(COUNTED, 2 ** 20))[0]).toMatch(/^Tile 1 is over by .* stacks .* estimated 1 MiB/);
});

test("Perfetto's steps and phases say where their vertices' cycles come from", () => {
  const bases = (subject) =>
    JSON.parse(renderTrace(onOneClock(subject))).traceEvents.flatMap(({ args }) => args?.basis ?? []);
  expect(bases(profile)).toEqual(Array(4).fill("declared"));
  expect(bases(asIfCpp(COUNTED))).toEqual(Array(4).fill("counted"));
});

test("a finding that recurs is kept once", () => {
  expect(faultyProfile().findings).toMatchObject([{ code: "uninitialised-read", tile: 1, count: 2 * 40 }]);
});

test("Perfetto's slices never overlap on a track, and end with the run", () => {
  const { traceEvents } = JSON.parse(renderTrace(onOneClock(profile)));
  const ends = new Map();
  for (const { tid, ts, dur } of traceEvents.filter(({ ph }) => ph === "X")) {
    expect(ts).toBeGreaterThanOrEqual((ends.get(tid) ?? 0) - 1e-9);
    ends.set(tid, ts + dur);
  }
  const names = new Map(
    traceEvents.filter(({ name }) => name === "thread_name").map(({ tid, args }) => [tid, args.name]),
  );
  expect([...ends.keys()].map((tid) => names.get(tid))).toEqual([
    "Operations",
    "Steps",
    "Phases",
    "Tile 0",
    "Tile 1",
    "Tile 5",
    "Tile 6",
  ]);
  expect(Math.max(...ends.values())).toBeCloseTo((profile.cycles.total * 1e6) / profile.target.clockHz, 2);
});

describe("diffProfiles", () => {
  test("finds nothing between equal profiles", () => {
    const { totals, operations } = diffProfiles(profile, profileOf());
    expect([new Set(Object.values(totals).map(({ percent }) => percent)), operations]).toEqual([
      new Set([0]),
      [],
    ]);
  });

  test("says where each side's cycles come from", () => {
    const { basis, needsRun, operations } = diffProfiles(profileOf({ first: 80 }), asIfCpp(COUNTED));
    const change = { before: "declared", after: "counted" };
    expect([basis, operations[0].basis, needsRun]).toEqual([change, change, false]);
  });

  test("says what changed, by operation", () => {
    const { totals, operations } = diffProfiles(profile, profileOf({ first: 80, second: "renamed" }));
    expect(totals.compute).toMatchObject({ before: 2640, after: 5040 });
    expect(operations).toMatchObject([
      {
        name: "large",
        kind: "Expand",
        status: "changed",
        variableBytes: { before: 160, after: 320, percent: 100 },
      },
      { name: "small", status: "removed", cycles: { percent: -100 } },
      { name: "renamed", status: "added", cycles: { percent: null } },
    ]);
  });
});
