// Playwright drives only its own build of Firefox. Puppeteer drives Debian's, over WebDriver BiDi.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { network } from "../network.js";
import { soon, useFiles } from "../pages.js";

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((folder) => join(folder, "firefox-esr"))
  .find((path) => existsSync(path));
const write = useFiles();

test("in Firefox, a search leads to the Trace, and the state survives a reload and Back", async ({
  skip,
}) => {
  skip(!executablePath, "needs firefox-esr on PATH");
  const { launch } = await import("puppeteer-core");
  const browser = await launch({ browser: "firefox", executablePath, timeout: 120_000 });
  onTestFinished(() => browser.close());
  const [page] = await browser.pages();
  const problems = [];
  page.on("pageerror", (error) => problems.push(error));
  const shows = (text) =>
    soon(() => page.evaluate(() => document.getElementById("app").textContent)).toMatch(text);
  const profile = structuredClone(network);
  // Makes the page hold its profile compressed, as a large model's does.
  profile.debug.at(-1).values.padding = "x".repeat(3e6);

  await page.setViewport({ width: 1280, height: 720 });
  await page.goto(`${write(profile)}#operations`);
  await shows(/n157/);
  await soon(() => page.$eval("tbody .text", ({ dataset }) => dataset.cut)).toMatch(/^encoder.*….*n159$/);
  await page.click("th:nth-child(6) button");
  await page.type("input", "n143");
  await page.keyboard.press("Enter");
  await shows(/1 match.*Execute n143\/convolve/s);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await shows(/: [5-9],\d+ in sight.*Execute n143\/convolve/s);
  await page.keyboard.press("+");
  await page.reload();
  await shows(/: [2-4],\d+ in sight.*Execute n143\/convolve/s);
  const coloursOfTiles = (canvas) =>
    new Set(
      new Uint32Array(canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height).data.buffer),
    ).size;
  await soon(() => page.$eval("canvas[tabindex]", coloursOfTiles)).toBeGreaterThan(1);

  await page.evaluate(() => history.back());
  await shows(/1 match.*Close/s);
  expect(await page.$eval("[aria-sort]", ({ textContent }) => textContent)).toBe("Exchange");
  await page.keyboard.press("Escape");
  await soon(() => page.$("aside")).toBeNull();
  for (const [view, text] of [
    ["memory", /Variables on tile/],
    ["liveness", /live at point/],
    ["summary", /8 tiles that tie/],
  ]) {
    await page.click(`#tab-${view}`);
    await shows(text);
  }
  expect(problems).toEqual([]);
});
