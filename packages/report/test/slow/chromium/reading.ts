// What a reader meets at a phone's width, at the keyboard, and with a damaged file.
import { describe, expect, test } from "vitest";
import { renderHtml } from "../../../src/index.js";
import { LONG, network } from "../../network.js";
import { soon } from "../../pages.js";
import { pipelineProfile } from "../../pods.js";
import { outOfMemoryProfile, profileOf, trainingProfile } from "../../profiles.js";
import { focusOf, open, PHONE, press, show, shows, textOf } from "./browser.js";

test("the details panel never covers the focus, and Escape closes it", async () => {
  const page = await open(network, { at: "#operations?search=n1" });
  await page.locator("tbody button").first().press("Enter");
  const gap = () =>
    page.evaluate(
      () =>
        document.querySelector("aside").getBoundingClientRect().top -
        document.activeElement.getBoundingClientRect().bottom,
    );
  for (let row = 0; row < 20; row++) {
    await press(page, "ArrowDown");
    expect(await gap()).toBeGreaterThan(0);
  }
  await press(page, "Enter", "Tab", "Escape");
  await soon(() => page.locator("aside").count()).toBe(0);
  await focusOf(page).toBe("n140Conv");
  await press(page, "Enter", "/", "Escape");
  await soon(() => page.locator("aside").count()).toBe(0);
  expect(await page.getByRole("searchbox").inputValue()).toBe("n1");
});

