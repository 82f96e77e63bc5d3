// The address holds every view's state, and the views lead to each other through it.
import { describe, expect, test } from "vitest";
import { network } from "../../network.js";
import { soon } from "../../pages.js";
import { pipelineProfile } from "../../pods.js";
import { MARKUP, profileOf } from "../../profiles.js";
import { focusOf, open, openAfresh, press, rowsOf, show, shows, textOf, visit } from "./browser.js";

const button = (page, name) => page.locator("button", { hasText: name }).first().click();
const hashOf = (page) => page.evaluate(() => location.hash);

/** All that a view says, with what its controls hold and how its table is sorted. */
const stateOf = (page) =>
  page.evaluate(() => [
    document.querySelector("main").textContent,
    ...Array.from(document.querySelectorAll("input, select"), ({ value, checked }) => `${value} ${checked}`),
    ...Array.from(
      document.querySelectorAll("[aria-sort], .chosen"),
      (each) => each.textContent + each.ariaSort,
    ),
    ...Array.from(document.querySelectorAll(".x-tick, .y-tick"), ({ dataset }) => dataset.label),
  ]);

describe("a view's state", () => {
  const changes = {
    async Operations(page) {
      await page.getByRole("searchbox").fill("n14");
      await button(page, "Exchange");
      await button(page, "n143");
      await button(page, "convolution");
      await shows(page, /10 matches.*n143.*convolve.*Close/s);
    },
    async Memory(page) {
      await page.getByRole("spinbutton").fill("13");
      await page.getByRole("combobox").selectOption("temporaries");
      await button(page, "Address");
      await button(page, "Show more");
      await shows(page, /Variables on tile 13/);
    },
    async Liveness(page) {
      for (const box of await page.getByRole("checkbox").all()) await box.press(" ");
      await page.getByLabel("Live bytes along").press("End");
      await shows(page, /Live bytes on tile 13.*at point 120/s);
    },
    async Trace(page) {
      await page.getByLabel("Tiles against time").focus();
      await press(page, "N", "N", "n", "-", "]", "ArrowRight");
      await shows(page, /Execute n101\/reduce/);
    },
  };

  test("survives a change of tab, a reload, Back and Forward, and a new page", async () => {
    const page = await open(network);
    const states = {};
    for (const [view, change] of Object.entries(changes)) {
      await show(page, view);
      await change(page);
      await page.mouse.move(0, 0);
      states[view] = await stateOf(page);
    }
    await page.reload();
    await page.getByRole("tablist").waitFor();
    expect(await stateOf(page)).toEqual(states.Trace);
    for (const view of ["Liveness", "Memory", "Operations"]) {
      await page.goBack();
      await soon(() => stateOf(page)).toEqual(states[view]);
    }
    for (const view of ["Memory", "Liveness", "Trace"]) {
      await page.goForward();
      await soon(() => stateOf(page)).toEqual(states[view]);
    }
    const other = await openAfresh(page.url());
    for (const view of ["Trace", "Operations", "Memory", "Liveness"]) {
      await show(other, view);
      await soon(() => stateOf(other)).toEqual(states[view]);
    }

    // Typing and zooming add no entries, and stay within every browser's limit on writes.
    await show(other, "Trace");
    const { entries, writes } = await other.evaluate(async () => {
      const [before, { replaceState }] = [history.length, history];
      let writes = 0;
      history.replaceState = (...args) => replaceState.apply(history, args, writes++);
      const box = document.querySelector("input");
      for (let i = 1; i <= 110; i++) {
        document.querySelector("canvas").dispatchEvent(new WheelEvent("wheel", { deltaY: i % 2 ? -50 : 50 }));
        box.value = `n${i}`;
        await box.dispatchEvent(new Event("input"));
      }
      return { entries: history.length - before, writes };
    });
    expect([entries, writes < 70]).toEqual([0, true]);
    // The address has caught up after a short pause.
    await other.evaluate(() => new Promise((resolve) => setTimeout(resolve, 200)));
    expect(await hashOf(other)).toMatch(/find=n110/);
    await show(other, "Summary");
    await other.goBack();
    expect(await hashOf(other)).toMatch(/^#trace.*find=n110/);
    await other.getByRole("searchbox").fill("last");
    await soon(() => hashOf(other)).toMatch(/find=last/);
  });

  test("includes a pipeline's IPU, step and stages", async () => {
    const page = await open(pipelineProfile(), { at: "#trace" });
    await page.getByRole("checkbox").press(" ");
    await page.getByLabel("IPUs against time").focus();
    await press(page, "ArrowDown", "n", "+");
    await shows(page, /Tiles of IPU 1/);
    const state = await stateOf(page);
    await page.reload();
    await soon(() => page.locator("main").count()).toBe(1);
    expect(await stateOf(page)).toEqual(state);
  });

  test("holds any name", async () => {
    const name = `${MARKUP}&a=%2F#?*~2 größe\ud800`;
    const page = await open(profileOf({ second: name }), { at: "#operations" });
    await button(page, "größe");
    await page.getByRole("searchbox").fill("&a=%2F#?");
    await shows(page, /1 match\b.*fill.*Close/s);
    const state = await stateOf(page);
    await page.reload();
    await soon(() => page.locator("main").count()).toBe(1);
    expect(await stateOf(page)).toEqual(state);
  });

  test("falls back where the address is stale or malformed, and a tab alone is enough", async () => {
    const page = await open(network);
    const nonsense = [
      "tile=1472&point=121&step=121&ipu=1&operation=n999&open=gone*&category=toString&cycles=9e9-1e10&tiles=2000-3000",
      "tile=-1&point=1.5&step=&oneTile=maybe&cycles=5-5&tiles=.-..&operations.sort=Gone&memory.rows=0&%E0%A4%A=%",
    ];
    const states = new Set();
    for (const view of ["memory", "liveness", "trace", "operations", "summary"]) {
      await visit(page, view);
      const state = await stateOf(page);
      states.add(state[0]);
      for (const settings of nonsense) {
        await visit(page, `${view}?${settings}`);
        expect(await stateOf(page)).toEqual(state);
      }
    }
    expect(states.size).toBe(5);
    await visit(page, "findings?%");
    await shows(page, /Observations/);
  });
});

describe("the views lead to each other:", () => {
  test("a node to the Trace and back, in a few keys", async () => {
    const page = await open(network, { at: "#operations" });
    await press(page, "/");
    await page.keyboard.type("n143");
    await press(page, "Enter");
    await focusOf(page).toBe("n143Conv");
    await press(page, "Tab");
    await focusOf(page).toBe("Show in Trace");
    await press(page, "Enter");
    await shows(page, /: [5-9],\d+ in sight.*n143\s+Conv.*Execute n143\/convolve/s);
    await focusOf(page).toMatch(/^Tiles against time/);
    await press(page, "N", "Enter");
    await focusOf(page).toBe("convolveCompute set");
    await soon(() => page.locator("aside").innerText()).toMatch(/^n144\/convolve/);
  });

  test("in the Trace, a click on an operation or a search for one chooses its step", async () => {
    const page = await open(network, { at: "#trace" });
    const strip = page.getByLabel("Operations. A click");
    await strip.click({ position: { x: (await strip.boundingBox()).width - 3, y: 10 } });
    await shows(page, /: [5-9],\d+ in sight.*Execute \S+n159\/convolve/s);
    await page.getByRole("searchbox").fill("n13");
    await press(page, "Enter", "Enter");
    await shows(page, /10 matches.*Execute n131\/convolve/s);
    await page.getByRole("link", { name: "Show in Liveness" }).click();
    await shows(page, /live at point 63.*Execute n131\/convolve/s);
  });

  test("a variable to its name, true shape and node, and on to its tile", async () => {
    const page = await open(network, { at: "#liveness?point=4&tile=0" });
    await shows(page, /n101\/out\s+96 B\s+float \[2, 4, 3\]/);
    await page.getByRole("link", { name: "n101/out" }).click();
    await soon(() => page.locator("aside").innerText()).toMatch(
      /Node\s+n101\s+Conv\s+Name\s+n101\/out\s+Type and shape\s+float \[2, 4, 3\]\s+Size\s+96 B on 8 tiles/,
    );
    await page.getByRole("link", { name: "Show in Memory" }).click();
    await shows(page, /Variables on tile 8/);
    await focusOf(page).toBe("n101/out");
  });

  test("a vertex type to the operations that use it", async () => {
    const page = await open(network);
    await page.getByRole("link", { name: "lib::Rare<float>" }).click();
    await rowsOf(page).toEqual(["n120Conv", "convolution", "reduceCompute set"]);
    expect(await textOf(page)).toMatch(/1 match\b/);
  });

  test("a pipeline's node to its own IPU", async () => {
    const page = await open(pipelineProfile(), { at: "#operations?operation=layer2" });
    await page.getByRole("link", { name: "Show in Trace" }).click();
    await shows(page, /Execute layer2.*Tiles of IPU 2/s);
  });
});
