import { expect, test } from "vitest";
import { renderHtml } from "../../../src/index.js";
import { longProfile, pipelineProfile, replicasProfile } from "../../pods.js";
import {
  asIfCpp,
  COUNTED,
  emptyProfile,
  faultyProfile,
  MARKUP,
  onOneClock,
  outOfMemoryProfile,
  profileOf,
  trainingProfile,
} from "../../profiles.js";
import { open, PHONE, rowsOf, show, shows } from "./browser.js";

/** Draws every view, with the pointer over each plot, and checks that there are so many `views`. */
async function expectViews(page, views) {
  const texts = await page.evaluate(async () => {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const seen = [];
    for (const tab of document.querySelectorAll("[role=tab]")) {
      tab.click();
      await frame();
      for (const canvas of document.querySelectorAll("canvas")) {
        const { x, y, width, height } = canvas.getBoundingClientRect();
        await canvas.dispatchEvent(
          new PointerEvent("pointermove", { clientX: x + width / 2, clientY: y + height / 2 }),
        );
      }
      seen.push(document.querySelector("main").textContent);
    }
    return seen;
  });
  expect(new Set(texts.filter(Boolean)).size).toBe(views);
}

test.for([
  ["a graph that doesn't fit", outOfMemoryProfile, "dark", /Does not fit/],
  ["stacks that overflow", () => asIfCpp(COUNTED, 2 ** 20), "light", /May not fit.*Compute \(counted\)/s],
  ["a pipeline", pipelineProfile, "dark", /IPUs busy.*3 stages\s+depth 6.*Stage 2 on IPU 2\s+9,000/s],
  ["replicas", replicasProfile, "light", /Replicas\s+2\s+of 1 IPU each.*IPU-Links/s],
  ["an empty graph", emptyProfile, "light", /Nothing stands out/],
])("every view of %s opens", async ([, make, colorScheme, verdict]) => {
  const page = await open(make(), { colorScheme });
  await shows(page, verdict);
  expect(await page.locator("html").getAttribute("data-theme")).toBe(colorScheme);
  await expectViews(page, 5);
});

test("names stay text", async () => {
  const page = await open(profileOf({ second: MARKUP }), { title: MARKUP });
  await show(page, "Operations");
  await rowsOf(page).toContain(`${MARKUP}Expand`);
  expect([await page.title(), await page.locator("img").count()]).toEqual([MARKUP, 0]);
});

test("a training step has its passes apart, and what is kept", async () => {
  const page = await open(trainingProfile({ first: MARKUP }));
  await show(page, "Training");
  await shows(page, /Kept for the backward pass\s+40 B.*Forward.*Recomputation.*Backward.*Update/s);
  await rowsOf(page).toEqual(["secondExpand", "w", `${MARKUP}Expand`, `${MARKUP}/out`]);
  expect(await page.locator("img").count()).toBe(0);
  await show(page, "Operations");
  await rowsOf(page).toEqual(
    expect.arrayContaining([
      "secondExpand",
      "second recomputedExpand",
      "second gradientExpand",
      "w updateExpand",
    ]),
  );
  await show(page, "Liveness");
  await page.getByRole("button", { name: "Go to the backward pass" }).click();
  await shows(page, /live at point 2/);
  await expectViews(page, 6);
});

const large = profileOf();
large.debug.at(-1).values.padding = "x".repeat(3e6);

test("a large profile is compressed, and opens", async () => {
  expect(renderHtml(large).length).toBeLessThan(2e5);
  const page = await open(large);
  await shows(page, /Fits/);
  await expectViews(page, 5);
});

test("operations sort, open down to a compute set, and can be searched", async () => {
  const page = await open(large);
  await show(page, "Operations");
  await rowsOf(page).toEqual(["loopCopy", "largeExpand", "smallExpand", "xConstant", "yVariable"]);
  await page.getByRole("button", { name: "Compute" }).click();
  await page.getByRole("button", { name: "large" }).click();
  await page.getByRole("button", { name: "fill" }).click();
  await page.getByRole("button", { name: "spread" }).click();
  await shows(page, /model\.ts:12.*1 × Fill/s);
  await page.getByRole("searchbox").fill("SMALL set");
  await rowsOf(page).toEqual(["smallExpand", "fill", "spreadCompute set"]);
});