test("the Tile box refuses a number that is no tile, and shows no part of it", async () => {
  const page = await open(network, { at: "#memory?tile=9" });
  const box = page.getByRole("spinbutton");
  await box.selectText();
  await page.keyboard.type("1472");
  await shows(page, /The tiles are 0 to 1471.*Variables on tile 9\n/s);
  expect(await box.inputValue()).toBe("1472");
  await press(page, "Backspace", "1");
  await shows(page, /Variables on tile 1471\n/);
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("addresses sort as their arrow says", async () => {
  const page = await open(network, { at: "#memory?memory.rows=999" });
  for (const [arrow, sign] of [
    ["ascending", 1],
    ["descending", -1],
  ]) {
    await page.locator("th button", { hasText: "Address" }).click();
    expect(await page.locator("[aria-sort]").getAttribute("aria-sort")).toBe(arrow);
    const addresses = (await page.locator("td:nth-child(3)").allTextContents()).map(Number);
    expect(Math.sign(addresses.at(-1) - addresses[0])).toBe(sign);
  }
});

test("no view blames one of the tiles that tie", async () => {
  const page = await open(network, { at: "#summary?operation=n101" });
  expect(await textOf(page)).toMatch(
    /on 8 tiles that (nearly )?tie.*waits for 8 tiles that tie.*What fills one of 8/s,
  );
  expect(await textOf(page)).not.toMatch(/tile \d/i);
  await show(page, "Operations");
  await shows(page, /slowest: 8 tiles that tie/);
});

test.for([
  ["Host exchange", () => network, "image"],
  ["IPU-Link exchange", pipelineProfile, "exchange"],
])("%s has one colour in every view", async ([phase, make, operation]) => {
  const page = await open(make(), { at: `#summary?operation=${operation}` });
  const colours = (name) => {
    const swatches = [...document.querySelectorAll(".swatch")];
    const bars = [...document.querySelectorAll(`.bar > [title="${name}"]`)].filter(
      (part) => part.style.width !== "0%",
    );
    const colourOf = (each) => getComputedStyle(each).backgroundColor;
    return [
      bars.map(colourOf),
      swatches.filter((each) => each.parentNode.textContent.includes(name)).map(colourOf),
    ];
  };
  const summary = await page.evaluate(colours, phase);
  await show(page, "Operations");
  const all = [...summary, ...(await page.evaluate(colours, phase))];
  expect([all.map(({ length }) => length > 0), new Set(all.flat()).size]).toEqual([
    [true, true, true, true],
    1,
  ]);
});

describe("at 390 px", () => {
  test("the ranking keeps its names, and a long one loses its middle", async () => {
    const page = await open(network, { viewport: PHONE });
    const names = () =>
      page
        .locator(".ranking .text")
        .evaluateAll((all) => all.map((name) => name.dataset.cut ?? name.textContent));
    const cut = (node) => expect.stringMatching(new RegExp(`^encoder/layers.*….*long/path/${node}$`));
    await soon(async () => (await names()).slice(0, 3)).toEqual([cut("n159"), cut("n158"), "n157"]);
    expect(await textOf(page)).toContain(`${LONG}/n159`);
    await page.setViewportSize({ width: 1400, height: 800 });
    await soon(async () => (await names())[0]).toBe(`${LONG}/n159`);
  });

  test("a table's names stay while its figures scroll", async () => {
    const page = await open(network, { viewport: PHONE, at: "#operations" });
    const name = page.locator("tbody td").first();
    const before = await name.boundingBox();
    const scroller = page.locator(".scroller");
    await scroller.evaluate((table) => table.scrollBy(300, 0));
    expect(await scroller.evaluate(({ scrollLeft }) => scrollLeft)).toBe(300);
    expect(await name.boundingBox()).toEqual(before);
  });

  test.for([
    ["one IPU", () => network, "#trace?step=5"],
    ["a pipeline", pipelineProfile, "#trace"],
  ])("a step's Compute line is on the first screen: %s", async ([, make, at]) => {
    const page = await open(make(), { viewport: PHONE, at });
    const { y, height } = await page
      .locator(".phases li > :first-child", { hasText: "Compute" })
      .boundingBox();
    expect(y + height).toBeLessThan(PHONE.height);
  });

  test("no view is wider than the screen", async () => {
    const page = await open(trainingProfile({ first: LONG }), { viewport: PHONE, title: LONG });
    for (const view of await page.getByRole("tab").allTextContents()) {
      await show(page, view);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width);
    }
  });
});

test("the limit shows on a tile that overflows, in the Summary and in that tile's liveness", async () => {
  const page = await open(outOfMemoryProfile());
  /** Whether some row of pixels has dashes of the text's colour all along it. */
  const hasLine = (canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    const dark = new Array(canvas.height).fill(0);
    for (let i = 0; i < data.length; i += 4)
      if (data[i] === 0x1a && data[i + 2] === 0x2e) dark[Math.floor(i / 4 / canvas.width)]++;
    return dark.some((count) => count > 0.6 * canvas.width);
  };
  await soon(() => page.locator("canvas").evaluate(hasLine)).toBe(true);
  await show(page, "Liveness");
  await page.getByLabel("One tile only").click();
  await shows(page, /The limit is 624 KiB, and what is not plotted leaves 62\d KiB\n/);
  await soon(() => page.locator("canvas").evaluate(hasLine)).toBe(true);
});

test("the line in Liveness is as far above the peak as the tile is from full, whatever is plotted", async () => {
  const profile = profileOf({ first: 8 });
  const bytesPerTile = profile.memory.byTile[0] + 16;
  const page = await open(
    { ...profile, target: { ...profile.target, bytesPerTile } },
    { at: "#liveness?oneTile=on&tile=0" },
  );
  const figures = async () => {
    const text = await textOf(page);
    return [/leaves (\d+) B/, /(\d+) B live at point/, /Always live: (\d+) B/].map((figure) =>
      Number(figure.exec(text)?.[1]),
    );
  };
  const [room, peak, always] = await figures();
  expect([room - peak, always > 0]).toEqual([16, true]);
  await page.getByLabel("With always-live").click();
  await soon(figures).toEqual([room - always, peak - always, always]);
});

test("Tab goes from a row to its panel, though the table has more rows to show", async () => {
  const opened = Array.from({ length: 50 }, (_, n) => `n${100 + n}*n${100 + n}/convolution`);
  const page = await open(network, { at: `#operations?open=${opened.join("*")}` });
  await page.getByRole("button", { name: /^Show more/ }).waitFor();
  await page.locator("tbody button").nth(2).press("Enter");
  await press(page, "Tab");
  expect(await page.evaluate(() => document.activeElement.closest("aside") !== null)).toBe(true);
});

test("a row that a search opened can be closed, until the next search", async () => {
  const page = await open(network, { at: "#operations?search=Rare" });
  const count = () => soon(() => page.locator("tbody tr").count());
  const shown = await page.locator("tbody tr").count();
  expect(shown).toBeGreaterThan(1);
  await page.locator("tbody button").first().press("ArrowLeft");
  await count().toBe(1);
  await page.getByRole("searchbox").fill("Rar");
  await count().toBe(shown);
});

test("a variable's link to Liveness lifts the filters that would hide the variable", async () => {
  const page = await open(network, { at: "#operations?search=n100+out&alwaysLive=off&oneTile=on&tile=0" });
  await page.locator("tbody button", { hasText: /^out/ }).first().click();
  await page.getByRole("link", { name: "Show in Liveness" }).click();
  await shows(page, /Live bytes on all tiles.*n100/s);
  expect(await page.getByLabel("With always-live").isChecked()).toBe(true);
});

test("a page that is cut short or damaged says so", async () => {
  const html = renderHtml(network);
  const profileAt = html.indexOf('<script id="profile"');
  for (const length of [1000, profileAt + 1000, html.length - 1000]) {
    const page = await open(html.slice(0, length));
    expect(await page.locator("body").innerText()).toMatch(/the file is cut short/);
  }
  const page = await open(html.replace('"liveness":', '"lost":'));
  await soon(() => page.locator("body").innerText()).toMatch(/^This report is damaged/);
});
