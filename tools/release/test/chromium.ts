import { findChromium } from "@emu/testing";
import { type Browser, chromium } from "playwright-core";
import { afterAll, onTestFinished } from "vitest";

/** Gives a function that opens a page for a test, or skips the test. The calling file's pages share one Chromium. */
export function sharedChromium() {
  let launched: Promise<Browser> | undefined;
  afterAll(async () => (await launched)?.close());
  return async (skip) => {
    const executablePath = findChromium();
    skip(!executablePath, "needs Chromium on PATH");
    launched ??= chromium.launch({ executablePath });
    const page = await (await launched).newPage();
    onTestFinished(() => page.close());
    return page;
  };
}