test("the keyboard moves between views, tiles and points", async () => {
  const page = await open(large);
  await page.getByRole("tab", { name: "Summary" }).press("ArrowRight");
  await shows(page, /Variables on tile 1/);
  await rowsOf(page).toEqual(["large/out", "large/spreadexchange buffers"]);
  await page.getByLabel("tiles of IPU 0").press("ArrowLeft");
  await rowsOf(page).toEqual(["x"]);
  await page.getByLabel("tiles of IPU 1").click({ position: { x: 5, y: 5 } });
  await shows(page, /Variables on tile 4/);
  await show(page, "Liveness");
  await shows(page, /196 B live at point 1, the peak/);
  await page.getByLabel("Live bytes along").press("End");
  await rowsOf(page).toEqual(["small/out", "y", "x"]);
});

test("the trace colours busy tiles, and zooms", async () => {
  const page = await open(onOneClock(profileOf({ first: 4000, turns: 1 })));
  await show(page, "Trace");
  const canvas = page.getByLabel("Tiles against time");
  const middleOfTiles = (c) => {
    const { data } = c.getContext("2d").getImageData(c.width / 2, 0, 1, c.height);
    return [1, 2].map((tile) => [...data.slice(4 * Math.floor((c.height * (tile + 0.5)) / 8)).slice(0, 3)]);
  };
  await canvas.hover();
  expect(await canvas.evaluate(middleOfTiles)).toEqual([
    [0x4c, 0x63, 0xe6],
    [0xed, 0xef, 0xf4],
  ]);
  await shows(page, /24\d,\d+ in sight/);
  await canvas.press("+");
  await shows(page, /12\d,\d+ in sight/);
  await page.getByRole("button", { name: "Next step" }).click();
  await shows(page, /IPU-Link exchange\s+1 est/);
});

test("a pipeline's lanes are a staircase, and the pointer and the keys choose an IPU and a step", async () => {
  const page = await open(pipelineProfile({ loads: [90_000, 90_000, 90_000], depth: 4 }));
  await show(page, "Trace");
  const canvas = page.getByLabel("IPUs against time");
  const { width, height } = await canvas.boundingBox();
  const at = (turn, ipu) => ({ position: { x: (width * (turn + 0.5)) / 6, y: (height * (ipu + 0.5)) / 3 } });
  await canvas.hover(at(3, 2));
  await shows(page, /Stage 2, micro-batch 1: 90,000 cycles/);
  const picture = (c) => {
    const { data } = c.getContext("2d").getImageData(0, 0, c.width, c.height);
    return [0, 1, 2].map((ipu) =>
      [0, 1, 2, 3, 4, 5].map((turn) => {
        const [x, y] = [(c.width * (turn + 0.8)) / 6, (c.height * (ipu + 0.2)) / 3].map(Math.floor);
        return data
          .subarray(4 * (y * c.width + x))
          .slice(0, 3)
          .join();
      }),
    );
  };
  const [idle, a, b, c] = ["237,239,244", "143,199,247", "247,178,127", "143,217,160"];
  expect(await canvas.evaluate(picture)).toEqual([
    [a, a, a, a, idle, idle],
    [idle, b, b, b, b, idle],
    [idle, idle, c, c, c, c],
  ]);
  await canvas.hover(at(0, 2));
  await shows(page, /IPU 2 waits until cycle 90,000/);
  await canvas.click(at(2, 1));
  await page.mouse.move(0, 0);
  await shows(page, /Execute layer1.*Tiles of IPU 1/s);
  await canvas.press("ArrowDown");
  await shows(page, /Execute layer2.*Tiles of IPU 2/s);
  await canvas.press("n");
  await shows(page, /Copy exchange.*all the IPUs together/s);
  await canvas.press("n");
  await shows(page, /Execute layer2/);
  await show(page, "Operations");
  await shows(page, /add up to 1\.99 times the time/);
});

test("a trace that is cut says so, and nothing overflows a phone", async () => {
  const page = await open(longProfile(4), { viewport: PHONE });
  for (const view of ["Summary", "Memory", "Trace"]) {
    await show(page, view);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  }
  await shows(page, /first 65,536 steps, which take 73% of the time/);
});

test("a finding names its replica, and leads to its compute set", async () => {
  const profile = faultyProfile();
  profile.target.replicas = 4;
  profile.findings[0].replica = 3;
  const page = await open(profile);
  await shows(page, /1 finding/);
  await expectViews(page, 6);
  await show(page, "Findings");
  await shows(page, /first on tile 1 of replica 3\./);
  await page.getByRole("link", { name: "Show in Operations" }).click();
  await rowsOf(page).toEqual(["largeExpand", "fill", "spreadCompute set"]);
});
