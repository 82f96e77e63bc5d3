/** One Chromium, and one page in it. */
import { findChromium } from "@emu/testing";
import { chromium } from "playwright-core";
import { afterAll, afterEach, beforeEach, expect, onTestFinished } from "vitest";
import { soon, useFiles } from "../../pages.js";

export const PHONE = { width: 390, height: 844 };
const DESKTOP = { width: 1280, height: 720 };

/** Types each address in turn into the address bar. */
export function visit(page, ...hashes) {
  return page.evaluate(async (all) => {
    for (const hash of all) {
      location.hash = hash;
      await new Promise((resolve) => addEventListener("hashchange", resolve));
    }
  }, hashes);
}

/** A test fails if its page logs anything, throws, or asks for any other file. */
function useChromium() {
  const executablePath = findChromium();
  const write = useFiles();
  const problems = [];
  let [browser, shared, loaded] = [];
  beforeEach(({ skip }) => skip(!executablePath, "needs Chromium on PATH"));
  afterEach(() => expect(problems.splice(0)).toEqual([]));
  afterAll(() => browser?.close());

  async function newPage() {
    browser ??= await chromium.launch({ executablePath });
    const page = await browser.newPage({ viewport: DESKTOP });
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(error.stack));
    page.on("request", (request) => request.isNavigationRequest() || problems.push(request.url()));
    return page;
  }
  return {
    /** Opens a profile's page, or any text as a page, at the address `at`. Loading is slow, so a loaded page is reused. */
    async open(profile, { at = "", colorScheme = "light", title = "model", viewport = DESKTOP } = {}) {
      shared ??= await newPage();
      if (shared.viewportSize().width !== viewport.width) await shared.setViewportSize(viewport);
      await shared.emulateMedia({ colorScheme });
      if (profile === loaded) await visit(shared, "#blank", at);
      else await shared.goto(write(profile, title) + at);
      loaded = profile;
      if (typeof profile !== "string") await shared.locator("main").waitFor();
      return shared;
    },
    /** As somebody who was sent the link would: with no history, and nothing stored. */
    async openAfresh(url) {
      const page = await newPage();
      onTestFinished(() => page.close());
      await page.goto(url);
      await page.getByRole("tablist").waitFor();
      return page;
    },
  };
}

export const { open, openAfresh } = useChromium();
export const show = (page, name) =>
  page.evaluate((id) => document.getElementById(`tab-${id}`).click(), name.toLowerCase());
export const textOf = (page) => page.locator("main").innerText();
export const shows = (page, text) => soon(() => textOf(page)).toMatch(text);
export const rowsOf = (page) => soon(() => page.locator("tbody td:first-child").allTextContents());
export const focusOf = (page) =>
  soon(() => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent));

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}
